// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* From a record's bytes to struct mmap3_record, trusting only the size in its header. */
#include <sys/mman.h>

#include "file_id.h"
#include "internal.h"

union word {
	__u64 value;
	__u32 half[2];
};

/* Reading past @end gives zeros and leaves @at beyond it, to be checked once. */
struct words {
	const union word *base;
	size_t at, end;
};

static inline union word next_word(struct words *w)
{
	return w->at++ < w->end ? w->base[w->at - 1] : (union word){};
}

static inline void get_task(struct words *w, __u32 *pid, __u32 *tid)
{
	union word word = next_word(w);

	*pid = word.half[0];
	*tid = word.half[1];
}

/* The fields that samples and struct sample_id share, in the same order */
static inline void get_common(struct words *w, __u64 type, struct mmap3_record *rec)
{
	if (type & PERF_SAMPLE_TID)
		get_task(w, &rec->pid, &rec->tid);
	if (type & PERF_SAMPLE_TIME)
		rec->time = next_word(w).value;
	if (type & PERF_SAMPLE_ADDR)
		rec->sample.addr = next_word(w).value;
	if (type & PERF_SAMPLE_ID)
		rec->id = next_word(w).value;
	if (type & PERF_SAMPLE_STREAM_ID)
		w->at++;
	if (type & PERF_SAMPLE_CPU)
		rec->cpu = next_word(w).half[0];
}

static void skip_read_values(struct words *w, __u64 format)
{
	__u64 times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	size_t each = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | READ_FORMAT_LOST));
	__u64 nr = format & PERF_FORMAT_GROUP ? next_word(w).value : 1;

	w->at += __builtin_popcountll(format & times) + min(nr, (__u64)w->end) * each;
}

static bool decode_sample(struct words *w, const struct perf_event_attr *attr,
			  struct mmap3_record *rec)
{
	struct mmap3_sample *sample = &rec->sample;
	__u64 type = attr->sample_type;

	*sample = (struct mmap3_sample){ .period = attr->freq ? 1 : attr->sample_period };
	if (type & PERF_SAMPLE_IDENTIFIER)
		rec->id = next_word(w).value;
	if (type & PERF_SAMPLE_IP)
		sample->ip = next_word(w).value;
	get_common(w, type, rec);
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = next_word(w).value;
	if (type & PERF_SAMPLE_READ)
		skip_read_values(w, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		__u64 nr = next_word(w).value;

		if (w->at > w->end || nr > w->end - w->at)
			return false;
		sample->callchain = (const __u64 *)(w->base + w->at);
		sample->nr_callchain = nr;
	}
	return w->at <= w->end;
}

static void set_build_id(struct mmap3_file *file, const __u8 *id, __u8 size, __u8 state)
{
	bool has_id = state == PERF_BUILD_ID_OK || state == PERF_BUILD_ID_TRUNCATED;

	file->build_id_state = state;
	file->build_id_size = has_id ? size : 0;
	memcpy(file->build_id, id, min((size_t)file->build_id_size, sizeof(file->build_id)));
}

/* Older records do not say; a name tells whether there is a file behind it. */
static __u8 state_by_name(const struct mmap3_file *file)
{
	bool is_file = file->path[0] == '/' && strcmp(file->path, "//anon");

	return is_file || file->flags & MMAP3_FILE_KERNEL ? PERF_BUILD_ID_UNAVAILABLE :
							    PERF_BUILD_ID_NONE;
}

static bool decode_mmap(struct mmap3_record *rec, size_t size)
{
	const struct perf_mmap3_record *v3 = (const void *)rec->header;
	const struct mmap2_record *v2 = (const void *)rec->header;
	const struct mmap_record *v1 = (const void *)rec->header;
	struct mmap3_mmap *mmap = &rec->mmap;
	struct mmap3_file *file = &mmap->file;
	size_t fixed = rec->type == PERF_RECORD_MMAP3 ? sizeof(*v3) :
		       rec->type == PERF_RECORD_MMAP2 ? sizeof(*v2) : sizeof(*v1);
	const char *path = string_at(v1, size, fixed);

	if (!path)
		return false;
	rec->pid = v1->pid;
	rec->tid = v1->tid;
	*mmap = (struct mmap3_mmap){ .addr = v1->addr, .len = v1->len, .pgoff = v1->pgoff };
	file->path = path;
	if ((rec->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL ||
	    rec->pid == MMAP3_KERNEL)
		file->flags = MMAP3_FILE_KERNEL;
	file->build_id_state = state_by_name(file);

	if (rec->type == PERF_RECORD_MMAP) {
		mmap->prot = PROT_READ | (rec->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC);
		return true;
	}
	mmap->prot = v2->prot;
	mmap->flags = v2->flags;
	if (rec->type == PERF_RECORD_MMAP2 && rec->misc & MISC_MMAP_BUILD_ID) {
		if (v2->build_id_size)
			set_build_id(file, v2->build_id, v2->build_id_size, PERF_BUILD_ID_OK);
		return v2->build_id_size <= sizeof(v2->build_id);
	}

	file->maj = v2->maj;
	file->min = v2->min;
	file->ino = v2->ino;
	file->ino_generation = v2->ino_generation;
	file->flags |= file->ino ? MMAP3_FILE_INODE : 0;
	if (rec->type == PERF_RECORD_MMAP2)
		return true;

	if (!file_id_find(v3, sample_id_size(rec->event->attr), &file->file_id))
		return false;
	mmap->origin = v3->origin;
	set_build_id(file, v3->build_id, v3->build_id_size, v3->build_id_state);
	return v3->build_id_state != PERF_BUILD_ID_OK || v3->build_id_size <= sizeof(v3->build_id);
}

static bool decode_body(struct words *w, struct mmap3_record *rec)
{
	switch (rec->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_MMAP3:
		return decode_mmap(rec, rec->header->size);
	case PERF_RECORD_MUNMAP:
		get_task(w, &rec->pid, &rec->tid);
		rec->munmap.addr = next_word(w).value;
		rec->munmap.len = next_word(w).value;
		rec->munmap.reason = next_word(w).half[0];
		break;
	case PERF_RECORD_COMM:
		get_task(w, &rec->pid, &rec->tid);
		rec->comm = string_at(rec->header, rec->header->size, 16);
		return rec->comm;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		get_task(w, &rec->pid, &rec->task.ppid);
		get_task(w, &rec->tid, &rec->task.ptid);
		break;
	case PERF_RECORD_LOST:
		rec->id = next_word(w).value;
		rec->lost = next_word(w).value;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		rec->lost = next_word(w).value;
		break;
	}
	return w->at <= w->end;
}

bool mmap3_decode(const struct mmap3_reader *r, const struct perf_event_header *header,
		  struct mmap3_record *rec)
{
	struct words w = { (const union word *)header, 1, header->size / 8 };
	const struct event *event;

	memset(rec, 0, offsetof(struct mmap3_record, sample));
	rec->header = header;
	rec->type = header->type;
	rec->misc = header->misc;
	rec->pid = MMAP3_UNKNOWN;
	rec->tid = MMAP3_UNKNOWN;
	rec->cpu = MMAP3_UNKNOWN;
	if (unlikely(header->type >= RECORD_USER_START)) {
		rec->time = as_note(header) ? as_note(header)->time : 0;
		return true;
	}

	event = event_of(r, header);
	if (unlikely(!event))
		return false;
	rec->event = &event->pub;
	if (likely(header->type == PERF_RECORD_SAMPLE))
		return decode_sample(&w, event->pub.attr, rec);

	if (event->trailer && header->size > event->trailer && !(header->size % 8)) {
		struct words trailer = { w.base, w.end - event->trailer / 8, w.end };

		get_common(&trailer, event->pub.attr->sample_type & ~PERF_SAMPLE_ADDR, rec);
		rec->id = record_word(header, 0, event->id_back);
		if (rec->time == ~0ULL)
			rec->time = 0;
	}
	return decode_body(&w, rec);
}

const char *mmap3_record_name(__u32 type)
{
	static const char *const kernel[] = {
		NULL, "MMAP", "LOST", "COMM", "EXIT", "THROTTLE", "UNTHROTTLE", "FORK", "READ",
		"SAMPLE", "MMAP2", "AUX", "ITRACE_START", "LOST_SAMPLES", "SWITCH",
		"SWITCH_CPU_WIDE", "NAMESPACES", "KSYMBOL", "BPF_EVENT", "CGROUP", "TEXT_POKE",
		"AUX_OUTPUT_HW_ID", "CALLCHAIN_DEFERRED", "MMAP3", "MUNMAP",
	};
	static const char *const user[] = {
		"HEADER_ATTR", "HEADER_EVENT_TYPE", "HEADER_TRACING_DATA", "HEADER_BUILD_ID",
		"FINISHED_ROUND", "ID_INDEX", "AUXTRACE_INFO", "AUXTRACE", "AUXTRACE_ERROR",
		"THREAD_MAP", "CPU_MAP", "STAT_CONFIG", "STAT", "STAT_ROUND", "EVENT_UPDATE",
		"TIME_CONV", "HEADER_FEATURE", "COMPRESSED", "FINISHED_INIT", "COMPRESSED2",
		"BPF_METADATA", "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN",
	};

	if (type < ARRAY_SIZE(kernel))
		return kernel[type];
	if (type >= RECORD_USER_START && type < RECORD_USER_START + ARRAY_SIZE(user))
		return user[type - RECORD_USER_START];
	return NULL;
}
