// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Starting a session, the loop that records, and finishing. */
#include <stdio.h>
#include <sys/eventfd.h>

#include <mmap3/symbols.h>

#include "flight.h"
#include "system/perf-map.h"

/* Records wait in a ring for at most this long, which limits what a killed recorder loses. */
#define TICK			(250 * NSEC_PER_MSEC)
/* The limit while the rings wake us anyway. A wakeup costs as much as writing half a megabyte. */
#define BUSY_TICK		NSEC_PER_SEC
/* The keeper has to read about a short-lived program while its file still exists. */
#define KEEPER_TICK		(50 * NSEC_PER_MSEC)

/* With events on CPUs, a tick also limits the gap after a CPU has come back or a task has joined the cgroup. */
static __u64 tick_of(const struct mmap3_session *s)
{
	if (s->keeper)
		return KEEPER_TICK;
	return s->woken_by_ring && session_per_task(s) ? BUSY_TICK : TICK;
}

/* Sleep until a ring is half full, something has ended, or @deadline. */
static int wait_for_work(struct mmap3_session *s, __u64 deadline)
{
	__u64 now = session_now();
	struct pollfd *fds = s->pollfds;
	eventfd_t requests;
	size_t nr = 0;

	fds[nr++] = (struct pollfd){ .fd = s->request_fd, .events = POLLIN };
	fds[nr++] = (struct pollfd){ .fd = s->workload.pidfd, .events = POLLIN };
	for (size_t i = 0; i < s->target_pids.nr; i++)
		fds[nr++] = (struct pollfd){ .fd = s->pidfds[i], .events = POLLIN };
	for (size_t i = 0; i < s->nr_rings; i++)
		fds[nr++] = (struct pollfd){ .fd = s->rings[i].fd, .events = POLLIN };

	deadline = min(deadline, now + tick_of(s));
	if (s->needs_snapshot)
		deadline = min(deadline, s->next_snapshot);
	if (s->sharers.nr)
		deadline = min(deadline, s->next_recheck);
	if (s->flight)
		deadline = min(deadline, s->flight->switch_at);
	if (poll(fds, nr, deadline > now ? (deadline - now - 1) / NSEC_PER_MSEC + 1 : 0) < 0 &&
	    errno != EINTR)
		return session_fail(s, -errno, "cannot wait for the rings: %m");

	if (fds[0].revents)
		eventfd_read(s->request_fd, &requests);
	for (size_t i = 1; i < s->target_pids.nr + 2; i++)
		s->maybe_exited |= fds[i].revents;
	s->woken_by_ring = false;
	for (size_t i = s->target_pids.nr + 2; i < nr; i++)
		s->woken_by_ring |= fds[i].revents & POLLIN;
	return 0;
}

/* Check for the changes that poll() does not report: CPUs, modules and a cgroup's members. */
static int inspect(struct mmap3_session *s)
{
	__u64 since = s->last_inspection;
	int err;

	s->last_inspection = session_now();
	s->maybe_exited = true;
	err = mmap3_cpus_follow(s, since);
	if (!err)
		err = mmap3_modules_describe(s, s->last_inspection);
	if (!err && s->target == TARGET_CGROUP)
		err = mmap3_snapshot_new_members(s);
	return err;
}

static bool is_over(struct mmap3_session *s)
{
	if (s->maybe_exited) {
		s->maybe_exited = false;
		mmap3_targets_prune(s);
		mmap3_workload_exited(s);
	}
	return session_stops(s) || (s->opts.command && !s->workload.pid) ||
	       (s->target == TARGET_PROCESSES && !s->target_pids.nr);
}

/* Flush the writer, and let the keeper read all that is in the file. */
static int publish(struct mmap3_session *s)
{
	int err = mmap3_output_result(s, mmap3_writer_flush(s->writer));

	if (!err)
		mmap3_keeper_notify(s->keeper, mmap3_writer_size(s->writer));
	return err;
}

static bool take_switch_request(struct mmap3_session *s)
{
	if (!__atomic_exchange_n(&s->switch_requested, false, __ATOMIC_RELAXED))
		return false;
	if (session_has(s, MMAP3_SESSION_SWITCH_ON_REQUEST))
		return true;
	if (!s->warned_no_switch)
		session_warn(s, "ignoring a request to switch files: that takes --switch-output=signal");
	s->warned_no_switch = true;
	return false;
}

/* The old file is to have all that is known of its time. */
static int switch_files(struct mmap3_session *s)
{
	int err = inspect(s);

	if (!err)
		err = mmap3_note_multiplexing(s);
	if (err)
		return err;
	return mmap3_flight_switch(s);
}

static int record_until(struct mmap3_session *s, __u64 deadline)
{
	int err = 0;

	while (!err && !is_over(s) && session_now() < deadline) {
		err = wait_for_work(s, deadline);
		if (!err)
			err = mmap3_rings_drain(s);
		if (!err && s->last_drain >= s->last_inspection + TICK)
			err = inspect(s);
		if (!err && s->needs_snapshot && session_now() >= s->next_snapshot)
			err = mmap3_snapshot_all(s);
		if (!err)
			err = mmap3_snapshot_sharers(s);
		if (!err && (take_switch_request(s) || mmap3_flight_switch_is_due(s)))
			err = switch_files(s);
		if (!err)
			err = publish(s);
	}
	return err;
}

static int note_cmdline(struct mmap3_session *s)
{
	char *text = NULL;
	FILE *stream;
	size_t size;
	int err;

	if (!s->opts.cmdline)
		return 0;
	stream = open_memstream(&text, &size);
	if (!stream)
		return -ENOMEM;
	for (char *const *arg = s->opts.cmdline; *arg; arg++)
		fprintf(stream, "%s%s", *arg, arg[1] ? " " : "");
	err = fclose(stream) ? -ENOMEM : mmap3_writer_set_info(s->writer, "cmdline", text);
	free(text);
	return err;
}

/* Only now can it be seen that a process is younger than the perf map file with its pid. */
static int note_stale_perf_maps(struct mmap3_session *s)
{
	struct pid_set pids __free_pids = {};
	char list[32768];
	size_t len = 0;

	if (s->target != TARGET_COMMAND && mmap3_list_stale_perf_maps(&s->reach, &pids))
		return -ENOMEM;
	for (size_t i = 0; i < pids.nr && len + sizeof(" 2147483647") < sizeof(list); i++)
		len += sprintf(list + len, "%s%d", i ? " " : "", pids.pids[i]);
	return len ? mmap3_writer_set_info(s->writer, "stale_perf_maps", list) : 0;
}

static int begin_file(struct mmap3_session *s)
{
	int err = mmap3_events_describe(s);

	if (err)
		return err;
	err = note_cmdline(s);
	if (!err)
		err = note_stale_perf_maps(s);
	if (!err)
		err = mmap3_writer_begin(s->writer);
	if (err || !s->flight)
		return mmap3_output_result(s, err);

	/* A flight recorder's keeper cannot read the first records from the file later. */
	mmap3_session_start_keeper(s, NULL, 0);
	return mmap3_flight_begin(s);
}

static int start_sampling(struct mmap3_session *s)
{
	int err = mmap3_flight_note_start(s);

	/* Without a tracker, a command's counters are enabled by its exec. */
	if (err || (s->no_tracker && s->target == TARGET_COMMAND))
		return err;
	return mmap3_counters_start_sampling(s, 0);
}

/*
 * Without a tracker, the samples and the side-band records start together, so samples
 * arrive before the exact snapshot. An extra snapshot beforehand gives those samples
 * mappings, and the gap that is noted after it marks them as doubtful.
 */
static int start_without_tracker(struct mmap3_session *s)
{
	int err = mmap3_snapshot_all(s);
	__u64 since = session_now();

	if (err)
		return err;
	err = start_sampling(s);
	if (err)
		return err;
	return mmap3_rings_note_gap(s, since, 0);
}

/* Tracking starts before the snapshot, so that no change falls between the two. */
static int start_tracking(struct mmap3_session *s)
{
	int err;

	s->last_drain = session_now();
	s->last_inspection = s->last_drain;
	/* A command's counters are enabled by its exec, and there is nothing to describe. */
	if (s->target == TARGET_COMMAND)
		return 0;

	err = s->no_tracker ? start_without_tracker(s) : mmap3_counters_start_tracking(s, 0);
	if (err)
		return err;
	return mmap3_snapshot_all(s);
}

static int start(struct mmap3_session *s)
{
	const char *path = NULL;
	__u64 data_offset;
	int err;

	err = begin_file(s);
	if (err)
		return err;
	data_offset = mmap3_writer_size(s->writer);

	err = mmap3_describe_kernel(s);
	if (!err)
		err = mmap3_bpf_describe(s);
	if (!err)
		err = start_tracking(s);
	if (!err && !s->opts.delay_ms && (!s->no_tracker || s->target == TARGET_COMMAND))
		err = start_sampling(s);
	if (!err && s->opts.command)
		err = mmap3_workload_exec(s);
	if (!err)
		err = mmap3_output_commit(s, &path);
	if (err)
		return err;

	if (!s->flight)
		mmap3_session_start_keeper(s, path, data_offset);
	err = publish(s);
	if (err || !s->opts.delay_ms)
		return err;

	err = record_until(s, session_now() + s->opts.delay_ms * NSEC_PER_MSEC);
	if (err)
		return err;
	return start_sampling(s);
}

int mmap3_session_start(struct mmap3_session *s)
{
	int err;

	if (s->state != SESSION_OPEN)
		return session_fail(s, -EALREADY, "the session has been started before");
	err = start(s);
	s->state = err ? SESSION_OVER : SESSION_STARTED;
	return err;
}

static void check_all_rings_for_loss(struct mmap3_session *s)
{
	for (size_t i = 0; i < s->nr_rings; i++)
		s->rings[i].loss_checks = 1;
}

/*
 * Stop sampling before the last drain, so that the file has the mappings of every sample.
 * Without a tracker that would stop the side-band records too, and so gain nothing.
 */
static int record_the_rest(struct mmap3_session *s)
{
	int err = s->no_tracker ? 0 : mmap3_counters_stop_sampling(s, 0);

	s->state = SESSION_OVER;
	check_all_rings_for_loss(s);
	if (!err)
		err = mmap3_rings_drain(s);
	if (!err)
		err = mmap3_cpus_follow(s, s->last_inspection);
	if (!err && s->needs_snapshot) {
		err = mmap3_snapshot_all(s);
		if (!err)
			err = mmap3_rings_drain(s);
	}
	if (!err)
		err = mmap3_note_multiplexing(s);
	if (err)
		return err;
	return publish(s);
}

int mmap3_session_run(struct mmap3_session *s)
{
	int err, finish_err;

	if (s->state != SESSION_STARTED)
		return session_fail(s, -EINVAL, "the session is not running");
	err = record_until(s, ~0ULL);
	if (!err)
		err = record_the_rest(s);
	s->state = SESSION_OVER;
	if (err) {
		check_all_rings_for_loss(s);
		s->stats.lost += mmap3_counters_lost(s);
	}

	mmap3_counters_close(s, 0, NULL, NULL);
	finish_err = s->flight ? mmap3_flight_finish(s) : mmap3_output_finish(s);
	/* The command's files are easiest to reach while it lives. */
	mmap3_session_finish_keeper(s);
	mmap3_workload_end(s);
	if (err)
		return err;
	return finish_err ? finish_err : s->file_error;
}

/* It may be called in a signal handler. */
static void wake(struct mmap3_session *s)
{
	int saved_errno = errno;

	eventfd_write(s->request_fd, 1);
	errno = saved_errno;
}

void mmap3_session_stop(struct mmap3_session *s)
{
	__atomic_add_fetch(&s->stops, 1, __ATOMIC_RELAXED);
	wake(s);
}

void mmap3_session_switch(struct mmap3_session *s)
{
	__atomic_store_n(&s->switch_requested, true, __ATOMIC_RELAXED);
	wake(s);
}
