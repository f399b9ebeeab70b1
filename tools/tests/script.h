/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Make up records, as an event with script_attr() would write them. */
#ifndef MMAP3_TESTS_SCRIPT_H
#define MMAP3_TESTS_SCRIPT_H

#include <sys/mman.h>

#include <mmap3/reader.h>

#include "format/records.h"
#include "tap.h"

struct script {
	char *data;
	size_t size, capacity;
};

static inline struct perf_event_attr script_attr(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_period = 1000,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.mmap = 1,
	};

	perf_attr_set_bit(&attr, PERF_ATTR_BIT_MMAP3);
	return attr;
}

static inline void script_add(struct script *s, const void *data, size_t size)
{
	tap_require(!mmap3_grow(&s->data, &s->capacity, s->size + size, 1));
	memcpy(s->data + s->size, data, size);
	s->size += size;
}

static inline __u64 pair(__u32 first, __u32 second)
{
	__u32 halves[] = { first, second };
	__u64 word;

	memcpy(&word, halves, sizeof(word));
	return word;
}

#define script_record(s, type, misc, ...) do {						\
	__u64 words[] = { __VA_ARGS__ };						\
	struct perf_event_header header = { type, misc, 8 + sizeof(words) };		\
											\
	script_add(s, &header, sizeof(header));						\
	script_add(s, words, sizeof(words));						\
} while (0)

static inline void put_sample(struct script *s, __u64 time, __u32 pid, __u32 tid, __u64 ip)
{
	script_record(s, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, ip, pair(pid, tid), time);
}

/* A file with inode @ino, whose build ID is the one byte @id, or unavailable if 0 */
static inline void put_mmap(struct script *s, __u64 time, __u32 pid, __u64 addr, __u64 len,
			    __u64 pgoff, __u64 ino, __u8 id, __u8 origin)
{
	struct {
		struct perf_mmap3_record r;
		char name[8];
		__u64 task, time;
	} record = {
		.r = {
			.header = { PERF_RECORD_MMAP3, PERF_RECORD_MISC_USER, sizeof(record) },
			.pid = pid, .tid = pid, .addr = addr, .len = len, .pgoff = pgoff,
			.maj = 8, .ino = ino, .prot = PROT_READ | PROT_EXEC, .origin = origin,
			.build_id_size = !!id, .build_id = { id },
			.build_id_state = id ? PERF_BUILD_ID_OK : PERF_BUILD_ID_UNAVAILABLE,
		},
		.name = "/lib",
		.task = pair(pid, pid),
		.time = time,
	};

	script_add(s, &record, sizeof(record));
}

/* Insert a file block into the record that put_mmap() has just made. */
static inline void put_file_id(struct script *s, const void *block, size_t size)
{
	struct perf_mmap3_record *record;
	__u64 trailer[2];

	s->size -= sizeof(trailer);
	memcpy(trailer, s->data + s->size, sizeof(trailer));
	record = (void *)(s->data + s->size - 8 - sizeof(*record));
	record->header.size += size;
	record->file_id_words = size / 8;
	script_add(s, block, size);
	script_add(s, trailer, sizeof(trailer));
}

static inline void put_munmap(struct script *s, __u64 time, __u32 pid, __u64 addr, __u64 len,
			      __u32 reason)
{
	script_record(s, PERF_RECORD_MUNMAP, PERF_RECORD_MISC_USER, pair(pid, pid), addr, len,
		      pair(reason, 0), pair(pid, pid), time);
}

static inline void put_fork(struct script *s, __u64 time, __u32 pid, __u32 tid, __u32 ppid,
			    __u16 misc)
{
	script_record(s, PERF_RECORD_FORK, misc, pair(pid, ppid), pair(tid, ppid), time,
		      pair(pid, tid), time);
}

static inline void put_exit(struct script *s, __u64 time, __u32 pid, __u32 tid)
{
	script_record(s, PERF_RECORD_EXIT, 0, pair(pid, 1), pair(tid, 1), time, pair(pid, tid), time);
}

static inline void put_exec(struct script *s, __u64 time, __u32 pid, const char *comm)
{
	__u64 name = 0;

	memcpy(&name, comm, min(strlen(comm), sizeof(name) - 1));
	script_record(s, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, pair(pid, pid), name,
		      pair(pid, pid), time);
}

static inline void put_note(struct script *s, __u64 time, __u32 kind, __u64 first, __u64 second)
{
	script_record(s, RECORD_NOTE, 0, NOTE_MAGIC, pair(kind, 0), time, first, second);
}

static inline struct mmap3_reader *script_reader_for(struct perf_event_attr attr, __u32 flags)
{
	struct mmap3_reader_opts opts = { .sz = sizeof(opts), .flags = flags };
	struct mmap3_reader *r;

	tap_require(!mmap3_reader_new(&opts, &r) && !mmap3_reader_add_event(r, &attr, NULL, NULL, 0));
	return r;
}

static inline struct mmap3_reader *script_reader(__u32 flags)
{
	return script_reader_for(script_attr(), flags);
}

/* Hand the script's records over, and empty it. */
static inline void script_feed(struct script *s, struct mmap3_reader *r)
{
	tap_require(!mmap3_reader_feed(r, s->data, s->size));
	s->size = 0;
}

/* splitmix64 */
static inline __u64 random_below(__u64 *state, __u64 limit)
{
	__u64 z = *state += 0x9e3779b97f4a7c15ULL;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
	return (z ^ z >> 31) % limit;
}

static inline __u64 first_seed(void)
{
	return strtoull(getenv("MMAP3_SEED") ?: "1", NULL, 0);
}

#endif /* MMAP3_TESTS_SCRIPT_H */
