// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Attaching to every thread of a process without the kernel's help.
 *
 * List the threads, open inherited events on each, and list again. A new thread may or
 * may not have inherited the events: opening them would count it twice, and not opening
 * them would miss it. Closing its creator's events removes any that it inherited. So close
 * those and go round again, until a listing has no new thread.
 *
 * A thread that has not run cannot be the creator, and keeps its events. Each round then
 * takes only as long as the busy threads need, and is less likely to meet a new thread.
 *
 * A clone() that spans both the open and the listing cannot be detected.
 */
#include "internal.h"
#include "system/process.h"

/* Give up only after this many attempts, and this much time. */
#define MIN_ATTEMPTS		8
#define TIMEOUT			(3 * NSEC_PER_SEC)
/* With fewer threads, redoing all is quicker than finding those that ran. */
#define MIN_THREADS_FOR_TIMERS	32

/* An enabled dummy event on a thread. Its time advances only while the thread runs. */
struct run_timer {
	pid_t tid;
	int fd;
};

/* @listed has the threads of the last listing, and @attached those that have their counters. */
struct thread_scan {
	struct pid_set listed, attached;
	struct run_timer *timers;
	size_t nr_timers, capacity;
};

/* If this fails, the thread is taken to have run. */
static void add_run_timer(struct mmap3_session *s, struct thread_scan *scan, pid_t tid)
{
	struct perf_event_attr attr = mmap3_dummy_attr();
	int fd;

	if (mmap3_grow(&scan->timers, &scan->capacity, scan->nr_timers + 1, sizeof(*scan->timers)))
		return;
	attr.disabled = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	fd = mmap3_session_open_event(s, &attr, tid, -1, 0);
	if (fd >= 0)
		scan->timers[scan->nr_timers++] = (struct run_timer){ tid, fd };
}

static bool has_run(const struct run_timer *timer)
{
	struct {
		__u64 value, time_enabled;
	} reading;

	return read(timer->fd, &reading, sizeof(reading)) != sizeof(reading) || reading.time_enabled;
}

static int attach_listed(struct mmap3_session *s, struct thread_scan *scan, bool with_timers)
{
	for (size_t i = 0; i < scan->listed.nr; i++) {
		pid_t tid = scan->listed.pids[i];
		int err;

		if (mmap3_pids_has(&scan->attached, tid))
			continue;
		if (with_timers)
			add_run_timer(s, scan, tid);
		err = mmap3_pids_add(&scan->attached, tid);
		if (!err)
			err = mmap3_counters_open_thread(s, tid);
		if (err && err != -ESRCH)
			return err;
	}
	return 0;
}

static bool not_among(const struct counter *counter, const void *tids)
{
	return !mmap3_pids_has(tids, counter->tid);
}

/* Close the counters, from index @first on, of every thread that may have run. */
static int detach_busy(struct mmap3_session *s, struct thread_scan *scan, size_t first)
{
	size_t kept = 0;
	int err = 0;

	scan->attached.nr = 0;
	for (size_t i = 0; i < scan->nr_timers; i++) {
		struct run_timer timer = scan->timers[i];

		if (has_run(&timer)) {
			close(timer.fd);
			continue;
		}
		scan->timers[kept++] = timer;
		if (!err)
			err = mmap3_pids_add(&scan->attached, timer.tid);
	}
	scan->nr_timers = kept;
	mmap3_counters_close(s, first, not_among, &scan->attached);
	return err;
}

static int list_threads(pid_t pid, struct thread_scan *scan)
{
	int err;

	scan->listed.nr = 0;
	err = mmap3_proc_list_threads(pid, &scan->listed);
	return err == -ENOENT ? -ESRCH : err;
}

/* A listing can skip threads when one exits during it, so the count is checked too. */
static bool all_attached(pid_t pid, const struct thread_scan *scan)
{
	return mmap3_pids_within(&scan->listed, &scan->attached) &&
	       mmap3_proc_nr_threads(pid) <= (int)scan->listed.nr;
}

static int attach_until_stable(struct mmap3_session *s, pid_t pid, struct thread_scan *scan)
{
	__u64 deadline = session_now() + TIMEOUT;
	size_t first = s->nr_counters;
	int err = list_threads(pid, scan);

	for (int attempt = 1; !err; attempt++) {
		bool with_timers = attempt > 1 && scan->listed.nr >= MIN_THREADS_FOR_TIMERS;

		err = attach_listed(s, scan, with_timers);
		if (err)
			return err;
		err = list_threads(pid, scan);
		if (err)
			return err;
		if (all_attached(pid, scan))
			return s->nr_counters == first ? -ESRCH : 0;
		if (session_stops(s) || (attempt >= MIN_ATTEMPTS && session_now() > deadline)) {
			session_warn(s, "process %d starts threads too fast to attach to all %s",
				     pid, "without the MMAP3 series: some may be missed");
			return 0;
		}

		/*
		 * List again only if no thread is attached any more. One that is may create
		 * a thread at any moment, which inherits the events and would get them twice.
		 */
		err = detach_busy(s, scan, first);
		if (!err && !scan->attached.nr)
			err = list_threads(pid, scan);
	}
	return err;
}

int mmap3_attach_threads(struct mmap3_session *s, pid_t pid)
{
	struct thread_scan scan = {};
	int err = attach_until_stable(s, pid, &scan);

	while (scan.nr_timers)
		close(scan.timers[--scan.nr_timers].fd);
	free(scan.timers);
	mmap3_pids_free(&scan.listed);
	mmap3_pids_free(&scan.attached);
	return err;
}
