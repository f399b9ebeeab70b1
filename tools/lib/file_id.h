/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The file block of an MMAP3 record: finding it, and comparing two of them. */
#ifndef MMAP3_FILE_ID_H
#define MMAP3_FILE_ID_H

#include <mmap3/reader.h>

#include "util.h"

#define MAX_HANDLE_BYTES	128

/* Where the block starts, in a record whose name is known to end within it */
static inline size_t file_id_offset(const struct perf_mmap3_record *record)
{
	return sizeof(*record) + ALIGN(strlen((const char *)(record + 1)) + 1, 8);
}

/*
 * Sets *@id to the block of such a record, or to NULL if it has none. @trailer
 * is the size of its sample_id. Returns false if the block is malformed.
 */
static inline bool file_id_find(const struct perf_mmap3_record *record, size_t trailer,
				const struct perf_file_id **id)
{
	size_t size = record->file_id_words * 8, offset;
	const struct perf_file_id *block;

	*id = NULL;
	if (!size)
		return true;
	offset = file_id_offset(record);
	if (size < sizeof(*block) || offset + size + trailer > record->header.size)
		return false;
	block = (const void *)((const char *)record + offset);
	if (block->handle_bytes > MAX_HANDLE_BYTES || block->handle_bytes > size - sizeof(*block))
		return false;
	*id = block;
	return true;
}

/* With the handle, and without the words that a later kernel may add. 0 for NULL. */
static inline size_t file_id_size(const struct perf_file_id *id)
{
	return id ? sizeof(*id) + id->handle_bytes : 0;
}

/* A total order, in which the flags count. Either may be NULL. */
static inline int file_id_compare(const struct perf_file_id *a, const struct perf_file_id *b)
{
	if (file_id_size(a) != file_id_size(b))
		return file_id_size(a) < file_id_size(b) ? -1 : 1;
	return a ? memcmp(a, b, file_id_size(a)) : 0;
}

static inline bool file_id_same_layer(const struct perf_file_id *a, const struct perf_file_id *b)
{
	return a->real_ino == b->real_ino && a->source == b->source;
}

/*
 * Of two files with one device and inode number: whether the blocks agree that
 * they are one. On overlayfs, a chmod gives the same file another layer and
 * source, so those count only where the handle is not enough.
 */
static inline bool file_id_same_inode(const struct perf_file_id *a, const struct perf_file_id *b)
{
	if (!a || !b)
		return true;
	if ((a->flags | b->flags) & PERF_FILE_ID_AMBIGUOUS && !file_id_same_layer(a, b))
		return false;
	return a->handle_type == b->handle_type && a->handle_bytes == b->handle_bytes &&
	       !memcmp(a + 1, b + 1, a->handle_bytes);
}

/* Of two records of one inode: whether the blocks agree that it did not change in between. */
static inline bool file_id_same_version(const struct perf_file_id *a, const struct perf_file_id *b)
{
	if (!a || !b)
		return true;
	return a->size == b->size && a->ctime_sec == b->ctime_sec &&
	       a->ctime_nsec == b->ctime_nsec && file_id_same_layer(a, b);
}

#endif /* MMAP3_FILE_ID_H */
