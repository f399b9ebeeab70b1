// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <pthread.h>
#include <stdio.h>

#include "access.h"
#include "event-clock.h"

/* How far our clocks are ahead of the kernel's own */
static __s64 monotonic_offset, boottime_offset;

/* A line reads "monotonic SECONDS NANOSECONDS". Early kernels give the clock's number. */
static int parse_offset(char *line, bool whole, void *ctx)
{
	long long seconds, ns;
	char clock[16];

	if (sscanf(line, "%15s %lld %lld", clock, &seconds, &ns) != 3)
		return 0;
	if (!strcmp(clock, "monotonic") || !strcmp(clock, "1"))
		monotonic_offset = seconds * NSEC_PER_SEC + ns;
	else
		boottime_offset = seconds * NSEC_PER_SEC + ns;
	return 0;
}

/* A namespace's offsets are fixed once it has a process. */
static void read_offsets(void)
{
	mmap3_sys_read_lines(mmap3_sys_open("/proc/self/timens_offsets"), parse_offset, NULL);
}

__u64 mmap3_sys_event_time(clockid_t clock)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_offsets);
	if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW)
		return clock_ns(clock) - monotonic_offset;
	return clock_ns(clock) - (clock == CLOCK_BOOTTIME ? boottime_offset : 0);
}
