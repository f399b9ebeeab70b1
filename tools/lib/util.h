/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Small helpers for the whole library. */
#ifndef MMAP3_UTIL_H
#define MMAP3_UTIL_H

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <mmap3/common.h>

#define ARRAY_SIZE(a)		(sizeof(a) / sizeof((a)[0]))
#define ALIGN(x, a)		(((x) + (a) - 1) / (a) * (a))
#define container_of(p, type, member) ((type *)((char *)(p) - offsetof(type, member)))
#define min(a, b)		({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })
#define max(a, b)		({ __auto_type c_ = (a); __auto_type d_ = (b); c_ > d_ ? c_ : d_; })
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define __printf(a, b)		__attribute__((format(printf, a, b)))

/*
 * Copy a caller's struct, which begins with its size and may be NULL, older or
 * newer than ours. -E2BIG if it asks for something that we do not know.
 */
static inline int mmap3_copy_opts(void *ours, size_t our_size, const void *theirs)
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

/* Make room for @need elements in the array that @arrayp points to. */
static inline int mmap3_grow(void *arrayp, size_t *capacity, size_t need, size_t elem_size)
{
	size_t n = max(need, *capacity * 2);
	void *array;

	if (likely(need <= *capacity))
		return 0;
	array = reallocarray(*(void **)arrayp, n, elem_size);
	if (!array)
		return -ENOMEM;
	*(void **)arrayp = array;
	*capacity = n;
	return 0;
}

#endif /* MMAP3_UTIL_H */
