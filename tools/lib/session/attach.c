// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Attaching to running processes, and to the children that they already have.
 *
 * A child that is forked during the attach to its parent may have inherited all, some
 * or none of the events, and nothing tells which. Closing the parent's events removes
 * the child's too, so the attach to that parent is then repeated.
 */
#include <signal.h>

#include "internal.h"
#include "system/process.h"

#define MAX_PROCESS_ATTEMPTS	8
#define MAX_THREAD_ATTEMPTS	1000

static pid_t process_of(const struct mmap3_session *s, pid_t tid)
{
	pid_t pid = s->has_proc ? mmap3_proc_tgid(tid) : 0;

	return pid > 0 ? pid : tid;
}

int mmap3_targets_find(struct mmap3_session *s)
{
	for (size_t i = 0; i < s->opts.nr_pids; i++) {
		pid_t pid = s->opts.pids[i];

		if (pid <= 0)
			return session_fail(s, -EINVAL, "%d is not a process ID", pid);
		if (mmap3_pids_add(&s->target_pids, process_of(s, pid)))
			return session_no_memory(s);
	}

	s->pidfds = calloc(s->target_pids.nr, sizeof(*s->pidfds));
	if (!s->pidfds)
		return session_no_memory(s);
	for (size_t i = 0; i < s->target_pids.nr; i++)
		s->pidfds[i] = mmap3_pidfd_open(s->target_pids.pids[i]);
	return 0;
}

static bool has_exited(pid_t pid, int pidfd)
{
	struct pollfd pollfd = { .fd = pidfd, .events = POLLIN };

	if (pidfd < 0)
		return kill(pid, 0) && errno == ESRCH;
	return poll(&pollfd, 1, 0) > 0;
}

void mmap3_targets_prune(struct mmap3_session *s)
{
	size_t kept = 0;

	for (size_t i = 0; i < s->target_pids.nr; i++) {
		if (has_exited(s->target_pids.pids[i], s->pidfds[i])) {
			session_info(s, "process %d has exited", s->target_pids.pids[i]);
			close_fd(&s->pidfds[i]);
			continue;
		}
		s->target_pids.pids[kept] = s->target_pids.pids[i];
		s->pidfds[kept++] = s->pidfds[i];
	}
	s->target_pids.nr = kept;
}

/* A target can make the kernel wait. Any signal ends that, and a retry goes on from there. */
static int attach_threads(const struct mmap3_session *s, int fd)
{
	while (!session_interrupted(s)) {
		if (!ioctl(fd, PERF_EVENT_IOC_ATTACH_PROCESS, 0))
			return 0;
		if (errno != EINTR)
			return -errno;
	}
	return -EINTR;
}

static int attach_through(struct mmap3_session *s, const struct counter *planned, pid_t tid)
{
	int err = mmap3_counter_open(s, planned, tid);

	if (err)
		return err;
	err = attach_threads(s, s->counters[s->nr_counters - 1].fd);
	if (err)
		mmap3_counters_close(s, s->nr_counters - 1, NULL, NULL);
	return err;
}

/* The counter can be opened on any live thread. @tids holds the candidates that are left. */
static int attach_counter(struct mmap3_session *s, const struct counter *planned, pid_t pid,
			  struct pid_set *tids)
{
	for (int attempt = 0; attempt < MAX_THREAD_ATTEMPTS; attempt++) {
		int err;

		for (; tids->nr; tids->nr--) {
			err = attach_through(s, planned, tids->pids[tids->nr - 1]);
			if (err != -ESRCH)
				return err;
		}

		if (s->can.snapshot)
			err = mmap3_snapshot_threads(s, pid, tids);
		else
			err = mmap3_proc_list_threads(pid, tids);
		if (err)
			return err == -ENOENT ? -ESRCH : err;
		/* Only the leader is left, so it is a zombie or another thread has just exec'd. */
		if (!tids->nr || (tids->nr == 1 && tids->pids[0] == pid && attempt > 1))
			break;
	}
	return -ESRCH;
}

static int attach_with_ioctl(struct mmap3_session *s, pid_t pid)
{
	struct pid_set tids __free_pids = {};
	int err = mmap3_pids_add(&tids, pid);

	for (size_t i = 0; i < s->nr_planned && !err; i++)
		err = attach_counter(s, &s->plan[i], pid, &tids);
	return err;
}

static int attach_alone(struct mmap3_session *s, pid_t pid)
{
	size_t first = s->nr_counters;
	int err = s->can.attach ? attach_with_ioctl(s, pid) : mmap3_attach_threads(s, pid);

	if (err)
		mmap3_counters_close(s, first, NULL, NULL);
	return err;
}

/* Leaves in @children those that cannot have inherited the events. No logging of errors. */
static int attach_parent(struct mmap3_session *s, pid_t pid, struct process_tree *tree,
			 struct pid_set *children)
{
	int err = mmap3_proc_list_children(tree, pid, false, children);
	size_t first = s->nr_counters;

	for (int attempt = 1; !err; attempt++) {
		struct pid_set after __free_pids = {};

		err = attach_alone(s, pid);
		if (!err)
			err = mmap3_proc_list_children(tree, pid, true, &after);
		if (err || mmap3_pids_within(&after, children))
			break;
		if (attempt == MAX_PROCESS_ATTEMPTS || session_stops(s)) {
			session_warn(s, "process %d forks all the time: %s", pid,
				     "a child born during the attach may be missed");
			break;
		}
		mmap3_counters_close(s, first, NULL, NULL);
		children->nr = 0;
		err = mmap3_proc_list_children(tree, pid, true, children);
	}
	return err;
}

/* Attach to @pid, and add to @pending the children that need the same. */
static int attach_member(struct mmap3_session *s, pid_t pid, struct process_tree *tree,
			 struct pid_set *pending)
{
	struct pid_set children __free_pids = {};
	int err = mmap3_budget_reserve(s, pid);

	if (err)
		return err;
	if (s->has_proc && !session_has(s, MMAP3_SESSION_NO_CHILDREN))
		err = attach_parent(s, pid, tree, &children);
	else
		err = attach_alone(s, pid);

	if (!err)
		err = mmap3_pids_add(&s->members, pid);
	if (err && (mmap3_pids_has(&s->target_pids, pid) || !task_out_of_reach(err)))
		return mmap3_counter_failed(s, err, pid);
	if (err == -EACCES || err == -EPERM)
		session_warn(s, "leaving out child process %d: permission denied", pid);

	for (size_t i = 0; i < children.nr; i++)
		if (children.pids[i] != getpid() && mmap3_pids_add(pending, children.pids[i]))
			return session_no_memory(s);
	return 0;
}

int mmap3_attach_targets(struct mmap3_session *s)
{
	struct pid_set pending __free_pids = {};
	struct process_tree tree = {};
	int err = 0;

	for (size_t i = 0; i < s->target_pids.nr; i++)
		if (mmap3_pids_add(&pending, s->target_pids.pids[i]))
			return session_no_memory(s);

	while (pending.nr && !err) {
		pid_t pid = pending.pids[--pending.nr];

		if (!mmap3_pids_has(&s->members, pid))
			err = attach_member(s, pid, &tree, &pending);
	}
	mmap3_process_tree_free(&tree);
	return err;
}
