/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A closed interval of the time of day, in nanoseconds since the epoch. */
#ifndef MMAP3_BASE_SPAN_H
#define MMAP3_BASE_SPAN_H

#include "util.h"

struct span {
	__u64 since, until;
};

#define ALL_TIME	((struct span){ 0, ~0ULL })

static inline bool span_covers(struct span span, __u64 time)
{
	return span.since <= time && time <= span.until;
}

#endif /* MMAP3_BASE_SPAN_H */
