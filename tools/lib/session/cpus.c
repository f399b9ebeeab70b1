// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Which CPUs get a ring: all that are present, whatever the recorder's own
 * affinity or cpuset. A task's events work on a CPU that is offline now, once it
 * returns. A CPU's own events die with it, and have to be opened again.
 */
#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

#include "internal.h"

#define CPU_DIR		"/sys/devices/system/cpu"
#define MAX_CPUS	65536

/* Take one "N" or "N-M" off a comma-separated @list. */
static bool next_range(const char **list, unsigned long *first, unsigned long *last)
{
	char *end;

	if (!isdigit((unsigned char)**list))
		return false;
	*first = strtoul(*list, &end, 10);
	*last = *first;
	if (end[0] == '-' && isdigit((unsigned char)end[1]))
		*last = strtoul(end + 1, &end, 10);
	if (*first > *last || *last >= MAX_CPUS || (*end && (*end != ',' || !end[1])))
		return false;
	*list = end + !!*end;
	return true;
}

static int add_range(struct mmap3_session *s, unsigned long first, unsigned long last)
{
	struct ring *rings = reallocarray(s->rings, s->nr_rings + last - first + 1, sizeof(*rings));

	if (!rings)
		return session_no_memory(s);
	s->rings = rings;
	while (first <= last)
		rings[s->nr_rings++] = (struct ring){
			.cpu = first++, .fd = -1, .sampled = !s->opts.cpus,
		};
	return 0;
}

/* Without /sys: the kernel refuses an event on a CPU that cannot exist. */
static unsigned long last_possible_cpu(void)
{
	struct perf_event_attr attr = mmap3_dummy_attr();
	int cpu, fd;

	for (cpu = 1; cpu < MAX_CPUS; cpu++) {
		fd = mmap3_perf_open(&attr, 0, cpu, 0);
		if (fd < 0)
			break;
		close(fd);
	}
	return cpu - 1;
}

static int choose_sampled(struct mmap3_session *s)
{
	const char *list = s->opts.cpus;
	unsigned long first, last;

	do {
		unsigned long found = 0;

		if (!next_range(&list, &first, &last))
			return session_fail(s, -EINVAL, "'%s' is not a list of CPUs such as 0,2-3",
					    s->opts.cpus);
		for (size_t i = 0; i < s->nr_rings; i++) {
			if (s->rings[i].cpu < (int)first || s->rings[i].cpu > (int)last)
				continue;
			s->rings[i].sampled = true;
			found++;
		}
		if (found != last - first + 1)
			return session_fail(s, -EINVAL, "CPUs %s: this machine's are %d to %d",
					    s->opts.cpus, s->rings[0].cpu,
					    s->rings[s->nr_rings - 1].cpu);
	} while (*list);
	return 0;
}

int mmap3_cpus_find(struct mmap3_session *s)
{
	unsigned long first, last;
	char present[4096] = "";
	const char *list = present;
	int err = 0;

	mmap3_read_short(present, sizeof(present), CPU_DIR "/present");
	while (!err && next_range(&list, &first, &last))
		err = add_range(s, first, last);
	if (!err && !s->nr_rings)
		err = add_range(s, 0, last_possible_cpu());
	if (!err && s->opts.cpus)
		err = choose_sampled(s);
	return err;
}

/*
 * The topology directory is made anew each time a CPU comes online, so its
 * inode number also betrays an absence between two looks, as in a suspend.
 */
static __u64 incarnation(int cpu)
{
	struct stat st;
	char path[64];

	snprintf(path, sizeof(path), CPU_DIR "/cpu%d/topology", cpu);
	return stat(path, &st) ? 1 : st.st_ino;
}

/* -ENODEV: the CPU is offline. No logging. */
static int attach_cpu(struct mmap3_session *s, struct ring *ring)
{
	__u64 current = incarnation(ring->cpu);
	size_t first = s->nr_counters;
	int err = mmap3_counters_open(s, -1, ring);

	if (err)
		mmap3_counters_close(s, first, NULL, NULL);
	else
		ring->incarnation = current;
	return err;
}

int mmap3_cpus_attach(struct mmap3_session *s)
{
	bool any = false;

	for (size_t i = 0; i < s->nr_rings; i++) {
		int err = attach_cpu(s, &s->rings[i]);

		if (err && err != -ENODEV)
			return mmap3_counter_failed(s, err, -1);
		if (err)
			session_info(s, "CPU %d is offline", s->rings[i].cpu);
		else
			any |= s->rings[i].sampled;
	}
	return any ? 0 : session_fail(s, -ENODEV, "every CPU to be sampled is offline");
}

static bool on_ring(const struct counter *counter, const void *ring)
{
	return counter->ring == ring;
}

static int cpu_left(struct mmap3_session *s, struct ring *ring)
{
	int err;

	session_warn(s, "CPU %d went offline", ring->cpu);
	ring->suspect = 1;
	err = mmap3_rings_drain(s);
	mmap3_counters_close(s, 0, on_ring, ring);
	ring->incarnation = 0;
	return err;
}

static int cpu_may_have_come(struct mmap3_session *s, struct ring *ring, __u64 since)
{
	size_t first = s->nr_counters;
	int err;

	if (attach_cpu(s, ring))
		return 0;

	/* The file lists the IDs that tell several events apart before its first record. */
	if (s->nr_events > 1) {
		mmap3_counters_close(s, first, NULL, NULL);
		session_warn(s, "CPU %d came online, but joins only a recording of one event",
			     ring->cpu);
		return mmap3_rings_note_gap(s, since, 0);
	}
	err = mmap3_counters_connect(s, first) ?: mmap3_counters_switch(s, first, true, true);
	if (!err && s->state == SESSION_STARTED)
		err = mmap3_counters_switch(s, first, false, true);
	if (err)
		return err;
	session_warn(s, "CPU %d came online and is being recorded", ring->cpu);
	return mmap3_rings_note_gap(s, since, 0);
}

int mmap3_cpus_follow(struct mmap3_session *s, __u64 since)
{
	int err = 0;

	for (size_t i = 0; i < s->nr_rings && !err; i++) {
		struct ring *ring = &s->rings[i];

		if (ring->incarnation && ring->incarnation != incarnation(ring->cpu))
			err = cpu_left(s, ring);
		if (!err && !ring->incarnation)
			err = cpu_may_have_come(s, ring, since);
	}
	return err;
}
