// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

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

/* No system call reads that clock. But the mapping of an event's own ring gets a record, with a time. */
__u64 mmap3_sys_perf_time(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .size = PERF_ATTR_SIZE_VER0, .config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME, .sample_id_all = 1, .mmap_data = 1,
		.exclude_kernel = 1, .exclude_hv = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	size_t page = sysconf(_SC_PAGESIZE);
	const struct perf_event_header *first;
	__u64 time = 0;
	char *ring;

	if (fd < 0)
		return 0;
	ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (ring == MAP_FAILED)
		return 0;
	first = (void *)(ring + page);
	if (first->type == PERF_RECORD_MMAP)
		memcpy(&time, ring + page + first->size - sizeof(time), sizeof(time));
	munmap(ring, 2 * page);
	return time;
}
