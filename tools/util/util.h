/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Small macros and helpers that know nothing of profiling. */
#ifndef MMAP3_UTIL_H
#define MMAP3_UTIL_H

#include <errno.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_SIZE(a)		(sizeof(a) / sizeof((a)[0]))
#define ALIGN(x, a)		(((x) + (a) - 1) / (a) * (a))
#define min(a, b)		({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })
#define max(a, b)		({ __auto_type c_ = (a); __auto_type d_ = (b); c_ > d_ ? c_ : d_; })
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define __printf(a, b)		__attribute__((format(printf, a, b)))
#define __noinline		__attribute__((noinline))

/* For qsort(): -1, 0 or 1 as @a is less than, equal to or greater than @b */
#define compare_numbers(a, b)	(((a) > (b)) - ((a) < (b)))

/* How many of @nr @items have a @member of at most @key. They are sorted by it, and it is a __u64. */
#define count_at_most(items, nr, member, key) \
	mmap3_count_at_most(items, nr, sizeof(*(items)), offsetof(typeof(*(items)), member), key)

static inline size_t mmap3_count_at_most(const void *items, size_t nr, size_t size, size_t offset, __u64 key)
{
	size_t low = 0, high = nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const __u64 *)((const char *)items + middle * size + offset) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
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

/* Append zeroed elements to such an array until it has at least @need. */
static inline int mmap3_extend(void *arrayp, size_t *nr, size_t *capacity, size_t need,
			       size_t elem_size)
{
	if (likely(need <= *nr))
		return 0;
	if (mmap3_grow(arrayp, capacity, need, elem_size))
		return -ENOMEM;
	memset(*(char **)arrayp + *nr * elem_size, 0, (need - *nr) * elem_size);
	*nr = need;
	return 0;
}

#endif /* MMAP3_UTIL_H */
