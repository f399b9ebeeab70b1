// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Opening and closing a session. */
#include <sys/eventfd.h>

#include "base/sized.h"
#include "flight.h"
#include "system/cgroup.h"
#include "system/process.h"

#define KNOWN_FLAGS		(2 * MMAP3_SESSION_SWITCH_ON_REQUEST - 1)
#define MAX_RING_BYTES		(1ULL << 31)

/* Beyond this many events in the kernel, doubling them for trackers costs too much. */
#define MAX_TRACKERS		2048

/* How long a snapshot from /proc waits for a file. The rings are not drained meanwhile. */
#define FILE_DEADLINE_MS	2000

static bool has_both(const struct mmap3_session *s, __u64 flags)
{
	return (s->opts.flags & flags) == flags;
}

static const char *find_conflict(const struct mmap3_session *s)
{
	const struct mmap3_session_opts *opts = &s->opts;

	if (opts->flags & ~(__u64)KNOWN_FLAGS)
		return "unknown flags";
	if (opts->nr_pids && (opts->cgroup || session_has(s, MMAP3_SESSION_SYSTEM_WIDE)))
		return "processes (-p) cannot be combined with -a or -G";
	if (s->target == TARGET_COMMAND && !opts->command)
		return "nothing to record: give a command, -p PID, -a or -G CGROUP";
	if ((opts->command && !opts->command[0]) || (opts->nr_pids && !opts->pids))
		return "the command or the list of processes is empty";
	if (opts->frequency && opts->period)
		return "give a frequency (-F) or a period (-c), not both";
	if (has_both(s, MMAP3_SESSION_USER_ONLY | MMAP3_SESSION_KERNEL_ONLY))
		return "--all-user and --all-kernel exclude each other";
	if (has_both(s, MMAP3_SESSION_IO_URING | MMAP3_SESSION_NO_IO_URING))
		return "--io-uring and --no-io-uring exclude each other";
	if (opts->stack_dump > MMAP3_MAX_STACK_DUMP || opts->compression > MMAP3_MAX_COMPRESSION)
		return "a stack dump has at most 65528 bytes, and the highest level of compression is 22";
	if (opts->ring_pages && (__u64)opts->ring_pages * getpagesize() < smallest_ring(s))
		return "a ring (-m) must hold four stack dumps at least";
	if ((opts->ring_pages & (opts->ring_pages - 1)) ||
	    opts->ring_pages > MAX_RING_BYTES / getpagesize())
		return "a ring's pages (-m) must be a power of two, and at most 2 GiB";
	if (opts->max_files && !session_switches(s))
		return "--switch-max-files needs --switch-output";
	if (opts->switch_ms > INT64_MAX / NSEC_PER_MSEC)
		return "the time between two switches of files is too long";
	if (is_flight_recorder(s) && mmap3_output_is_special(opts->output))
		return "--switch-output and --overwrite need a regular file (-o), and not a pipe or a device";
	return NULL;
}

static enum target choose_target(const struct mmap3_session *s)
{
	if (s->opts.nr_pids)
		return TARGET_PROCESSES;
	if (s->opts.cgroup)
		return TARGET_CGROUP;
	/* As in perf, naming CPUs means everything that runs on them. */
	if (s->opts.cpus || session_has(s, MMAP3_SESSION_SYSTEM_WIDE))
		return TARGET_SYSTEM;
	return TARGET_COMMAND;
}

/* A tracker lets side-band records start before the samples. A command does not need that. */
static bool should_omit_tracker(const struct mmap3_session *s)
{
	size_t trackers_per_thread = s->can.percpu_output ? 1 : s->nr_rings;
	size_t threads = 0;

	if (s->opts.delay_ms || s->opts.cpus || !mmap3_event_counts_everywhere(s, 0))
		return false;
	for (size_t i = 0; s->has_proc && i < s->target_pids.nr; i++)
		threads += max(mmap3_proc_nr_threads(s->target_pids.pids[i]), 0);
	return s->target == TARGET_COMMAND || threads * trackers_per_thread > MAX_TRACKERS;
}

/* Warn once of each way in which the recording will be less exact than it could be. */
static void state_limits(struct mmap3_session *s)
{
	const char *why = session_has(s, MMAP3_SESSION_FALLBACK) ?
			  "fallback requested" : "this kernel lacks the MMAP3 series";

	if (!s->can.mmap3)
		session_warn(s, "%s: using MMAP2%s. %s%s", why,
			     s->target == TARGET_COMMAND ? "" : " and /proc",
			     "A mapping has a build ID or an inode, not both; unmapping goes unseen",
			     s->target == TARGET_PROCESSES ?
			     "; a thread born during the attach can be missed." : ".");
	if (s->target == TARGET_PROCESSES && !s->has_proc &&
	    !session_has(s, MMAP3_SESSION_NO_CHILDREN))
		session_warn(s, "without /proc, existing child processes are not recorded");
	if (!session_per_task(s) && mmap3_proc_in_nested_namespace())
		session_warn(s, "tasks outside this pid namespace all count as pid 0");
}

static int check_proc(struct mmap3_session *s)
{
	s->has_proc = mmap3_proc_usable();
	if (s->has_proc || s->target == TARGET_COMMAND ||
	    (s->can.snapshot && (s->can.attach || !session_per_task(s))))
		return 0;
	return session_fail(s, -ENOENT, "%s; mount it (unshare --mount-proc)",
			    "without the MMAP3 series, this needs the /proc of its pid namespace");
}

static int attach_command(struct mmap3_session *s)
{
	int err = mmap3_pids_add(&s->members, s->workload.pid);

	if (!err)
		err = mmap3_counters_open_thread(s, s->workload.pid);
	return err ? mmap3_counter_failed(s, err, s->workload.pid) : 0;
}

static int attach_cgroup(struct mmap3_session *s)
{
	int err = mmap3_cgroup_find(s->opts.cgroup, &s->cgroup_path);

	if (err == -ENOMEM)
		return session_no_memory(s);
	if (err)
		return session_fail(s, err, "cgroup %s: no cgroup file system is mounted",
				    s->opts.cgroup);
	s->cgroup_fd = mmap3_cgroup_open(s->cgroup_path);
	if (s->cgroup_fd < 0)
		return session_fail(s, s->cgroup_fd, "cannot open cgroup %s: %s", s->cgroup_path,
				    strerror(-s->cgroup_fd));
	return mmap3_cpus_attach(s);
}

static int attach(struct mmap3_session *s)
{
	int err = s->target == TARGET_PROCESSES ? mmap3_targets_find(s) : 0;

	if (err)
		return err;
	s->no_tracker = should_omit_tracker(s);
	if (session_per_task(s))
		err = mmap3_plan_counters(s);
	if (err)
		return err;

	switch (s->target) {
	case TARGET_COMMAND:
		return attach_command(s);
	case TARGET_PROCESSES:
		return mmap3_attach_targets(s);
	case TARGET_CGROUP:
		return attach_cgroup(s);
	default:
		return mmap3_cpus_attach(s);
	}
}

static int prepare_waiting(struct mmap3_session *s)
{
	s->pollfds = calloc(s->max_rings + s->target_pids.nr + 2, sizeof(*s->pollfds));
	return s->pollfds ? 0 : session_no_memory(s);
}

static int prepare(struct mmap3_session *s)
{
	const char *conflict = find_conflict(s);
	int err;

	if (conflict)
		return session_fail(s, -EINVAL, "%s", conflict);
	s->request_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (s->request_fd < 0)
		return session_fail(s, -errno, "cannot create an eventfd: %m");

	err = mmap3_events_prepare(s);
	if (!err)
		err = mmap3_cpus_find(s);
	if (!err)
		err = mmap3_events_check_cpus(s);
	if (!err)
		err = check_proc(s);
	/* Fork before any limit is raised, and before there are threads or rings. */
	if (!err && s->opts.command)
		err = mmap3_workload_fork(s);
	/* io_uring comes before the rings, which use up the locked memory that it counts. */
	if (!err)
		err = mmap3_output_open(s);
	if (!err)
		err = mmap3_rings_open(s);
	if (!err)
		err = attach(s);
	if (!err && is_flight_recorder(s))
		err = mmap3_flight_open(s);
	if (err)
		return err;
	mmap3_bpf_follow(s);
	err = mmap3_counters_connect(s, 0);
	if (!err)
		err = prepare_waiting(s);
	if (err)
		return err;

	s->stats.lost_known = s->can.lost_count;
	s->stats.mmap3 = s->can.mmap3;
	state_limits(s);
	session_info(s, "%zu rings of %zu KiB, %zu events open", s->nr_rings, s->ring_size / 1024,
		     s->nr_counters);
	return 0;
}

static bool is_interrupted(void *session)
{
	return session_interrupted(session);
}

int mmap3_session_open(const struct mmap3_session_opts *opts, struct mmap3_session **session)
{
	struct mmap3_session *s = calloc(1, sizeof(*s));
	int err;

	*session = NULL;
	if (!s)
		return -ENOMEM;
	s->workload = (struct workload){ .socket = -1, .pidfd = -1 };
	s->stats.command_status = -1;
	s->cgroup_fd = -1;
	s->request_fd = -1;
	s->reach = (struct reach){
		.deadline_ms = FILE_DEADLINE_MS, .announce = session_announce, .hurried = is_interrupted,
		.arg = s,
	};

	err = copy_sized_in(&s->opts, sizeof(s->opts), opts);
	if (!err) {
		s->opts.output = s->opts.output ?: "mmap3.data";
		s->target = choose_target(s);
		err = prepare(s);
	}
	if (err)
		mmap3_session_close(s);
	else
		*session = s;
	return err;
}

int mmap3_session_stats(const struct mmap3_session *s, struct mmap3_session_stats *stats)
{
	return copy_sized_out(stats, &s->stats, sizeof(s->stats));
}

void mmap3_session_close(struct mmap3_session *s)
{
	if (!s)
		return;
	mmap3_counters_close(s, 0, NULL, NULL);
	mmap3_session_finish_keeper(s);
	mmap3_workload_end(s);
	mmap3_flight_close(s);
	mmap3_output_close(s);
	mmap3_rings_close(s);
	mmap3_reach_release(&s->reach);

	for (size_t i = 0; s->pidfds && i < s->target_pids.nr; i++)
		close_fd(&s->pidfds[i]);
	for (size_t i = 0; i < s->nr_events; i++)
		free(s->events[i].name);
	close_fd(&s->cgroup_fd);
	close_fd(&s->request_fd);
	mmap3_pids_free(&s->target_pids);
	mmap3_pids_free(&s->members);
	mmap3_pids_free(&s->sharers);
	free(s->pidfds);
	free(s->modules.items);
	free(s->events);
	free(s->plan);
	free(s->counters);
	free(s->cgroup_path);
	free(s->snapshot_buf);
	free(s->pollfds);
	free(s);
}
