// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * On which CPUs an event can count. On a hybrid machine each kind of core has a PMU of its
 * own, and a CPU that is offline may have none, so that the kernel refuses a counter there.
 */
#include "internal.h"
#include "system/cpus.h"
#include "system/pmus.h"

bool mmap3_event_counts_on(const struct mmap3_session *s, size_t index, int cpu)
{
	const struct event *event = &s->events[index];
	bool offline;
	int err;

	if (*event->pmu && !mmap3_sys_pmu_covers(event->pmu, cpu))
		return false;
	if (!event_uses_pmu(event))
		return true;
	offline = mmap3_sys_cpu_is_offline(cpu);
	if (!offline && (!s->hybrid || *event->pmu))
		return true;
	err = mmap3_perf_try_on(&event->attr, 0, cpu, 0);
	return offline ? !err : err != -ENOENT;
}

bool mmap3_event_counts_everywhere(const struct mmap3_session *s, size_t index)
{
	for (size_t i = 0; i < s->nr_rings; i++)
		if (!mmap3_event_counts_on(s, index, s->rings[i].cpu))
			return false;
	return true;
}

/* An event that names its PMU is meant for that kind of core alone. */
static int check_event(struct mmap3_session *s, size_t index)
{
	const struct event *event = &s->events[index];
	size_t covered = 0, online = 0, offline = 0;

	for (size_t i = 0; i < s->nr_rings; i++) {
		int cpu = s->rings[i].cpu;

		if (!s->rings[i].sampled)
			continue;
		if (mmap3_event_counts_on(s, index, cpu))
			covered++;
		else if (mmap3_sys_cpu_is_offline(cpu))
			offline++;
		else
			online++;
	}
	if (!covered && online)
		return session_fail(s, -ENODEV, "cannot sample %s: its PMU serves none of those CPUs",
				    event->name);
	if (online && !*event->pmu)
		session_warn(s, "%s is not sampled on %zu CPUs, whose kind of core lacks it", event->name,
			     online);
	if (offline && !*event->pmu && session_per_task(s) && !s->can.percpu_output)
		session_warn(s, "%s will not be sampled on the %zu offline CPUs if they come online",
			     event->name, offline);
	return 0;
}

int mmap3_events_check_cpus(struct mmap3_session *s)
{
	__u32 *types = NULL;
	int err = 0;

	s->hybrid = session_uses_pmu(s) && mmap3_sys_core_pmus(&types) > 1;
	free(types);
	for (size_t i = 0; i < s->nr_events && !err; i++)
		err = check_event(s, i);
	return err;
}
