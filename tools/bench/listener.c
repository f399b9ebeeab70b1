// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* An event that takes side-band records, and throws them away. */
#include <sys/syscall.h>

#include "probe.h"

/* @kind is tasks, mmap2 (with build IDs), mmap3, munmap (and mmap3), or all three bits. */
void listener_attr(struct perf_event_attr *attr, const char *kind)
{
	bool all = !strcmp(kind, "all"), unmap = all || !strcmp(kind, "munmap");

	*attr = (struct perf_event_attr){
		.size		= sizeof(*attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.sample_type	= PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.read_format	= PERF_FORMAT_LOST,
		.sample_id_all	= 1,
		.use_clockid	= 1,
		.clockid	= CLOCK_MONOTONIC,
		.exclude_kernel	= 1,
		.inherit	= 1,
		.mmap		= 1,
	};

	if (!strcmp(kind, "mmap2")) {
		attr->mmap2 = 1;
		attr->build_id = 1;
	} else if (unmap || !strcmp(kind, "mmap3")) {
		perf_attr_set_bit(attr, PERF_ATTR_BIT_MMAP3);
	} else if (!strcmp(kind, "tasks")) {
		/* All that a listener costs a new process, but for its mappings. */
		attr->mmap = 0;
		attr->task = 1;
	} else {
		errx(2, "no listener '%s'", kind);
	}

	if (unmap)
		perf_attr_set_bit(attr, PERF_ATTR_BIT_MUNMAP);
	if (all)
		perf_attr_set_bit(attr, PERF_ATTR_BIT_MMAP_ON_FORK);
}

int event_open(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

void listener_open(struct listener *l, const char *kind, pid_t pid, int cpu)
{
	size_t size = (RING_PAGES + 1) * page_size;
	struct perf_event_attr attr;

	listener_attr(&attr, kind);
	l->fd = event_open(&attr, pid, cpu);
	l->ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, l->fd, 0);
	must(l->ring != MAP_FAILED);
}

void listener_drain(struct listener *l)
{
	if (l->ring)
		__atomic_store_n(&l->ring->data_tail,
				 __atomic_load_n(&l->ring->data_head, __ATOMIC_ACQUIRE),
				 __ATOMIC_RELEASE);
}

/* A record that is lost, or never written, is cheap. Refuse to count those. */
void listener_check(struct listener *l, bool expect_records)
{
	struct { __u64 count, lost; } value;

	if (!l->ring)
		return;

	must(read(l->fd, &value, sizeof(value)) == sizeof(value));
	if (value.lost)
		errx(1, "%llu records were lost", value.lost);
	if (expect_records != !!l->ring->data_head)
		errx(1, "the listener got %llu bytes", l->ring->data_head);
}
