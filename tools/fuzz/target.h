/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What every target of libFuzzer needs. */
#ifndef MMAP3_FUZZ_TARGET_H
#define MMAP3_FUZZ_TARGET_H

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util.h"

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size);

/* A value that is stored here has to be computed, so the sanitizers see the reads. */
static volatile __u64 sink;

/* A descriptor of a file with these bytes */
static inline int file_of(const void *data, size_t size)
{
	int fd = memfd_create("input", 0);

	if (pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
	return fd;
}

#endif /* MMAP3_FUZZ_TARGET_H */
