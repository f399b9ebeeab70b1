/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The stretches of time that --time selects. */
#ifndef MMAP3_CMD_CLI_TIMES_H
#define MMAP3_CMD_CLI_TIMES_H

#include "cli.h"

#define MAX_TIME_SPANS	64

/* A percentage is of the time from the first sample to the last, as in perf. */
struct time_bound {
	enum { TIME_ABSOLUTE, TIME_FROM_START, TIME_FROM_END, TIME_PERCENT } kind;
	__u64 ns;
	double percent;
};

/* Without any span, all of the time is selected. @needs_end: a bound depends on the last sample. */
struct time_spans {
	struct time_bound from[MAX_TIME_SPANS], to[MAX_TIME_SPANS];
	unsigned int nr;
	bool needs_end;
};

/* Both are 0 if no sample has a time. */
struct time_range {
	__u64 first, last;
};

static inline void extend_range(struct time_range *range, __u64 time)
{
	if (unlikely(time < range->first || !range->first))
		range->first = time;
	range->last = max(range->last, time);
}

/* These two return 0 or, having said why, EXIT_USAGE. An empty @text leaves @bound as it is. */
int parse_time_bound(char *text, struct time_bound *bound);
int parse_time_spans(char *text, struct time_spans *spans);
/* @start is that of the recording, and @samples the range of all its samples. */
__u64 time_of_bound(const struct time_bound *bound, __u64 start, struct time_range samples);
bool time_is_selected(const struct time_spans *spans, __u64 start, struct time_range samples, __u64 time);
/* Where the span with that @index begins and ends */
struct time_range time_span(const struct time_spans *spans, unsigned int index, __u64 start, struct time_range samples);

#endif /* MMAP3_CMD_CLI_TIMES_H */
