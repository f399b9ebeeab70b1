// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * What the running kernel offers, found by trying it. The series' numbers are provisional,
 * and another kernel may give them other meanings. So each test also makes a request that
 * only the series would refuse in that way.
 */
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <mmap3/session.h>

#include "perf-event.h"

/* The series accepts @bit only together with attr.mmap and attr.mmap3. */
static bool knows_bit(unsigned int bit)
{
	struct perf_event_attr attr = mmap3_dummy_attr();

	perf_attr_set_bit(&attr, bit);
	if (mmap3_perf_try(&attr) != -EINVAL)
		return false;
	attr.mmap = 1;
	perf_attr_set_bit(&attr, PERF_ATTR_BIT_MMAP3);
	return !mmap3_perf_try(&attr);
}

/* The series accepts the bit only for an event that is not bound to a CPU. */
static bool has_percpu_output(void)
{
	struct perf_event_attr attr = mmap3_dummy_attr();

	perf_attr_set_bit(&attr, PERF_ATTR_BIT_PERCPU_OUTPUT);
	return !mmap3_perf_try(&attr) && mmap3_perf_try_on(&attr, 0, 0, 0) == -EINVAL;
}

/* Each request is one that the series refuses, with an error other than ENOTTY. */
static void find_ioctls(struct abilities *can)
{
	struct perf_event_snapshot no_room = { .size = sizeof(no_room), .pid = getpid() };
	struct perf_event_attr attr = mmap3_dummy_attr();
	int fd;

	attr.mmap = 1;
	perf_attr_set_bit(&attr, PERF_ATTR_BIT_MMAP3);
	fd = mmap3_perf_open(&attr, 0, -1, 0);
	if (fd < 0)
		return;
	can->attach = ioctl(fd, PERF_EVENT_IOC_ATTACH_PROCESS, 0) && errno == EINVAL;
	can->snapshot = ioctl(fd, PERF_EVENT_IOC_SNAPSHOT, &no_room) && errno == ENOSPC;
	close(fd);
}

int mmap3_find_abilities(struct abilities *can, __u64 flags)
{
	struct perf_event_attr attr = mmap3_dummy_attr();
	int err = mmap3_perf_try(&attr);

	*can = (struct abilities){};
	if (err)
		return err;

	attr.read_format = PERF_FORMAT_LOST;
	can->lost_count = !mmap3_perf_try(&attr);
	attr.read_format = 0;
	attr.mmap = 1;
	attr.mmap2 = 1;
	attr.build_id = 1;
	can->build_id = !mmap3_perf_try(&attr);

	if (flags & MMAP3_SESSION_FALLBACK)
		return 0;
	can->percpu_output = !(flags & MMAP3_SESSION_NO_PERCPU_OUTPUT) && has_percpu_output();
	can->mmap3 = knows_bit(PERF_ATTR_BIT_MMAP3);
	if (!can->mmap3)
		return 0;
	can->munmap = knows_bit(PERF_ATTR_BIT_MUNMAP);
	can->mmap_on_fork = knows_bit(PERF_ATTR_BIT_MMAP_ON_FORK);
	can->file_id = knows_bit(PERF_ATTR_BIT_MMAP3_FILE_ID);
	can->exact_fork = knows_bit(PERF_ATTR_BIT_EXACT_FORK);
	find_ioctls(can);
	return 0;
}
