// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "perf-event.h"

int mmap3_perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
	/* The kernel may write to attr.size. */
	struct perf_event_attr copy = *attr;
	int fd = syscall(SYS_perf_event_open, &copy, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int mmap3_perf_try_on(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
	int fd = mmap3_perf_open(attr, pid, cpu, flags);

	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

int mmap3_perf_try(const struct perf_event_attr *attr)
{
	return mmap3_perf_try_on(attr, 0, -1, 0);
}

/* Some PMUs cannot count in guests, and others cannot leave them out. */
int mmap3_perf_try_sampling(struct perf_event_attr *attr)
{
	int err = mmap3_perf_try(attr);

	if (err != -EOPNOTSUPP || attr->exclude_host || attr->exclude_guest)
		return err;
	attr->exclude_guest = 1;
	return mmap3_perf_try(attr);
}

struct perf_event_attr mmap3_cycles_attr(void)
{
	struct perf_event_attr attr = mmap3_dummy_attr();

	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	attr.sample_period = 1000000;
	return attr;
}

struct perf_event_attr mmap3_dummy_attr(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		/* This size has all the fields that we use, and every reader accepts it. */
		.size = PERF_ATTR_SIZE_VER5,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = SESSION_CLOCK,
	};
}
