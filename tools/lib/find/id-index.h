/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The recording's files by build ID. A duplicate of a file is another one with the same ID:
 * a different inode, a different version of the same one or, without an inode, another path.
 * Most are harmless copies of one program, but some builds give different programs one ID.
 */
#ifndef MMAP3_FIND_ID_INDEX_H
#define MMAP3_FIND_ID_INDEX_H

#include "cache/cache.h"

/**
 * struct id_group - the files that have one build ID
 * @repeats: some are duplicates of others
 * @has_two_names: duplicates on different inodes have different file names
 * @cache_compared: @cache_conflicts is valid, and says that the cache has different programs
 */
struct id_group {
	const struct mmap3_file *first;
	bool repeats, has_two_names, cache_compared, cache_conflicts;
};

/* A zeroed index is empty. It has the first @nr_files files of the reader. */
struct id_index {
	TABLE(struct id_group) groups;
	TABLE(const struct mmap3_file *) by_inode;
	TABLE(const struct mmap3_file *) by_tag;
	unsigned int nr_files;
};

/* Add the files that the reader has met since the last call. */
int mmap3_id_index_update(struct id_index *index, const struct mmap3_reader *reader);
void mmap3_id_index_release(struct id_index *index);

/* NULL if @file has no build ID. It is valid until the next update. */
struct id_group *mmap3_id_group(const struct id_index *index, const struct mmap3_file *file);

/* Whether @fn is true for some duplicate of @file that has this inode number */
bool mmap3_any_duplicate_at(const struct id_index *index, const struct mmap3_file *file, __u64 ino,
			    bool (*fn)(const struct mmap3_file *duplicate, void *ctx), void *ctx);
/* Whether the cache would keep some duplicate of @file under @tag */
bool mmap3_any_duplicate_tagged(const struct id_index *index, const struct mmap3_file *file,
				const char *tag);

#endif /* MMAP3_FIND_ID_INDEX_H */
