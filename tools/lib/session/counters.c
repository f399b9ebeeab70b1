// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Opening, connecting, enabling and closing the counters. */
#include "internal.h"

/* This many descriptors are left for reading /proc and for the symbol cache. */
#define SPARE_FDS	64

/* Raise the limit once @fd, the newest descriptor, comes near it. */
static void make_room(struct mmap3_session *s, int fd)
{
	struct rlimit limit;

	if ((rlim_t)fd + SPARE_FDS < s->fd_limit || getrlimit(RLIMIT_NOFILE, &limit))
		return;
	s->fd_limit = limit.rlim_cur;
	if ((rlim_t)fd + SPARE_FDS < s->fd_limit)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	s->fd_limit = RLIM_INFINITY;
}

int mmap3_session_open_event(struct mmap3_session *s, const struct perf_event_attr *attr,
			     pid_t pid, int cpu, unsigned long flags)
{
	int fd = mmap3_perf_open(attr, pid, cpu, flags);

	if (fd >= 0)
		make_room(s, fd);
	return fd;
}

int mmap3_counter_open(struct mmap3_session *s, const struct counter *planned, pid_t tid)
{
	struct perf_event_attr attr = mmap3_counter_attr(s, planned);
	int cpu = planned->ring ? planned->ring->cpu : -1;
	struct counter counter = *planned;

	if (mmap3_grow(&s->counters, &s->counters_capacity, s->nr_counters + 1,
		       sizeof(*s->counters)))
		return -ENOMEM;
	if (s->target == TARGET_CGROUP)
		counter.fd = mmap3_session_open_event(s, &attr, s->cgroup_fd, cpu,
						      PERF_FLAG_PID_CGROUP);
	else
		counter.fd = mmap3_session_open_event(s, &attr, tid, cpu, 0);
	if (counter.fd < 0)
		return counter.fd;
	counter.tid = tid;
	s->counters[s->nr_counters++] = counter;
	return 0;
}

int mmap3_counter_open_for_ksymbols(struct mmap3_session *s, struct ring *ring)
{
	struct counter counter = { .ring = ring, .tid = -1, .event = TRACKER };
	struct perf_event_attr attr = mmap3_dummy_attr();

	if (mmap3_grow(&s->counters, &s->counters_capacity, s->nr_counters + 1, sizeof(counter)))
		return -ENOMEM;
	attr.sample_type = s->tracker.sample_type;
	attr.read_format = s->tracker.read_format;
	attr.disabled = 0;
	attr.ksymbol = 1;
	counter.fd = mmap3_session_open_event(s, &attr, -1, ring->cpu, 0);
	if (counter.fd < 0)
		return counter.fd;
	s->counters[s->nr_counters++] = counter;
	return 0;
}

/* The tracker runs on every CPU, since a mapping made on any of them matters to all samples. */
bool mmap3_counter_wanted(const struct mmap3_session *s, int event, const struct ring *ring)
{
	if (event == TRACKER)
		return !s->no_tracker;
	return ring->sampled && mmap3_event_counts_on(s, event, ring->cpu);
}

int mmap3_counters_open_thread(struct mmap3_session *s, pid_t tid)
{
	int err = 0;

	for (size_t i = 0; i < s->nr_planned && !err; i++)
		err = mmap3_counter_open(s, &s->plan[i], tid);
	return err;
}

int mmap3_counters_open_cpu(struct mmap3_session *s, struct ring *ring)
{
	struct counter counter = { .ring = ring };
	int err = 0;

	for (counter.event = TRACKER; counter.event < (int)s->nr_events && !err; counter.event++)
		if (mmap3_counter_wanted(s, counter.event, ring))
			err = mmap3_counter_open(s, &counter, -1);
	return err;
}

int mmap3_counter_failed(struct mmap3_session *s, int err, pid_t pid)
{
	char why[REASON_SIZE];

	if (err == -EINTR && session_interrupted(s))
		return session_gave_up(s);
	mmap3_explain_open(err, &s->events[0].attr, pid, why);
	if (s->target == TARGET_CGROUP && (err == -EBADF || err == -EINVAL))
		return session_fail(s, -EOPNOTSUPP, "cannot record %s: %s", s->cgroup_path,
				    "the kernel needs CONFIG_CGROUP_PERF");
	if (s->target == TARGET_CGROUP && err == -ENOENT)
		return session_fail(s, err, "%s has no perf_event controller\n%s", s->cgroup_path,
				    "On cgroup2, enable any controller in the root's cgroup.subtree_control.");
	if (err == -EINVAL)
		err = -EOPNOTSUPP;
	if (pid < 0)
		return session_fail(s, err, "cannot record whole CPUs: %s", why);
	if (err == -ENOMEM && s->target == TARGET_PROCESSES)
		return session_fail(s, err, "cannot record process %d: %s\n" FEWER_EVENTS, pid, why);
	if (err == -EMFILE && s->target == TARGET_PROCESSES)
		return session_fail(s, err, "cannot record process %d: %s\n%s", pid, why,
				    s->can.attach ?
				    "Every existing child process needs its own (see -i)." :
				    "Without the MMAP3 series, every thread needs one per CPU.");
	return session_fail(s, err, "cannot record process %d: %s", pid, why);
}

static int set_output(struct mmap3_session *s, const struct counter *c, const struct ring *ring)
{
	if (ioctl(c->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
		return session_fail(s, -errno, "cannot use the ring of CPU %d: %m", ring->cpu);
	return 0;
}

int mmap3_counters_add_ring(struct mmap3_session *s, const struct ring *ring)
{
	int err = 0;

	for (size_t i = 0; i < s->nr_counters && !err; i++)
		if (!s->counters[i].ring)
			err = set_output(s, &s->counters[i], ring);
	return err;
}

int mmap3_counters_connect(struct mmap3_session *s, size_t first)
{
	int err = 0;

	for (size_t i = first; i < s->nr_counters && !err; i++) {
		const struct counter *c = &s->counters[i];

		if (c->ring)
			err = set_output(s, c, c->ring);
		for (size_t r = 0; !c->ring && r < s->nr_rings && !err; r++)
			err = set_output(s, c, &s->rings[r]);
	}
	return err;
}

static int switch_counters(struct mmap3_session *s, size_t first, bool trackers, bool on)
{
	/* On an unpatched kernel, a thread cloned during the first pass may miss it. */
	int passes = on && session_per_task(s) && !s->can.attach ? 2 : 1;

	while (passes--) {
		for (size_t i = first; i < s->nr_counters; i++) {
			const struct counter *c = &s->counters[i];

			if ((c->event == TRACKER) == trackers &&
			    ioctl(c->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
				return session_fail(s, -errno, "cannot switch an event: %m");
		}
	}
	return 0;
}

int mmap3_counters_start_tracking(struct mmap3_session *s, size_t first)
{
	return switch_counters(s, first, true, true);
}

int mmap3_counters_start_sampling(struct mmap3_session *s, size_t first)
{
	return switch_counters(s, first, false, true);
}

int mmap3_counters_stop_sampling(struct mmap3_session *s, size_t first)
{
	return switch_counters(s, first, false, false);
}

void mmap3_counters_close(struct mmap3_session *s, size_t first,
			  bool (*should_close)(const struct counter *counter, const void *arg),
			  const void *arg)
{
	size_t kept = first;

	for (size_t i = first; i < s->nr_counters; i++) {
		if (!should_close || should_close(&s->counters[i], arg))
			close(s->counters[i].fd);
		else
			s->counters[kept++] = s->counters[i];
	}
	s->nr_counters = kept;
}

bool mmap3_counter_read(const struct mmap3_session *s, const struct counter *counter,
			struct reading *reading)
{
	__u64 words[4] = {}, *next = &words[1];

	if (read(counter->fd, words, sizeof(words)) <= 0)
		return false;
	*reading = (struct reading){};
	if (s->tracker.read_format & PERF_FORMAT_TOTAL_TIME_ENABLED) {
		reading->enabled = *next++;
		reading->running = *next++;
	}
	reading->lost = *next;
	return true;
}

__u64 mmap3_counters_lost(struct mmap3_session *s)
{
	__u64 lost = 0;

	for (size_t i = 0; i < s->nr_counters; i++) {
		struct counter *c = &s->counters[i];
		struct reading reading;

		if ((c->ring && !c->ring->loss_checks) || !mmap3_counter_read(s, c, &reading))
			continue;
		lost += reading.lost - c->lost;
		c->lost = reading.lost;
	}
	return lost;
}
