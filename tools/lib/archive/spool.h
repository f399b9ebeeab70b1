/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Where the members of an archive lie while it is read. The files have no names, so the name
 * of a member never becomes a path, and nothing stays behind however the process ends. The
 * first ones are in memory, and the rest in our own folder. Small members share a file,
 * because an archive may have more of them than a process has descriptors.
 */
#ifndef MMAP3_ARCHIVE_SPOOL_H
#define MMAP3_ARCHIVE_SPOOL_H

#include "util.h"

/* A zeroed one is empty. @used is the size of the last of @files, and @total that of all. */
struct spool {
	int *files;
	size_t nr_files, capacity;
	__u64 used, total;
};

/* @fd belongs to the spool. */
struct extent {
	int fd;
	__u64 offset, size;
};

/* Make room for @size bytes, which the caller then appends to @extent->fd. */
int mmap3_spool_reserve(struct spool *spool, __u64 size, struct extent *extent);
void mmap3_spool_release(struct spool *spool);

/* A new descriptor of a file that has just the bytes of @extent, or an error */
int mmap3_extent_open(const struct extent *extent);

#endif /* MMAP3_ARCHIVE_SPOOL_H */
