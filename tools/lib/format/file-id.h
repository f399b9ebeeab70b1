/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What a file block means. The block is the struct perf_file_id of an MMAP3
 * record, followed by the file handle. It tells versions of one inode apart.
 */
#ifndef MMAP3_FORMAT_FILE_ID_H
#define MMAP3_FORMAT_FILE_ID_H

#include <mmap3/reader.h>

#include "util.h"

#define MAX_HANDLE_BYTES	128

/* The size with the handle, but without words that a later kernel may add. 0 for NULL. */
static inline size_t file_id_size(const struct perf_file_id *id)
{
	return id ? sizeof(*id) + id->handle_bytes : 0;
}

/* Whether the blocks are the same in every field, flags included. Either may be NULL. */
static inline bool file_id_equal(const struct perf_file_id *a, const struct perf_file_id *b)
{
	if (!a || !b)
		return a == b;
	return file_id_size(a) == file_id_size(b) && !memcmp(a, b, file_id_size(a));
}

/* On overlayfs: whether both blocks come from the same underlying file */
static inline bool file_id_same_layer(const struct perf_file_id *a, const struct perf_file_id *b)
{
	return a->real_ino == b->real_ino && a->source == b->source;
}

/*
 * For two files with the same device and inode number: false if their blocks show
 * that they are different inodes. A chmod on overlayfs moves a file to another
 * layer, so layers are compared only where the kernel says that handles can repeat.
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

/* For two records of one inode: false if their blocks show that it changed in between. */
static inline bool file_id_same_version(const struct perf_file_id *a, const struct perf_file_id *b)
{
	if (!a || !b)
		return true;
	return a->size == b->size && a->ctime_sec == b->ctime_sec &&
	       a->ctime_nsec == b->ctime_nsec && file_id_same_layer(a, b);
}

/*
 * Each flag of a block names a way in which the block is unreliable. An unknown
 * flag, from a later kernel, is therefore treated as if all flags were set.
 */
static inline bool has_file_flag(const struct mmap3_file *file, __u32 flags)
{
	__u32 known = PERF_FILE_ID_UNSTABLE | PERF_FILE_ID_UNTIMED_STORES | PERF_FILE_ID_AMBIGUOUS;

	return file->file_id && (file->file_id->flags & (flags | ~known));
}

/* Whether the file's bytes can change while its block stays the same */
static inline bool may_change_unseen(const struct mmap3_file *file)
{
	return has_file_flag(file, PERF_FILE_ID_UNSTABLE | PERF_FILE_ID_UNTIMED_STORES);
}

/* Whether a matching file is known to be the mapped one only while the mapping exists */
static inline bool needs_live_mapping(const struct mmap3_file *file)
{
	return !file->build_id_size &&
	       has_file_flag(file, PERF_FILE_ID_UNSTABLE | PERF_FILE_ID_AMBIGUOUS);
}

/* Whether a copy that was made for one mapping cannot be used for another with the same block */
static inline bool needs_own_copy(const struct mmap3_file *file)
{
	return !file->build_id_size && has_file_flag(file, PERF_FILE_ID_UNSTABLE);
}

#endif /* MMAP3_FORMAT_FILE_ID_H */
