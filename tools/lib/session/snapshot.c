// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Describing what exists already: at the start, and again after records were lost. */
#include "internal.h"

#define BUFFER_SIZE		(256 * 1024)
/* What the kernel needs at least, and room for dozens of threads. */
#define SMALL_BUFFER_SIZE	8192
/* Repairs take at most a tenth of the time, or they would cause the next loss. */
#define REPAIR_REST_FACTOR	9
/* About as long as a child of vfork() takes to exec. */
#define FIRST_RECHECK		NSEC_PER_MSEC
#define SLOWEST_RECHECK		NSEC_PER_SEC

/* Fills s->snapshot_buf once. No logging. */
static int next_batch(struct mmap3_session *s, struct perf_event_snapshot *request)
{
	if (!s->snapshot_buf)
		s->snapshot_buf = malloc(BUFFER_SIZE);
	if (!s->snapshot_buf)
		return -ENOMEM;
	request->size = sizeof(*request);
	request->buf = (uintptr_t)s->snapshot_buf;
	return mmap3_snapshot_call(s, request);
}

int mmap3_snapshot_threads(struct mmap3_session *s, pid_t pid, struct pid_set *tids)
{
	struct perf_event_snapshot request = { .pid = pid, .buf_size = SMALL_BUFFER_SIZE };
	int err = next_batch(s, &request);

	for (size_t at = 0; !err && at < request.bytes; ) {
		const struct {
			struct perf_event_header header;
			__u32 pid, ppid, tid;
		} *record = (void *)(s->snapshot_buf + at);

		if (record->header.type == PERF_RECORD_FORK)
			err = mmap3_pids_add(tids, record->tid);
		at += record->header.size;
	}
	return err;
}

static bool reads_files(const struct mmap3_session *s)
{
	if (session_has(s, MMAP3_SESSION_NO_READ_FILES))
		return false;
	return session_has(s, MMAP3_SESSION_READ_FILES) || session_per_task(s);
}

/* Sort out the result of describing @pid: a process may exit, or refuse. */
static int outcome(struct mmap3_session *s, pid_t pid, int err, __u32 *out_flags)
{
	if (err == -EACCES || err == -EPERM)
		*out_flags |= PERF_SNAPSHOT_OUT_SKIPPED;
	if (!err || mmap3_out_of_reach(err))
		return 0;
	if (pid < 0)
		return session_fail(s, err, "cannot describe the processes: %s", strerror(-err));
	return session_fail(s, err, "cannot describe process %d: %s", pid, strerror(-err));
}

/* Once sampling has started, what was recorded is worth finishing the file for. */
static int abandon(struct mmap3_session *s)
{
	if (s->state == SESSION_OPEN)
		return session_gave_up(s);
	s->abandoned = true;
	return 0;
}

static int from_kernel(struct mmap3_session *s, pid_t pid, __u32 *out_flags)
{
	struct perf_event_snapshot request = {
		.flags = reads_files(s) ? PERF_SNAPSHOT_READ_FILES : 0,
		.pid = pid,
		.buf_size = BUFFER_SIZE,
	};

	for (;;) {
		int err = next_batch(s, &request);
		struct iovec iov = { s->snapshot_buf, request.bytes };

		if (err == -EINTR)
			return abandon(s);
		if (err)
			return outcome(s, pid, err, out_flags);
		if (s->can.exact_fork && mmap3_sharers_find(s, &iov, 1))
			return session_no_memory(s);
		*out_flags |= request.out_flags;
		err = mmap3_output_append(s, &iov, 1) ?: mmap3_rings_drain(s);
		if (err || (request.out_flags & PERF_SNAPSHOT_OUT_DONE))
			return err;
	}
}

static int from_proc(struct mmap3_session *s, pid_t pid, void **files, __u32 *out_flags)
{
	struct pid_set pids __free_pids = {};
	int err = pid < 0 ? mmap3_pids_list(&pids, "/proc") : mmap3_pids_add(&pids, pid);

	if (err)
		return session_fail(s, err, "cannot list /proc: %s", strerror(-err));
	for (size_t i = 0; i < pids.nr; i++) {
		int result = mmap3_snapshot_proc(s, pids.pids[i], files);

		/* The writer's errors stick, which tells them from the process's. */
		err = mmap3_output_result(s, mmap3_writer_write(s->writer, "", 0)) ?:
		      outcome(s, pids.pids[i], result, out_flags) ?: mmap3_rings_drain(s);
		if (err)
			return err;
		if (pid > 0 && result)
			return 0;
	}
	*out_flags |= PERF_SNAPSHOT_OUT_DONE;
	return 0;
}

static int describe(struct mmap3_session *s, pid_t pid, void **files)
{
	__u32 out_flags = 0;
	int err;

	if (s->abandoned)
		return 0;
	err = mmap3_writer_snapshot_begin(s->writer, session_now(), pid);
	if (err)
		return mmap3_output_result(s, err);
	s->in_snapshot = true;
	if (s->can.snapshot)
		err = from_kernel(s, pid, &out_flags);
	else
		err = from_proc(s, pid, files, &out_flags);
	s->in_snapshot = false;
	/* Without its last note, readers go on doubting the process that is half described. */
	if (err || s->abandoned)
		return err;

	if ((out_flags & PERF_SNAPSHOT_OUT_SKIPPED) && !s->warned_hidden) {
		s->warned_hidden = true;
		session_warn(s, "may not read the mappings of some processes: %s",
			     "their samples stay unresolved without CAP_SYS_PTRACE");
	}
	err = mmap3_writer_snapshot_end(s->writer, session_now(), pid, out_flags);
	return mmap3_output_result(s, err);
}

/* Describe those of @pids that are not @known. */
static int describe_each(struct mmap3_session *s, const struct pid_set *pids,
			 const struct pid_set *known)
{
	void *files = NULL;
	int err = 0;

	for (size_t i = 0; i < pids->nr && !err; i++)
		if (!known || !mmap3_pids_has(known, pids->pids[i]))
			err = describe(s, pids->pids[i], &files);
	mmap3_snapshot_proc_forget(files);
	return err;
}

int mmap3_snapshot_newcomers(struct mmap3_session *s)
{
	struct pid_set known __free_pids = s->members;
	int err;

	s->members = (struct pid_set){};
	err = mmap3_cgroup_list(s->cgroup_path, &s->members);
	if (err)
		return session_fail(s, err, "cannot list %s: %s", s->cgroup_path, strerror(-err));
	return describe_each(s, &s->members, &known);
}

int mmap3_snapshot_sharers(struct mmap3_session *s)
{
	struct pid_set pids __free_pids = {};
	__u64 start = session_now(), end;
	int err;

	if (!s->sharers.nr || start < s->next_recheck)
		return 0;
	pids = s->sharers;
	s->sharers = (struct pid_set){};
	err = describe_each(s, &pids, NULL);
	end = session_now();

	/* Those that still share are back in the set, and may go on sharing for good. */
	if (s->sharers.nr)
		s->recheck_delay = min(2 * s->recheck_delay + FIRST_RECHECK, SLOWEST_RECHECK);
	else
		s->recheck_delay = 0;
	s->next_recheck = end + max(s->recheck_delay, REPAIR_REST_FACTOR * (end - start));
	return err;
}

/* The processes that were attached to, and those that have inherited from them. */
static int list_family(const struct mmap3_session *s, struct pid_set *all)
{
	bool descend = s->has_proc && !session_has(s, MMAP3_SESSION_NO_CHILDREN);
	struct pid_set pending __free_pids = {};
	struct family family = {};
	int err = 0;

	for (size_t i = 0; i < s->members.nr && !err; i++)
		err = mmap3_pids_add(&pending, s->members.pids[i]);
	while (pending.nr && !err) {
		pid_t pid = pending.pids[--pending.nr];

		if (mmap3_pids_has(all, pid) ||
		    (pid == getpid() && !mmap3_pids_has(&s->members, pid)))
			continue;
		err = mmap3_pids_add(all, pid);
		if (!err && descend)
			err = mmap3_family_children(&family, pid, false, &pending);
	}
	mmap3_family_free(&family);
	return err;
}

static int describe_target(struct mmap3_session *s)
{
	struct pid_set pids __free_pids = {};
	int err;

	if (s->target == TARGET_CGROUP) {
		s->members.nr = 0;
		return mmap3_snapshot_newcomers(s);
	}
	err = s->target == TARGET_SYSTEM ? mmap3_pids_add(&pids, -1) : list_family(s, &pids);
	if (err)
		return session_fail(s, err, "cannot list the processes: %s", strerror(-err));
	return describe_each(s, &pids, NULL);
}

int mmap3_snapshot_all(struct mmap3_session *s)
{
	__u64 start = session_now(), end;
	int err;

	s->needs_repair = false;
	if (!s->can.snapshot && !s->has_proc)
		return 0;
	err = describe_target(s);
	end = session_now();
	/* The first repair after the initial snapshot is due at once. */
	if (s->state == SESSION_STARTED)
		s->next_repair = end + REPAIR_REST_FACTOR * (end - start);
	s->stats.snapshots++;
	session_info(s, "snapshot took %.1f ms", (double)(end - start) / NSEC_PER_MSEC);
	return err;
}
