// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * The keeper's thread. It reads the recording behind the recorder, and once a
 * process has a sample, copies those of its files that may not last. It takes
 * only the pid from a sample, and builds no address spaces.
 */
#include <fcntl.h>
#include <search.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "keeper.h"

/* Low, but not so low that a busy machine starves it until the file is gone. */
#define NICENESS		10
#define IOPRIO_WHO_PROCESS	1
#define IOPRIO_BEST_EFFORT_LAST	(2 << 13 | 7)

/* Holds the largest record twice. */
#define BUFFER_SIZE	(128 * 1024)
#define PID_LIMIT	(1U << 22)
#define MAX_WAITING	65536

/* MMAP2 is MMAP3 without the build ID, which it may have in place of the inode. */
#define MMAP2_SIZE	offsetof(struct perf_mmap3_record, build_id_size)
#define MMAP2_ID_SIZE	offsetof(struct perf_mmap3_record, maj)
#define MMAP2_ID	(MMAP2_ID_SIZE + 4)
#define MISC_MMAP_BUILD_ID	(1 << 14)

/**
 * struct known_file - a file that some process has mapped
 * @kept: the mappings that the cache has it for
 * @waits_for: the process for which it was last put on the waiting list
 * @data: its file block, then its path
 */
struct known_file {
	struct mmap3_file file;
	struct span kept;
	bool stays;
	__u32 waits_for;
	__u64 data[];
};

struct follower {
	struct mmap3_keeper *keeper;
	__u64 pos, clock_offset;
	void *files;
	struct sighting *waiting;
	size_t nr_waiting, alloc_waiting;
	__u8 sampled[PID_LIMIT / 8];
	__u64 buf[BUFFER_SIZE / 8];
};

static int compare_files(const void *left, const void *right)
{
	const struct mmap3_file *a = left, *b = right;
	size_t start = offsetof(struct mmap3_file, flags);
	size_t end = offsetof(struct mmap3_file, build_id_state);

	return memcmp((char *)a + start, (char *)b + start, end - start) ?:
	       file_id_compare(a->file_id, b->file_id) ?: strcmp(a->path, b->path);
}

static struct known_file *intern_file(struct follower *f, const struct mmap3_file *file)
{
	struct known_file *known, **found = tfind(file, &f->files, compare_files);
	size_t id_size = file_id_size(file->file_id);

	if (found)
		return *found;
	known = calloc(1, sizeof(*known) + id_size + strlen(file->path) + 1);
	if (!known)
		return NULL;
	known->file = *file;
	if (id_size)
		known->file.file_id = memcpy(known->data, file->file_id, id_size);
	known->file.path = strcpy((char *)known->data + id_size, file->path);
	known->stays = mmap3_is_here_to_stay(file);
	if (tsearch(known, &f->files, compare_files))
		return known;
	free(known);
	return NULL;
}

static bool decode_file(const struct perf_mmap3_record *record, struct mmap3_file *file)
{
	const struct perf_event_header *header = &record->header;
	size_t name = header->type == PERF_RECORD_MMAP3 ? sizeof(*record) : MMAP2_SIZE;
	const __u8 *bytes = (const __u8 *)record;

	if (header->size <= name || !memchr(bytes + name, 0, header->size - name))
		return false;
	memset(file, 0, sizeof(*file));
	file->path = (const char *)bytes + name;

	if (header->type == PERF_RECORD_MMAP2 && (header->misc & MISC_MMAP_BUILD_ID)) {
		file->build_id_size = bytes[MMAP2_ID_SIZE];
		memcpy(file->build_id, bytes + MMAP2_ID, sizeof(file->build_id));
		return true;
	}
	file->flags = MMAP3_FILE_INODE;
	file->maj = record->maj;
	file->min = record->min;
	file->ino = record->ino;
	file->ino_generation = record->ino_generation;
	if (header->type == PERF_RECORD_MMAP2)
		return true;
	file->build_id_size = record->build_id_size;
	memcpy(file->build_id, record->build_id, sizeof(file->build_id));
	return file_id_find(record, 0, &file->file_id);
}

/* The time of day in the sample_id that ends a record; now if it has none. */
static __u64 record_time(const struct follower *f, const struct perf_event_header *header)
{
	__u64 type = f->keeper->sample_type;
	int later = __builtin_popcountll(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
						 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER));

	if (!(type & PERF_SAMPLE_TIME))
		return mmap3_clock_ns(CLOCK_REALTIME);
	return ((const __u64 *)header)[header->size / 8 - later - 1] + f->clock_offset;
}

static bool was_sampled(const struct follower *f, __u32 pid)
{
	return f->sampled[pid / 8] & 1 << pid % 8;
}

static void note_mapping(struct follower *f, const struct perf_mmap3_record *record)
{
	struct known_file *known;
	struct mmap3_file file;

	if (!decode_file(record, &file) || !(record->prot & PROT_EXEC) || record->pid >= PID_LIMIT)
		return;
	if (file.path[0] != '/' && strncmp(file.path, "[anon", 5))
		return;
	known = intern_file(f, &file);
	if (!known || known->stays || known->waits_for == record->pid)
		return;

	if (f->nr_waiting == MAX_WAITING) {
		f->nr_waiting /= 2;
		memcpy(f->waiting, f->waiting + f->nr_waiting, f->nr_waiting * sizeof(*f->waiting));
	}
	if (mmap3_grow(&f->waiting, &f->alloc_waiting, f->nr_waiting + 1, sizeof(*f->waiting)))
		return;
	known->waits_for = record->pid;
	f->waiting[f->nr_waiting++] = (struct sighting){
		.file = &known->file,
		.time = record_time(f, &record->header),
		.pid = record->pid,
		.start = record->addr,
	};
}

static void note_sample(struct follower *f, const struct perf_event_header *header)
{
	__u64 type = f->keeper->sample_type;
	size_t word = 1 + !!(type & PERF_SAMPLE_IDENTIFIER) + !!(type & PERF_SAMPLE_IP);
	__u32 pid;

	if (!(type & PERF_SAMPLE_TID) || header->size <= word * 8)
		return;
	pid = ((const __u32 *)header)[word * 2];
	if (pid < PID_LIMIT)
		f->sampled[pid / 8] |= 1 << pid % 8;
}

/* Returns how many bytes the whole records in the buffer take. */
static size_t scan(struct follower *f, size_t size)
{
	size_t pos = 0;

	while (size - pos >= sizeof(struct perf_event_header)) {
		const struct perf_event_header *header = (void *)&f->buf[pos / 8];

		if (!header->size || header->size % 8 || header->size > size - pos)
			break;
		if (header->type == PERF_RECORD_SAMPLE)
			note_sample(f, header);
		else if (header->type == PERF_RECORD_MMAP3 || header->type == PERF_RECORD_MMAP2)
			note_mapping(f, (const void *)header);
		pos += header->size;
	}
	return pos;
}

/* The file grows to the end, so it is held and not copied. False to try again. */
static bool hold_perf_map(struct mmap3_keeper *keeper, __u32 pid)
{
	bool contained;
	int fd;

	for (int i = 0; i < keeper->nr_held; i++) {
		if (keeper->held[i].pid == pid)
			return true;
	}
	if (keeper->nr_held == MAX_HELD_PERF_MAPS)
		return true;
	fd = mmap3_open_perf_map_of(pid, &contained);
	if (fd < 0)
		return !contained;
	if (contained) {
		keeper->held[keeper->nr_held].pid = pid;
		keeper->held[keeper->nr_held++].fd = fd;
	} else {
		close(fd);
	}
	return true;
}

/* False to try again after the next records. */
static bool attend(struct follower *f, struct sighting *seen)
{
	struct known_file *known = container_of(seen->file, struct known_file, file);

	if (!was_sampled(f, seen->pid))
		return false;
	/* A sighting that waits for its perf map file has had its turn. */
	if (seen->start && mmap3_kind_of_code(seen->file) == CODE_FILE &&
	    !span_covers(known->kept, seen->time) && !mmap3_capture_file(&f->keeper->cache, seen))
		known->kept = seen->kept;
	seen->start = 0;
	if (mmap3_holds_jit_code(seen->file) && !hold_perf_map(f->keeper, seen->pid))
		return false;
	known->waits_for = 0;
	return true;
}

static void catch_up(struct follower *f)
{
	const struct mmap3_keeper *keeper = f->keeper;
	__u64 end = __atomic_load_n(&keeper->end, __ATOMIC_ACQUIRE);
	size_t kept = 0, whole = 1;

	while (f->pos < end && whole) {
		ssize_t got = pread(keeper->recording, f->buf,
				    min(end - f->pos, (__u64)BUFFER_SIZE), f->pos);

		whole = got > 0 ? scan(f, got) : 0;
		f->pos += whole;
	}
	for (size_t i = 0; i < f->nr_waiting; i++) {
		if (!attend(f, &f->waiting[i]))
			f->waiting[kept++] = f->waiting[i];
	}
	f->nr_waiting = kept;
}

/* The recording's own offset: a copy may be dated by the very nanosecond of its mapping. */
static __u64 find_clock_offset(const struct mmap3_keeper *keeper)
{
	__u64 offset = mmap3_clock_ns(CLOCK_REALTIME) - mmap3_clock_ns(keeper->clockid);
	struct mmap3_reader *reader;
	const char *recorded;

	if (mmap3_reader_open_fd(keeper->recording, NULL, &reader))
		return offset;
	recorded = mmap3_reader_info(reader, "clock_offset");
	if (recorded)
		offset = strtoll(recorded, NULL, 10);
	mmap3_reader_close(reader);
	return offset;
}

/* Whatever fails here is tried once more when the recording is complete. */
void *mmap3_follow_recording(void *arg)
{
	struct follower *f = calloc(1, sizeof(*f));
	struct mmap3_keeper *keeper = arg;
	eventfd_t wakeups;

	if (!f)
		return NULL;
	/* On Linux both apply to the calling thread alone. */
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
	syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_BEST_EFFORT_LAST);

	f->keeper = keeper;
	f->pos = keeper->data_offset;
	while (!TEMP_FAILURE_RETRY(eventfd_read(keeper->wakeup, &wakeups)) &&
	       !__atomic_load_n(&keeper->stop, __ATOMIC_ACQUIRE)) {
		/* Only now is the start of the recording sure to have been written. */
		if (!f->clock_offset)
			f->clock_offset = find_clock_offset(keeper);
		catch_up(f);
	}

	tdestroy(f->files, free);
	free(f->waiting);
	free(f);
	return NULL;
}
