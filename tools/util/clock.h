/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Times as 64-bit counts of nanoseconds. */
#ifndef MMAP3_CLOCK_H
#define MMAP3_CLOCK_H

#include <linux/types.h>
#include <time.h>

#define NSEC_PER_MSEC	1000000ULL
#define NSEC_PER_SEC	1000000000ULL

/* For printf(): a time as seconds with nine decimals */
#define SECONDS_FORMAT	"%llu.%09llu"
#define SECONDS(ns)	(ns) / NSEC_PER_SEC, (ns) % NSEC_PER_SEC

/* A time before the epoch counts as 0. */
static inline __u64 timespec_ns(struct timespec ts)
{
	return ts.tv_sec < 0 ? 0 : ts.tv_sec * NSEC_PER_SEC + ts.tv_nsec;
}

static inline __u64 clock_ns(clockid_t clock)
{
	struct timespec ts = {};

	clock_gettime(clock, &ts);
	return timespec_ns(ts);
}

#endif /* MMAP3_CLOCK_H */
