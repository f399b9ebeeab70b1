/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Opening files whose names come from a recording, and so cannot be trusted. */
#ifndef MMAP3_FILES_H
#define MMAP3_FILES_H

#include <limits.h>
#include <sys/stat.h>
#include <time.h>

#include "util.h"

#define NSEC_PER_SEC	1000000000ULL

int mmap3_format_path(char path[PATH_MAX], const char *fmt, ...) __printf(2, 3);
int mmap3_open_regular(int dir, const char *path, int flags);
ssize_t mmap3_read_small_file(const char *path, char *buf, size_t size);
int mmap3_memory_file(const void *data, size_t size);
int mmap3_open_own_vdso(void);
__u64 mmap3_clock_ns(clockid_t clock);

static inline __u64 timespec_ns(struct timespec ts)
{
	return ts.tv_sec < 0 ? 0 : ts.tv_sec * NSEC_PER_SEC + ts.tv_nsec;
}

#endif /* MMAP3_FILES_H */
