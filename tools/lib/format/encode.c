// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <endian.h>
#include <zstd.h>

#include "encode.h"
#include "file-id.h"
#include "records.h"

/* A command line can be longer than a record, so strings are cut to this length. */
#define MAX_STRING	(MAX_RECORD_SIZE / 4)

const struct perf_event_header mmap3_finished_round = {
	.type = RECORD_FINISHED_ROUND,
	.size = sizeof(mmap3_finished_round),
};

/* Returns the record's offset in @out, for end_record(). */
static size_t begin_record(struct bytes *out, __u32 type, __u16 misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };
	size_t start = out->size;

	bytes_add(out, &header, sizeof(header));
	return start;
}

static void pad(struct bytes *out, size_t start)
{
	bytes_add(out, NULL, -(out->size - start) % 8);
}

static void end_record(struct bytes *out, size_t start)
{
	__u16 size;

	pad(out, start);
	size = out->size - start;
	if (!out->failed)
		memcpy(out->data + start + offsetof(struct perf_event_header, size), &size,
		       sizeof(size));
}

/* Append the @size bytes of @record, less the header with which they begin. */
static void put_body(struct bytes *out, const void *record, size_t size)
{
	const size_t header_size = sizeof(struct perf_event_header);

	bytes_add(out, (const char *)record + header_size, size - header_size);
}

static void put_word(struct bytes *out, __u64 value)
{
	bytes_add(out, &value, sizeof(value));
}

static void put_pair(struct bytes *out, __u32 first, __u32 second)
{
	const __u32 pair[] = { first, second };

	bytes_add(out, pair, sizeof(pair));
}

static void put_string(struct bytes *out, const char *text)
{
	bytes_add(out, text, strnlen(text, MAX_STRING));
	bytes_add(out, NULL, 1);
}

static void put_sample_id(struct bytes *out, const struct sample_id *id)
{
	if (id->fields & PERF_SAMPLE_TID)
		put_pair(out, id->pid, id->tid);
	if (id->fields & PERF_SAMPLE_TIME)
		put_word(out, id->time);
	if (id->fields & PERF_SAMPLE_ID)
		put_word(out, id->id);
	if (id->fields & PERF_SAMPLE_STREAM_ID)
		put_word(out, id->id);
	if (id->fields & PERF_SAMPLE_CPU)
		put_pair(out, id->cpu, 0);
	if (id->fields & PERF_SAMPLE_IDENTIFIER)
		put_word(out, id->id);
}

/* MMAP2 has room for an inode or a build ID. As in the kernel, the build ID is preferred. */
static size_t begin_mmap2(struct bytes *out, const struct mmap3_record *rec,
			  const struct mmap3_file *with_id)
{
	const struct mmap3_mmap *mmap = &rec->mmap;
	struct mmap2_record record = {
		.mmap = { {}, rec->pid, rec->tid, mmap->addr, mmap->len, mmap->pgoff },
		.prot = mmap->prot,
		.flags = mmap->flags,
	};
	__u16 misc = rec->misc;
	size_t start;

	if (with_id->build_id_size) {
		misc |= MISC_MMAP_BUILD_ID;
		record.build_id_size = min((size_t)with_id->build_id_size, sizeof(record.build_id));
		memcpy(record.build_id, with_id->build_id, sizeof(record.build_id));
	} else {
		record.maj = mmap->file.maj;
		record.min = mmap->file.min;
		record.ino = mmap->file.ino;
		record.ino_generation = mmap->file.ino_generation;
	}
	start = begin_record(out, PERF_RECORD_MMAP2, misc);
	put_body(out, &record, sizeof(record));
	return start;
}

static void put_mmap3(struct bytes *out, size_t start, const struct mmap3_record *rec)
{
	const struct mmap3_mmap *mmap = &rec->mmap;
	const struct mmap3_file *file = &mmap->file;
	size_t block_size = file_id_size(file->file_id);
	struct perf_mmap3_record record = {
		.pid = rec->pid, .tid = rec->tid,
		.addr = mmap->addr, .len = mmap->len, .pgoff = mmap->pgoff,
		.maj = file->maj, .min = file->min,
		.ino = file->ino, .ino_generation = file->ino_generation,
		.prot = mmap->prot, .flags = mmap->flags,
		.build_id_size = file->build_id_size, .build_id_state = file->build_id_state,
		.origin = mmap->origin,
		.file_id_words = ALIGN(block_size, 8) / 8,
	};

	memcpy(record.build_id, file->build_id, sizeof(record.build_id));
	put_body(out, &record, sizeof(record));
	put_string(out, file->path);
	pad(out, start);
	bytes_add(out, file->file_id, block_size);
}

void mmap3_encode(struct bytes *out, const struct mmap3_record *rec, const struct sample_id *id)
{
	size_t start;

	if (rec->type == PERF_RECORD_MMAP2)
		start = begin_mmap2(out, rec, &rec->mmap.file);
	else
		start = begin_record(out, rec->type, rec->misc);

	switch (rec->type) {
	case PERF_RECORD_MMAP:
		put_pair(out, rec->pid, rec->tid);
		put_word(out, rec->mmap.addr);
		put_word(out, rec->mmap.len);
		put_word(out, rec->mmap.pgoff);
		put_string(out, rec->mmap.file.path);
		break;
	case PERF_RECORD_MMAP2:
		put_string(out, rec->mmap.file.path);
		break;
	case PERF_RECORD_MMAP3:
		put_mmap3(out, start, rec);
		break;
	case PERF_RECORD_KSYMBOL:
		put_body(out, &(struct ksymbol_record){
			.addr = rec->mmap.addr, .len = rec->mmap.len, .type = PERF_RECORD_KSYMBOL_TYPE_BPF,
		}, sizeof(struct ksymbol_record));
		put_string(out, rec->mmap.file.path);
		break;
	case PERF_RECORD_COMM:
		put_pair(out, rec->pid, rec->tid);
		put_string(out, rec->comm);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		put_pair(out, rec->pid, rec->task.ppid);
		put_pair(out, rec->tid, rec->task.ptid);
		put_word(out, rec->time);
		break;
	case PERF_RECORD_LOST:
		put_word(out, rec->id);
		put_word(out, rec->lost);
		break;
	}
	pad(out, start);
	put_sample_id(out, id);
	end_record(out, start);
}

void mmap3_encode_note(struct bytes *out, __u64 time, const struct mmap3_note *note)
{
	struct note_record record = { .magic = NOTE_MAGIC, .kind = note->kind, .time = time };
	size_t start = begin_record(out, RECORD_NOTE, 0);

	if (note->kind == MMAP3_NOTE_LOSS) {
		record.loss.until = note->until;
		record.loss.count = note->count;
	} else {
		record.snapshot.pid = note->pid;
		record.snapshot.out_flags = note->out_flags;
	}
	put_body(out, &record, sizeof(record));
	if (note->kind == MMAP3_NOTE_INFO) {
		put_string(out, note->key);
		put_string(out, note->value);
	}
	if (out->size - start < MIN_NOTE_SIZE)
		bytes_add(out, NULL, MIN_NOTE_SIZE - (out->size - start));
	end_record(out, start);
}

static void copy_as(struct bytes *out, __u32 type, __u16 misc, const void *record, size_t size)
{
	size_t start = begin_record(out, type, misc);

	put_body(out, record, size);
	end_record(out, start);
}

void mmap3_encode_copy(struct bytes *out, const struct perf_event_header *header, __u16 misc)
{
	copy_as(out, header->type, misc, header, header->size);
}

void mmap3_encode_head(struct bytes *out, const struct perf_event_header *header, size_t size)
{
	copy_as(out, header->type, header->misc, header, min(size, (size_t)header->size));
}

/* The path and the sample_id are copied as they are. The file block between them is dropped. */
void mmap3_encode_as_mmap2(struct bytes *out, const struct mmap3_record *rec,
			   const struct mmap3_file *file)
{
	const struct perf_mmap3_record *record = (const void *)rec->header;
	size_t size = record->header.size;
	size_t block = record->file_id_words ? mmap3_record_path_end(record) : size;
	size_t block_end = block + record->file_id_words * 8;
	size_t start = begin_mmap2(out, rec, file);

	bytes_add(out, record + 1, block - sizeof(*record));
	bytes_add(out, (const char *)record + block_end, size - block_end);
	end_record(out, start);
}

void mmap3_encode_build_id(struct bytes *out, const char *path, bool kernel, const void *id,
			   size_t size)
{
	__u16 mode = kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	size_t start = begin_record(out, RECORD_BUILD_ID, mode | MISC_BUILD_ID_SIZE);
	struct build_id_record record = { .pid = -1 };

	record.size = min(size, sizeof(record.build_id));
	memcpy(record.build_id, id, record.size);
	put_body(out, &record, sizeof(record));
	put_string(out, path);
	end_record(out, start);
}

int mmap3_encode_attr(struct bytes *out, const void *attr, size_t attr_size, const void *ids,
		      size_t ids_size)
{
	size_t start;

	if (sizeof(struct perf_event_header) + attr_size + ids_size > MAX_RECORD_SIZE)
		return -E2BIG;
	start = begin_record(out, RECORD_ATTR, 0);
	bytes_add(out, attr, attr_size);
	bytes_add(out, ids, ids_size);
	end_record(out, start);
	return 0;
}

/* The record gives only the size. The data follows it, and so can be of any length. */
static void encode_tracing_data(struct bytes *out, const void *data, size_t size)
{
	size_t start = begin_record(out, RECORD_TRACING_DATA, 0);

	put_pair(out, ALIGN(size, 8), 0);
	end_record(out, start);
	bytes_add(out, data, size);
	pad(out, start);
}

/* The entries of the section are BUILD_ID records, except that perf leaves their type 0. */
static void encode_build_ids(struct bytes *out, const char *data, size_t size)
{
	struct perf_event_header header;

	for (size_t at = 0; at + sizeof(header) <= size; at += header.size) {
		memcpy(&header, data + at, sizeof(header));
		if (header.size <= sizeof(struct build_id_record) || header.size > size - at ||
		    header.size > MAX_RECORD_SIZE)
			return;
		copy_as(out, RECORD_BUILD_ID, header.misc, data + at, header.size);
	}
}

void mmap3_encode_feature(struct bytes *out, unsigned int feature, const void *data, size_t size)
{
	if (feature == FEATURE_TRACING_DATA) {
		encode_tracing_data(out, data, size);
	} else if (feature == FEATURE_BUILD_ID) {
		encode_build_ids(out, data, size);
	} else if (size <= MAX_RECORD_SIZE - 16) {
		size_t start = begin_record(out, RECORD_FEATURE, 0);

		put_word(out, feature);
		bytes_add(out, data, size);
		end_record(out, start);
	}
}

/*
 * Older versions of perf do not know COMPRESSED2, which may be padded. So the data itself is
 * brought to a multiple of 8 bytes, by a frame that zstd skips.
 */
void mmap3_encode_compressed(struct bytes *out, const void *frame, size_t size)
{
	const size_t most = MAX_RECORD_SIZE - 3 * sizeof(__u64);

	for (size_t done = 0; done < size; done += most) {
		size_t start = begin_record(out, RECORD_COMPRESSED, 0), part = min(size - done, most);

		bytes_add(out, (const char *)frame + done, part);
		if (part % 8)
			put_pair(out, htole32(ZSTD_MAGIC_SKIPPABLE_START), htole32(-part % 8));
		end_record(out, start);
	}
}
