// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Which CPUs get a ring: all that are present, whatever the recorder's own
 * affinity or cpuset. A task's events work on a CPU that is offline now, once it
 * returns. A CPU's own events die with it, and have to be opened again. A CPU that
 * is added to the machine, as to a virtual one, gets its ring when it is noticed.
 */
#include "internal.h"
#include "system/cpus.h"

static struct ring new_ring(const struct mmap3_session *s, int cpu)
{
	return (struct ring){ .cpu = cpu, .fd = -1, .sampled = !s->opts.cpus };
}

static int add_range(struct mmap3_session *s, unsigned long first, unsigned long last)
{
	struct ring *rings = reallocarray(s->rings, s->nr_rings + last - first + 1, sizeof(*rings));

	if (!rings)
		return session_no_memory(s);
	s->rings = rings;
	while (first <= last)
		rings[s->nr_rings++] = new_ring(s, first++);
	return 0;
}

/* Counters point to their rings, so the array cannot grow later. */
static int make_room_for_possible_cpus(struct mmap3_session *s)
{
	struct ring *rings;

	s->max_rings = max(mmap3_sys_nr_possible_cpus(), s->nr_rings);
	rings = reallocarray(s->rings, s->max_rings, sizeof(*rings));
	if (!rings)
		return session_no_memory(s);
	s->rings = rings;
	return 0;
}

/* For a machine without /sys. The kernel refuses an event on a CPU that cannot exist. */
static unsigned long last_possible_cpu(void)
{
	struct perf_event_attr attr = mmap3_dummy_attr();
	int cpu = 1;

	while (cpu < MAX_CPUS && !mmap3_perf_try_on(&attr, 0, cpu, 0))
		cpu++;
	return cpu - 1;
}

static int choose_sampled(struct mmap3_session *s)
{
	const char *list = s->opts.cpus;
	unsigned long first, last;

	do {
		unsigned long found = 0;

		if (!mmap3_cpu_list_next(&list, &first, &last))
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
	char present[CPU_LIST_SIZE];
	const char *list = present;
	unsigned long first, last;
	int err = 0;

	mmap3_sys_present_cpus(present);
	while (!err && mmap3_cpu_list_next(&list, &first, &last))
		err = add_range(s, first, last);
	if (!err && !s->nr_rings)
		err = add_range(s, 0, last_possible_cpu());
	if (!err)
		err = make_room_for_possible_cpus(s);
	if (!err && s->opts.cpus)
		err = choose_sampled(s);
	return err;
}

/* Returns -ENODEV if the CPU is offline. No logging. */
static int attach_cpu(struct mmap3_session *s, struct ring *ring)
{
	__u64 hotplug_id = mmap3_sys_cpu_hotplug_id(ring->cpu);
	size_t first = s->nr_counters;
	int err = mmap3_counters_open_cpu(s, ring);

	if (err)
		mmap3_counters_close(s, first, NULL, NULL);
	else
		ring->hotplug_id = hotplug_id;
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
	ring->loss_checks = 1;
	err = mmap3_rings_drain(s);
	mmap3_counters_close(s, 0, on_ring, ring);
	ring->hotplug_id = 0;
	return err;
}

/* Start recording a CPU that has no counters, if it is online by now. */
static int retry_cpu(struct mmap3_session *s, struct ring *ring, __u64 since)
{
	size_t first = s->nr_counters;
	int err;

	if (attach_cpu(s, ring))
		return 0;

	/* Readers tell events apart by the IDs in the header, and new counters have new IDs. */
	if (s->nr_events > 1) {
		mmap3_counters_close(s, first, NULL, NULL);
		session_warn(s, "CPU %d came online, but joins only a recording of one event",
			     ring->cpu);
		return mmap3_rings_note_gap(s, since, 0);
	}
	err = mmap3_counters_connect(s, first);
	if (!err)
		err = mmap3_counters_start_tracking(s, first);
	if (!err && s->state == SESSION_STARTED)
		err = mmap3_counters_start_sampling(s, first);
	if (err)
		return err;
	session_warn(s, "CPU %d came online and is being recorded", ring->cpu);
	return mmap3_rings_note_gap(s, since, 0);
}

static bool has_ring(const struct mmap3_session *s, int cpu)
{
	/* Usually the rings are in order of CPU, with none missing. */
	if ((size_t)cpu < s->nr_rings && s->rings[cpu].cpu == cpu)
		return true;
	for (size_t i = 0; i < s->nr_rings; i++)
		if (s->rings[i].cpu == cpu)
			return true;
	return false;
}

/* Threads that run already cannot be given more counters, so such a CPU cannot be recorded. */
static bool needs_counter_on_threads(const struct mmap3_session *s, const struct ring *ring)
{
	for (size_t i = 0; i < s->nr_planned; i++)
		if (s->plan[i].ring && mmap3_counter_wanted(s, s->plan[i].event, ring))
			return true;
	return false;
}

/* Any mapping may have been made on a CPU that had no ring. */
static int note_unseen(struct mmap3_session *s, __u64 since)
{
	return mmap3_rings_note_gap(s, since, s->can.lost_count ? mmap3_counters_lost(s) : 0);
}

/* This recurs at each inspection, so the samples stay doubtful while the CPU is online. */
static int leave_out(struct mmap3_session *s, int cpu, __u64 since, const char *why)
{
	if (!s->warned_left_out)
		session_warn(s, "CPU %d was added, but is not recorded: %s", cpu, why);
	s->warned_left_out = true;
	if (mmap3_sys_cpu_is_offline(cpu))
		return 0;
	return note_unseen(s, since);
}

static int cpu_added(struct mmap3_session *s, int cpu, __u64 since)
{
	struct ring *ring = &s->rings[s->nr_rings];
	char why[REASON_SIZE];
	int err;

	*ring = new_ring(s, cpu);
	if (needs_counter_on_threads(s, ring))
		return leave_out(s, cpu, since, "the events are bound to the other CPUs");
	err = mmap3_ring_open(s, ring);
	if (err)
		return leave_out(s, cpu, since, mmap3_explain_ring(err, why));
	s->nr_rings++;

	/* A whole CPU gets its counters once it is online. */
	if (!session_per_task(s))
		return 0;
	err = mmap3_counters_add_ring(s, ring);
	if (err)
		return err;
	session_warn(s, "CPU %d was added and is being recorded", cpu);
	return note_unseen(s, since);
}

static int find_added_cpus(struct mmap3_session *s, __u64 since)
{
	char present[CPU_LIST_SIZE];
	const char *list = present;
	unsigned long first, last;
	int err = 0;

	if (s->nr_rings == s->max_rings)
		return 0;
	mmap3_sys_present_cpus(present);
	while (!err && mmap3_cpu_list_next(&list, &first, &last))
		for (; first <= last && s->nr_rings < s->max_rings && !err; first++)
			if (!has_ring(s, first))
				err = cpu_added(s, first, since);
	return err;
}

int mmap3_cpus_follow(struct mmap3_session *s, __u64 since)
{
	int err = find_added_cpus(s, since);

	if (session_per_task(s))
		return err;

	for (size_t i = 0; i < s->nr_rings && !err; i++) {
		struct ring *ring = &s->rings[i];

		if (ring->hotplug_id && ring->hotplug_id != mmap3_sys_cpu_hotplug_id(ring->cpu))
			err = cpu_left(s, ring);
		if (!err && !ring->hotplug_id)
			err = retry_cpu(s, ring, since);
	}
	return err;
}
