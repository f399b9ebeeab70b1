// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Which counters each recorded thread gets.
 *
 * With attr.percpu_output, one counter follows the thread and writes to the ring
 * of the CPU that it is on. Without, the thread needs a counter for every CPU.
 */
#include "internal.h"
#include "system/pmus.h"

static int add(struct mmap3_session *s, struct counter counter)
{
	if (mmap3_grow(&s->plan, &s->plan_capacity, s->nr_planned + 1, sizeof(*s->plan)))
		return -ENOMEM;
	s->plan[s->nr_planned++] = counter;
	return 0;
}

static int add_per_cpu(struct mmap3_session *s, int event)
{
	int err = 0;

	for (size_t i = 0; i < s->nr_rings && !err; i++)
		if (mmap3_counter_wanted(s, event, &s->rings[i]))
			err = add(s, (struct counter){ .event = event, .ring = &s->rings[i] });
	return err;
}

/* -EOPNOTSUPP if the kernel refuses such a counter, as it does for an AUX area's PMU. */
static int add_for_all_cpus(struct mmap3_session *s, struct counter counter)
{
	struct perf_event_attr attr = mmap3_counter_attr(s, &counter);

	return mmap3_perf_try(&attr) ? -EOPNOTSUPP : add(s, counter);
}

static int add_per_pmu(struct mmap3_session *s, int event, const __u32 *types, int nr)
{
	int err = 0;

	for (int i = 0; i < nr && !err; i++)
		err = add_for_all_cpus(s, (struct counter){
			.event = event, .pmu = types[i], .samples_only = i > 0,
		});
	return err;
}

/*
 * A hybrid machine has a PMU for each kind of core. A counter that names neither
 * a PMU nor a CPU gets the first one, and counts nothing on the other cores.
 */
static int add_for_cores(struct mmap3_session *s, int event)
{
	__u32 *types;
	int err, nr = mmap3_sys_core_pmus(&types);

	/* A raw event has no field in which to name a PMU. */
	if (nr < 0 || (nr > 1 && s->events[event].attr.type == PERF_TYPE_RAW))
		err = -EOPNOTSUPP;
	else if (nr > 1)
		err = add_per_pmu(s, event, types, nr);
	else
		err = add_for_all_cpus(s, (struct counter){ .event = event });
	free(types);
	return err;
}

static bool counts_on_cores(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
}

/*
 * A tracepoint such as sched:sched_waking fires in one task and concerns another.
 * The kernel gives it to that task's counters only if they are bound to the CPU.
 * One that is given by its number, as tracepoint/config=N/, could be any.
 */
static bool may_fire_in_other_task(const struct event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT &&
	       (starts_with(event->name, "sched:") || strchr(event->name, '/'));
}

/* -EOPNOTSUPP if @event needs a counter for each CPU. */
static int add_following_thread(struct mmap3_session *s, int event)
{
	if (!s->can.percpu_output)
		return -EOPNOTSUPP;
	if (event == TRACKER)
		return add_for_all_cpus(s, (struct counter){ .event = TRACKER });

	if (s->opts.cpus || may_fire_in_other_task(&s->events[event]))
		return -EOPNOTSUPP;
	if (counts_on_cores(&s->events[event].attr) && !*s->events[event].pmu)
		return add_for_cores(s, event);
	return add_for_all_cpus(s, (struct counter){ .event = event });
}

int mmap3_plan_counters(struct mmap3_session *s)
{
	for (int event = s->no_tracker ? 0 : TRACKER; event < (int)s->nr_events; event++) {
		size_t first = s->nr_planned;
		int err = add_following_thread(s, event);

		if (err == -EOPNOTSUPP) {
			s->nr_planned = first;
			err = add_per_cpu(s, event);
		}
		if (err)
			return session_no_memory(s);
	}
	session_info(s, "events on each thread: %zu", s->nr_planned);
	return 0;
}

const char *mmap3_plan_why_per_cpu(const struct mmap3_session *s)
{
	bool per_cpu = false;

	for (size_t i = 0; i < s->nr_planned; i++)
		per_cpu |= s->plan[i].ring != NULL;

	if (!per_cpu)
		return NULL;
	if (session_has(s, MMAP3_SESSION_FALLBACK))
		return "of --fallback";
	if (session_has(s, MMAP3_SESSION_NO_PERCPU_OUTPUT))
		return "of --no-percpu-output";
	if (!s->can.percpu_output)
		return "this kernel lacks attr.percpu_output";
	return s->opts.cpus ? "of -C" : "an event cannot use attr.percpu_output";
}
