/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Paths and descriptors. A path may come from a recording, so it can name anything. */
#ifndef MMAP3_BASE_FILES_H
#define MMAP3_BASE_FILES_H

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util.h"

/* A path that does not fit gives -ENAMETOOLONG and an empty string, which names no file. */
int mmap3_format_path(char path[PATH_MAX], const char *fmt, ...) __printf(2, 3);
int mmap3_vformat_path(char path[PATH_MAX], const char *fmt, va_list args) __printf(2, 0);

/*
 * Open a regular file for reading. Anything else gives -ENOENT and is not opened,
 * because opening a device or a FIFO has side effects. @flags is 0 or O_NOFOLLOW.
 */
int mmap3_open_regular_at(int dir, const char *path, int flags);

static inline int open_regular(const char *path)
{
	return mmap3_open_regular_at(AT_FDCWD, path, 0);
}

/* Whether the file at @path has the bytes of @fd, and no others */
bool mmap3_same_bytes(const char *path, int fd);

/* A descriptor of an anonymous file that holds a copy of @data */
int mmap3_memory_file(const void *data, size_t size);

/* Close *@fd unless it is negative, and set it to -1. */
static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

#endif /* MMAP3_BASE_FILES_H */
