// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * From options to attributes that the kernel accepts.
 *
 * The side-band records come from the tracker, so that they can start before the
 * snapshot and sampling after it. The tracker's records have the first event's
 * layout, and the file shows the two as one event.
 */
#include <stdio.h>

#include "internal.h"
#include "system/kernel.h"

#define MAX_PRECISION		3

/* The registers that perf asks for with a stack dump. On x86 that leaves out four segment registers. */
#if defined(__x86_64__)
#define DUMPED_REGS		0xff0fffULL
#elif defined(__aarch64__)
#define DUMPED_REGS		0x1ffffffffULL
#else
#define DUMPED_REGS		0
#endif

static __u64 sample_type(const struct mmap3_session *s)
{
	__u64 type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;

	if (s->nr_events > 1)
		type |= PERF_SAMPLE_IDENTIFIER;
	/* With percpu_output, a record's ID does not tell its CPU. */
	if (session_has(s, MMAP3_SESSION_SAMPLE_CPU) || !session_per_task(s) || s->opts.cpus ||
	    s->can.percpu_output)
		type |= PERF_SAMPLE_CPU;
	if (session_has(s, MMAP3_SESSION_CALLCHAIN))
		type |= PERF_SAMPLE_CALLCHAIN;
	if (s->opts.stack_dump)
		type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	if (session_has(s, MMAP3_SESSION_DATA))
		type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	return type;
}

static void set_common(const struct mmap3_session *s, struct perf_event_attr *attr)
{
	long long max_stack;

	attr->size = mmap3_dummy_attr().size;
	attr->sample_type = sample_type(s);
	attr->read_format = s->can.lost_count ? PERF_FORMAT_LOST : 0;
	if (session_uses_pmu(s))
		attr->read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	/* Recent kernels treat a request for kernel call chains as sampling the kernel. */
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	/* This is the kernel's default too. Stating it lets a reader tell that a chain was cut. */
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN && !mmap3_sys_perf_setting("max_stack", &max_stack))
		attr->sample_max_stack = min(max_stack, (long long)UINT16_MAX);
	if (s->opts.stack_dump) {
		attr->sample_regs_user = DUMPED_REGS;
		attr->sample_stack_user = ALIGN(s->opts.stack_dump, 8);
		attr->exclude_callchain_user = 1;
	}
	attr->disabled = 1;
	attr->inherit = session_per_task(s);
	attr->inherit_thread = attr->inherit && session_has(s, MMAP3_SESSION_NO_CHILDREN);
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = SESSION_CLOCK;
}

static bool lists_every_child(const struct mmap3_session *s)
{
	/* A cgroup's new process may have a parent that we never saw. */
	if (s->target == TARGET_CGROUP || session_has(s, MMAP3_SESSION_MMAP_ON_FORK))
		return true;
	/* Without exact_fork, only this costlier way is right if other threads race with a fork. */
	return !s->can.exact_fork;
}

static void set_side_band(const struct mmap3_session *s, struct perf_event_attr *attr)
{
	attr->task = 1;
	attr->comm = 1;
	attr->comm_exec = 1;
	attr->mmap = 1;
	/* To unwind, perf takes a file's base address from its first mapping, which has no code. */
	attr->mmap_data = session_has(s, MMAP3_SESSION_DATA) || s->opts.stack_dump;
	if (!s->can.mmap3) {
		attr->mmap2 = 1;
		attr->build_id = s->can.build_id;
		return;
	}
	perf_attr_set_bit(attr, PERF_ATTR_BIT_MMAP3);
	if (s->can.munmap && !session_has(s, MMAP3_SESSION_NO_MUNMAP))
		perf_attr_set_bit(attr, PERF_ATTR_BIT_MUNMAP);
	if (s->can.file_id)
		perf_attr_set_bit(attr, PERF_ATTR_BIT_MMAP3_FILE_ID);
	if (s->can.exact_fork)
		perf_attr_set_bit(attr, PERF_ATTR_BIT_EXACT_FORK);
	if (s->can.mmap_on_fork && lists_every_child(s))
		perf_attr_set_bit(attr, PERF_ATTR_BIT_MMAP_ON_FORK);
}

static void set_rate(const struct mmap3_session *s, struct perf_event_attr *attr)
{
	bool asked = attr->sample_period || s->opts.period || s->opts.frequency;
	long long limit;

	if (!asked && attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_period = 1;
	if (!attr->sample_period) {
		attr->freq = !s->opts.period;
		if (attr->freq)
			attr->sample_freq = s->opts.frequency ?: DEFAULT_FREQUENCY;
		else
			attr->sample_period = s->opts.period;
	}
	/* With PERF_SAMPLE_PERIOD, a software event would ignore a fixed period. */
	if (!attr->freq)
		return;
	attr->sample_type |= PERF_SAMPLE_PERIOD;

	if (mmap3_sys_perf_setting("max_sample_rate", &limit))
		limit = attr->sample_freq == MMAP3_FREQUENCY_MAX ? DEFAULT_FREQUENCY : -1;
	if (attr->sample_freq <= (__u64)limit)
		return;
	if (asked && attr->sample_freq != MMAP3_FREQUENCY_MAX)
		session_warn(s, "sampling at %lld Hz, the limit in %s", limit,
			     "kernel.perf_event_max_sample_rate");
	attr->sample_freq = limit;
}

static int mark_user_only(struct event *event)
{
	const char *tail = strrchr(event->name, '/') ?: strrchr(event->name, ':');
	bool has_modifiers = tail && !tail[1 + strspn(tail + 1, "pPGHDI")];
	char *name;

	if (asprintf(&name, "%s%su", event->name, has_modifiers ? "" : ":") < 0)
		return -ENOMEM;
	free(event->name);
	event->name = name;
	return 0;
}

static int try_event(struct event *event)
{
	struct perf_event_attr attr = event->attr;
	int err;

	attr.precise_ip = event->most_precise ? MAX_PRECISION : attr.precise_ip;
	for (;;) {
		struct perf_event_attr accepted = attr;

		err = mmap3_perf_try_sampling(&accepted);
		if (!err)
			event->attr = accepted;
		if (!err || !event->most_precise || !attr.precise_ip)
			return err;
		attr.precise_ip--;
	}
}

/* Complete @event and try it, leaving out the kernel if that is all that is denied. */
static int complete_event(const struct mmap3_session *s, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	int err;

	if (!event->chose_mode) {
		attr->exclude_user = session_has(s, MMAP3_SESSION_KERNEL_ONLY);
		attr->exclude_kernel = session_has(s, MMAP3_SESSION_USER_ONLY);
		attr->exclude_hv = attr->exclude_user || attr->exclude_kernel;
	}
	set_common(s, attr);
	set_rate(s, attr);

	err = try_event(event);
	if ((err == -EACCES || err == -EPERM) && !event->chose_mode && !attr->exclude_hv) {
		attr->exclude_kernel = 1;
		attr->exclude_callchain_kernel = 1;
		attr->exclude_hv = 1;
		if (mark_user_only(event))
			return -ENOMEM;
		err = try_event(event);
	}
	return err;
}

static const char *default_event(void)
{
	struct perf_event_attr attr = mmap3_cycles_attr();

	return mmap3_perf_try_sampling(&attr) ? "cpu-clock" : "cycles";
}

int mmap3_events_prepare(struct mmap3_session *s)
{
	char why[REASON_SIZE];
	int err;

	if (s->opts.stack_dump && !DUMPED_REGS)
		return session_fail(s, -EOPNOTSUPP, "stack dumps are unwound only for x86-64 and arm64; %s",
				    "use -g, and build with -fno-omit-frame-pointer");
	s->tracker = mmap3_dummy_attr();
	err = mmap3_parse_events(s, s->opts.events ?: default_event());
	if (err)
		return err;

	err = mmap3_find_abilities(&s->can, s->opts.flags);
	if (err)
		return session_fail(s, err, "cannot open any event: %s",
				    mmap3_explain_open(err, &s->tracker, 0, why));

	for (size_t i = 0; i < s->nr_events; i++) {
		struct event *event = &s->events[i];

		err = complete_event(s, event);
		if (err)
			return session_fail(s, err == -EINVAL ? -EOPNOTSUPP : err,
					    "cannot sample %s: %s", event->name,
					    mmap3_explain_open(err, &event->attr, 0, why));
		session_info(s, "event %s, %s %llu", event->name,
			     event->attr.freq ? "frequency" : "period", event->attr.sample_period);
	}
	set_common(s, &s->tracker);
	set_side_band(s, &s->tracker);
	return 0;
}

/* What all of @event's counters have in common, and so what the file says of it. */
static struct perf_event_attr event_attr(const struct mmap3_session *s, int event)
{
	struct perf_event_attr attr = event == TRACKER ? s->tracker : s->events[event].attr;

	attr.enable_on_exec = s->target == TARGET_COMMAND &&
			      (event == TRACKER || !s->opts.delay_ms);
	return attr;
}

struct perf_event_attr mmap3_counter_attr(const struct mmap3_session *s,
					  const struct counter *counter)
{
	struct perf_event_attr attr = event_attr(s, counter->event);

	if (counter->event == 0 && s->no_tracker && !counter->samples_only)
		set_side_band(s, &attr);
	if (counter->event == TRACKER && s->target == TARGET_SYSTEM)
		attr.ksymbol = session_samples_kernel(s);
	if (!counter->ring)
		perf_attr_set_bit(&attr, PERF_ATTR_BIT_PERCPU_OUTPUT);
	attr.config |= (__u64)counter->pmu << PERF_PMU_TYPE_SHIFT;
	return attr;
}

/* The first event also gets the IDs of the trackers, and of the holder that takes snapshots. */
static int collect_ids(const struct mmap3_session *s, int event, __u64 *ids, size_t *nr)
{
	*nr = 0;
	if (!event && ioctl(s->rings[0].fd, PERF_EVENT_IOC_ID, &ids[(*nr)++]))
		return -errno;
	for (size_t i = 0; i < s->nr_counters; i++)
		if (max(s->counters[i].event, 0) == event &&
		    ioctl(s->counters[i].fd, PERF_EVENT_IOC_ID, &ids[(*nr)++]))
			return -errno;
	return 0;
}

int mmap3_events_describe(struct mmap3_session *s)
{
	__u64 *ids = calloc(s->nr_counters + 1, sizeof(*ids));
	int err = ids ? 0 : -ENOMEM;

	for (size_t i = 0; i < s->nr_events && !err; i++) {
		struct perf_event_attr attr = event_attr(s, i);
		size_t nr;

		if (!i)
			set_side_band(s, &attr);
		err = collect_ids(s, i, ids, &nr);
		if (!err)
			err = mmap3_writer_add_event(s->writer, &attr, s->events[i].name, ids, nr);
	}
	free(ids);
	return mmap3_output_result(s, err);
}
