// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <sys/mman.h>

#include "decode.h"
#include "file-id.h"
#include "records.h"
#include "stack-dump.h"

/* The fields that a struct sample_id can have */
#define SAMPLE_ID_FIELDS	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
				 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* Each of these fields takes one word, in an order that perf_event_open(2) fixes. */
static unsigned int count_words(__u64 sample_type, __u64 fields)
{
	return __builtin_popcountll(sample_type & fields);
}

void mmap3_layout_init(struct record_layout *layout, const struct perf_event_attr *attr)
{
	const __u64 before_tid = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP;
	const __u64 before_time = before_tid | PERF_SAMPLE_TID;
	const __u64 before_id = before_time | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const __u64 from_id = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	__u64 type = attr->sample_type;

	*layout = (struct record_layout){
		.sample_type = type,
		.read_format = attr->read_format,
		.branch_type = attr->branch_sample_type,
		.period = attr->freq ? 1 : attr->sample_period,
		.nr_user_regs = __builtin_popcountll(attr->sample_regs_user),
	};
	if (type & PERF_SAMPLE_TID)
		layout->tid_word = 1 + count_words(type, before_tid);
	if (type & PERF_SAMPLE_TIME)
		layout->time_word = 1 + count_words(type, before_time);
	if (type & PERF_SAMPLE_IDENTIFIER)
		layout->id_word = 1;
	else if (type & PERF_SAMPLE_ID)
		layout->id_word = 1 + count_words(type, before_id);

	if (!attr->sample_id_all)
		return;
	layout->trailer = 8 * count_words(type, SAMPLE_ID_FIELDS);
	if (type & PERF_SAMPLE_TIME)
		layout->time_back = 1 + count_words(type, from_id | PERF_SAMPLE_IDENTIFIER);
	if (type & PERF_SAMPLE_IDENTIFIER)
		layout->id_back = 1;
	else if (type & PERF_SAMPLE_ID)
		layout->id_back = count_words(type, from_id);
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

/* A group has the times before its members. A single event has them between value and ID. */
bool mmap3_decode_read_value(const struct perf_event_header *header,
			     const struct record_layout *layout, size_t index, struct read_value *read)
{
	const __u64 before = SAMPLE_ID_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD;
	__u64 format = layout->read_format;
	size_t times = count_words(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
	struct words w = {
		(const union word *)header, 1 + count_words(layout->sample_type, before), header->size / 8,
	};
	bool group = format & PERF_FORMAT_GROUP;

	if (index >= (group ? next_word(&w).value : 1))
		return false;
	if (group)
		w.at += times + index * (1 + count_words(format, PERF_FORMAT_ID | READ_FORMAT_LOST));
	read->value = next_word(&w).value;
	w.at += group ? 0 : times;
	read->id = format & PERF_FORMAT_ID ? next_word(&w).value : 0;
	return w.at <= w.end;
}

static inline bool decode_callchain(struct words *w, struct mmap3_sample *sample)
{
	__u64 nr = next_word(w).value;

	sample->callchain = take_words(w, nr);
	if (!sample->callchain)
		return false;
	sample->nr_callchain = nr;
	return true;
}

/* Of the fields after the call chain, only the user's registers and stack are decoded. */
static bool decode_sample(struct words *w, const struct record_layout *layout,
			  struct mmap3_record *rec)
{
	struct mmap3_sample *sample = &rec->sample;
	__u64 type = layout->sample_type;

	*sample = (struct mmap3_sample){ .period = layout->period };
	if (type & PERF_SAMPLE_IDENTIFIER)
		rec->id = next_word(w).value;
	if (type & PERF_SAMPLE_IP)
		sample->ip = next_word(w).value;
	get_common(w, type, rec);
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = next_word(w).value;
	if (type & PERF_SAMPLE_READ)
		skip_read_values(w, layout->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		if (!decode_callchain(w, sample))
			return false;
		if (sample->nr_callchain >= 2 && sample->callchain[sample->nr_callchain - 2] == CONTEXT_USER_DEFERRED)
			sample->cookie = sample->callchain[sample->nr_callchain - 1];
	}
	if (unlikely(type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)))
		sample->damaged_dump = !mmap3_decode_stack_dump(*w, layout, sample);
	return w->at <= w->end;
}

static void set_build_id(struct mmap3_file *file, const __u8 *id, __u8 size, __u8 state)
{
	bool has_id = state == PERF_BUILD_ID_OK || state == PERF_BUILD_ID_TRUNCATED;

	file->build_id_state = state;
	file->build_id_size = has_id ? size : 0;
	memcpy(file->build_id, id, min((size_t)file->build_id_size, sizeof(file->build_id)));
}

/* MMAP and MMAP2 have no build ID state. The path shows whether there could be an ID. */
static __u8 state_by_path(const struct mmap3_file *file)
{
	bool is_file = file->path[0] == '/' && strcmp(file->path, "//anon");

	return is_file || file->flags & MMAP3_FILE_KERNEL ? PERF_BUILD_ID_UNAVAILABLE :
							    PERF_BUILD_ID_NONE;
}

/* The fields that MMAP, MMAP2 and MMAP3 share. The path starts at @path_offset. */
static bool decode_range(struct mmap3_record *rec, size_t path_offset)
{
	const struct mmap_record *record = (const void *)rec->header;
	const char *path = string_at(record, record->header.size, path_offset);
	struct mmap3_file *file = &rec->mmap.file;

	if (!path)
		return false;
	rec->pid = record->pid;
	rec->tid = record->tid;
	rec->mmap = (struct mmap3_mmap){
		.addr = record->addr,
		.len = record->len,
		.pgoff = record->pgoff,
		.file.path = path,
	};
	if (cpu_mode(rec->misc) == PERF_RECORD_MISC_KERNEL || rec->pid == MMAP3_KERNEL)
		file->flags = MMAP3_FILE_KERNEL;
	file->build_id_state = state_by_path(file);
	return true;
}

/* MMAP3 begins with the fields of an MMAP2 that has an inode. */
static void decode_inode(const struct mmap2_record *record, struct mmap3_file *file)
{
	file->maj = record->maj;
	file->min = record->min;
	file->ino = record->ino;
	file->ino_generation = record->ino_generation;
	if (file->ino)
		file->flags |= MMAP3_FILE_INODE;
}

static bool decode_mmap(struct mmap3_record *rec)
{
	if (!decode_range(rec, sizeof(struct mmap_record)))
		return false;
	rec->mmap.prot = PROT_READ | (rec->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC);
	return true;
}

static bool decode_mmap2(struct mmap3_record *rec)
{
	const struct mmap2_record *record = (const void *)rec->header;
	struct mmap3_file *file = &rec->mmap.file;

	if (!decode_range(rec, sizeof(*record)))
		return false;
	rec->mmap.prot = record->prot;
	rec->mmap.flags = record->flags;
	if (!(rec->misc & MISC_MMAP_BUILD_ID)) {
		decode_inode(record, file);
		return true;
	}
	if (record->build_id_size)
		set_build_id(file, record->build_id, record->build_id_size, PERF_BUILD_ID_OK);
	return record->build_id_size <= sizeof(record->build_id);
}

/* The file block lies between the path and the @trailer bytes of struct sample_id. */
static bool decode_file_id(const struct perf_mmap3_record *record, size_t trailer,
			   struct mmap3_file *file)
{
	size_t size = record->file_id_words * 8, offset;
	const struct perf_file_id *id;

	if (!size)
		return true;
	offset = mmap3_record_path_end(record);
	if (size < sizeof(*id) || offset + size + trailer > record->header.size)
		return false;
	id = (const void *)((const char *)record + offset);
	if (id->handle_bytes > MAX_HANDLE_BYTES || id->handle_bytes > size - sizeof(*id))
		return false;
	file->file_id = id;
	return true;
}

static bool decode_mmap3(struct mmap3_record *rec, size_t trailer)
{
	const struct perf_mmap3_record *record = (const void *)rec->header;
	struct mmap3_file *file = &rec->mmap.file;

	if (!decode_range(rec, sizeof(*record)))
		return false;
	rec->mmap.prot = record->prot;
	rec->mmap.flags = record->flags;
	rec->mmap.origin = record->origin;
	decode_inode((const void *)record, file);
	set_build_id(file, record->build_id, record->build_id_size, record->build_id_state);
	if (record->build_id_state == PERF_BUILD_ID_OK &&
	    record->build_id_size > sizeof(record->build_id))
		return false;
	return decode_file_id(record, trailer, file);
}

static bool decode_ksymbol(struct mmap3_record *rec)
{
	const struct ksymbol_record *record = (const void *)rec->header;
	const char *name = string_at(record, record->header.size, sizeof(*record));

	if (!name)
		return false;
	rec->mmap = (struct mmap3_mmap){
		.addr = record->addr,
		.len = record->len,
		.prot = PROT_READ | PROT_EXEC,
		.flags = record->flags,
		.file = { .path = name, .flags = MMAP3_FILE_KERNEL | MMAP3_FILE_KSYMBOL },
	};
	return true;
}

/* Any kernel record but a sample. A type that is not listed has only its sample_id decoded. */
static bool decode_body(struct words *w, size_t trailer, struct mmap3_record *rec)
{
	switch (rec->type) {
	case PERF_RECORD_MMAP:
		return decode_mmap(rec);
	case PERF_RECORD_MMAP2:
		return decode_mmap2(rec);
	case PERF_RECORD_MMAP3:
		return decode_mmap3(rec, trailer);
	case PERF_RECORD_KSYMBOL:
		return decode_ksymbol(rec);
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
	case MMAP3_RECORD_CALLCHAIN_DEFERRED:
		rec->sample = (struct mmap3_sample){ .cookie = next_word(w).value };
		return decode_callchain(w, &rec->sample);
	case PERF_RECORD_LOST_SAMPLES:
		rec->lost = next_word(w).value;
		break;
	}
	return w->at <= w->end;
}

static void decode_sample_id(const struct words *w, const struct record_layout *layout,
			     struct mmap3_record *rec)
{
	const struct perf_event_header *header = rec->header;
	struct words trailer = { w->base, w->end - layout->trailer / 8, w->end };

	/* perf leaves it out of some of the records that it makes up. */
	if (!layout->trailer || header->size <= layout->trailer || header->size % 8)
		return;
	get_common(&trailer, layout->sample_type & SAMPLE_ID_FIELDS, rec);
	rec->id = peek_event_id(header, layout);
	rec->time = peek_time(header, layout);
}

/* A record of this type without our magic number is perf's. */
const struct mmap3_note *mmap3_record_note(const struct mmap3_record *rec)
{
	const struct note_record *record = (const void *)rec->header;

	if (rec->type != RECORD_NOTE || rec->header->size < sizeof(*record))
		return NULL;
	return record->magic == NOTE_MAGIC ? &rec->note : NULL;
}

static void decode_note(struct mmap3_record *rec)
{
	const struct note_record *record = (const void *)rec->header;
	size_t size = rec->header->size;
	struct mmap3_note *note = &rec->note;

	rec->time = record->time;
	*note = (struct mmap3_note){ .kind = record->kind };

	switch (record->kind) {
	case MMAP3_NOTE_INFO:
		note->key = string_at(record, size, sizeof(*record));
		if (note->key)
			note->value = string_at(record, size, sizeof(*record) + strlen(note->key) + 1);
		break;
	case MMAP3_NOTE_LOSS:
		note->until = record->loss.until;
		note->count = record->loss.count;
		break;
	case MMAP3_NOTE_SNAPSHOT_BEGIN:
	case MMAP3_NOTE_SNAPSHOT_END:
		note->pid = record->snapshot.pid;
		note->out_flags = record->snapshot.out_flags;
		break;
	}
}

bool mmap3_decode(const struct perf_event_header *header, const struct record_layout *layout,
		  struct mmap3_record *rec)
{
	static const struct record_layout no_fields;
	struct words w = { (const union word *)header, 1, header->size / 8 };

	memset(rec, 0, offsetof(struct mmap3_record, sample));
	rec->header = header;
	rec->type = header->type;
	rec->misc = header->misc;
	rec->pid = MMAP3_UNKNOWN;
	rec->tid = MMAP3_UNKNOWN;
	rec->cpu = MMAP3_UNKNOWN;
	if (!layout)
		layout = &no_fields;

	if (likely(header->type == PERF_RECORD_SAMPLE))
		return decode_sample(&w, layout, rec);
	if (header->type < RECORD_USER_START) {
		decode_sample_id(&w, layout, rec);
		return decode_body(&w, layout->trailer, rec);
	}
	if (mmap3_record_note(rec))
		decode_note(rec);
	return true;
}

bool mmap3_decode_attr(const struct perf_event_header *header, struct attr_fields *fields)
{
	const struct perf_event_attr *attr = (const void *)(header + 1);
	size_t room = header->size - sizeof(*header), size;

	if (room < PERF_ATTR_SIZE_VER0)
		return false;
	size = attr->size ?: PERF_ATTR_SIZE_VER0;
	if (size < PERF_ATTR_SIZE_VER0 || size > room)
		return false;
	*fields = (struct attr_fields){
		.attr = attr,
		.attr_size = size,
		.ids = (const char *)attr + size,
		.nr_ids = (room - size) / 8,
	};
	return true;
}

bool mmap3_decode_feature(const struct perf_event_header *header, struct feature_fields *fields)
{
	const __u64 *words = (const __u64 *)header;

	if (header->size <= 16 || words[1] >= NR_FEATURES)
		return false;
	*fields = (struct feature_fields){ words[1], &words[2], header->size - 16 };
	return true;
}

bool mmap3_decode_event_name(const struct perf_event_header *header, __u64 *id, const char **name)
{
	const __u64 *words = (const __u64 *)header;

	*name = string_at(header, header->size, 24);
	if (!*name || words[1] != EVENT_UPDATE_NAME)
		return false;
	*id = words[2];
	return true;
}

bool mmap3_decode_build_id(const void *record, size_t size, struct build_id_fields *fields)
{
	struct build_id_record fixed;

	*fields = (struct build_id_fields){ .path = string_at(record, size, sizeof(fixed)) };
	if (!fields->path)
		return false;
	memcpy(&fixed, record, sizeof(fixed));
	fields->mode = cpu_mode(fixed.header.misc);
	fields->has_size = fixed.header.misc & MISC_BUILD_ID_SIZE;
	fields->size = sizeof(fields->id);
	if (fields->has_size)
		fields->size = min(fixed.size, fields->size);
	memcpy(fields->id, fixed.build_id, fields->size);
	return true;
}

/* The start of a record whose body begins with a length */
struct length_prefix {
	struct perf_event_header header;
	union word length;
};

/* What a short record lacks of it is zero. */
static struct length_prefix read_prefix(const void *record, size_t size)
{
	struct length_prefix prefix = {};

	memcpy(&prefix, record, min(size, sizeof(prefix)));
	return prefix;
}

bool mmap3_decode_compressed(const void *record, size_t size, const void **data, size_t *data_size)
{
	struct length_prefix prefix = read_prefix(record, size);

	if (prefix.header.type == RECORD_COMPRESSED) {
		*data = (const char *)record + sizeof(prefix.header);
		*data_size = size - sizeof(prefix.header);
		return true;
	}
	/* COMPRESSED2 is padded to 8 bytes, so it states the length of its data. */
	if (size < sizeof(prefix) || prefix.length.value > size - sizeof(prefix))
		return false;
	*data = (const char *)record + sizeof(prefix);
	*data_size = prefix.length.value;
	return true;
}

__u64 mmap3_decode_payload_size(const void *record, size_t size)
{
	struct length_prefix prefix = read_prefix(record, size);
	size_t body = size - sizeof(prefix.header);

	if (prefix.header.type == RECORD_AUXTRACE && body >= sizeof(__u64))
		return prefix.length.value;
	if (prefix.header.type == RECORD_TRACING_DATA && body >= sizeof(__u32))
		return prefix.length.half[0];
	return 0;
}

/* The names are in the order of their numbers, which start at 0 and at RECORD_USER_START. */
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
