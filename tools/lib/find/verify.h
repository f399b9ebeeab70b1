/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Comparing a file that is open now with the identity that a record gives. */
#ifndef MMAP3_FIND_VERIFY_H
#define MMAP3_FIND_VERIFY_H

#include <mmap3/reader.h>

/* Whether two recorded files are the same inode, as far as their records tell */
bool mmap3_same_inode(const struct mmap3_file *a, const struct mmap3_file *b);

enum inode_match {
	INODE_OTHER,
	/* The numbers match, but the generation is unknown. A recycled inode may pass. */
	INODE_SAME_NUMBER,
	INODE_SAME_GENERATION,
};

enum inode_match mmap3_compare_inode(int fd, const struct mmap3_file *file);

static inline bool is_recorded_inode(int fd, const struct mmap3_file *file)
{
	return mmap3_compare_inode(fd, file) != INODE_OTHER;
}

enum version_match {
	VERSION_SAME,
	/* Only the change time has moved, as it does with chmod, link, rename and unlink. */
	VERSION_METADATA_CHANGED,
	VERSION_REWRITTEN,
};

/* Compare the recorded inode, as it is now, with its file block. */
enum version_match mmap3_compare_version(int fd, const struct perf_file_id *id);

/*
 * Whether a perf map file is too old to describe a mapping, and so belongs to an earlier
 * process with that pid. @pid is 0 unless the file is in the recorder's own /tmp.
 */
bool mmap3_perf_map_is_stale(const struct mmap3_reader *reader, __u32 pid, __u64 modified,
			     const struct mmap3_map *map);

#endif /* MMAP3_FIND_VERIFY_H */
