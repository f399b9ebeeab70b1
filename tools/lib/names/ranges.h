/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Address ranges without names, such as a file's sections of code or its functions. */
#ifndef MMAP3_NAMES_RANGES_H
#define MMAP3_NAMES_RANGES_H

#include <linux/types.h>

#include "util.h"

/* @end is the first address past it. The rest is for an unwind table, in which @fde is an offset. */
struct range {
	__u64 start, end;
	__u32 fde;
	bool signal_frame;
};

/* A zeroed list is empty. Add all ranges, sort, and then look them up. */
struct ranges {
	struct range *items;
	size_t nr, capacity;
};

/* A range that is empty or wraps is ignored. */
int mmap3_ranges_add(struct ranges *ranges, struct range range);
void mmap3_ranges_sort(struct ranges *ranges);
/* The last range that starts at or below @addr if it contains @addr, or else NULL */
const struct range *mmap3_ranges_find(const struct ranges *ranges, __u64 addr);
/* The lowest start above @addr, or the highest address if there is none */
__u64 mmap3_ranges_next_start(const struct ranges *ranges, __u64 addr);

#endif /* MMAP3_NAMES_RANGES_H */
