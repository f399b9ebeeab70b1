/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A public struct that the caller allocates begins with its own size. The caller
 * may have been compiled with a smaller or a larger version of it than the library.
 */
#ifndef MMAP3_BASE_SIZED_H
#define MMAP3_BASE_SIZED_H

#include "util.h"

/*
 * Copy the caller's options, which may be NULL, and zero the members that they
 * lack. Returns -E2BIG if they set a member that this library does not have.
 */
static inline int copy_sized_in(void *ours, size_t our_size, const void *theirs)
{
	size_t size;

	memset(ours, 0, our_size);
	if (!theirs)
		return 0;
	size = *(const size_t *)theirs;
	if (size < sizeof(size))
		return -EINVAL;
	for (size_t i = our_size; i < size; i++)
		if (((const char *)theirs)[i])
			return -E2BIG;
	memcpy(ours, theirs, min(size, our_size));
	return 0;
}

/* Fill in the caller's struct, keep its size, and zero the members that ours lacks. */
static inline int copy_sized_out(void *theirs, const void *ours, size_t our_size)
{
	size_t size = *(size_t *)theirs;

	if (size < sizeof(size))
		return -EINVAL;
	memset(theirs, 0, size);
	memcpy(theirs, ours, min(size, our_size));
	*(size_t *)theirs = size;
	return 0;
}

#endif /* MMAP3_BASE_SIZED_H */
