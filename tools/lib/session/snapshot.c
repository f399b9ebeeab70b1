// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Describing what exists already: at the start, and again after records were lost. */
#include "format/decode.h"
#include "internal.h"
#include "snapshot-proc.h"
#include "system/cgroup.h"
#include "system/process.h"

#define BUFFER_SIZE		(256 * 1024)
/* What the kernel needs at least, and room for dozens of threads. */
#define SMALL_BUFFER_SIZE	8192
/* Pause this many times as long as a snapshot took, or snapshots would cause the next loss. */
#define PAUSE_FACTOR		9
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
		const struct perf_event_header *header = (void *)(s->snapshot_buf + at);
		struct mmap3_record rec;

		if (header->type == PERF_RECORD_FORK && mmap3_decode(header, NULL, &rec))
			err = mmap3_pids_add(tids, rec.tid);
		at += header->size;
	}
	return err;
}

static bool reads_files(const struct mmap3_session *s)
{
	if (session_has(s, MMAP3_SESSION_NO_READ_FILES) || s->reading_stalled)
		return false;
	return session_has(s, MMAP3_SESSION_READ_FILES) || session_per_task(s);
}

/* Handle the result of describing @pid. It is no error if it has exited, or may not be read. */
static int outcome(struct mmap3_session *s, pid_t pid, int err, __u32 *out_flags)
{
	if (err == -EACCES || err == -EPERM)
		*out_flags |= PERF_SNAPSHOT_OUT_SKIPPED;
	if (!err || task_out_of_reach(err))
		return 0;
	if (pid < 0)
		return session_fail(s, err, "cannot describe the processes: %s", strerror(-err));
	return session_fail(s, err, "cannot describe process %d: %s", pid, strerror(-err));
}

/* The user has interrupted a snapshot. Once sampling has started, the file is still finished. */
static int abandon(struct mmap3_session *s)
{
	if (s->state == SESSION_OPEN)
		return session_gave_up(s);
	s->snapshot_abandoned = true;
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
		if (err == -ETIMEDOUT && reads_files(s)) {
			session_warn(s, "the file system does not answer: reading no more files for build IDs");
			s->reading_stalled = true;
			return from_kernel(s, pid, out_flags);
		}
		if (err)
			return outcome(s, pid, err, out_flags);
		if (s->can.exact_fork && mmap3_sharers_find(s, &iov, 1))
			return session_no_memory(s);
		*out_flags |= request.out_flags;
		err = mmap3_append_records(s, &iov, 1);
		if (!err)
			err = mmap3_rings_drain(s);
		if (err || (request.out_flags & PERF_SNAPSHOT_OUT_DONE))
			return err;
	}
}

static int from_proc(struct mmap3_session *s, pid_t pid, struct known_inodes *inodes,
		     __u32 *out_flags)
{
	struct pid_set pids __free_pids = {};
	int err = pid < 0 ? mmap3_proc_list_processes(&pids) : mmap3_pids_add(&pids, pid);

	if (err)
		return session_fail(s, err, "cannot list /proc: %s", strerror(-err));
	for (size_t i = 0; i < pids.nr; i++) {
		int result = mmap3_snapshot_proc(s, pids.pids[i], inodes);

		/* The result may be the writer's error, which must not be taken for the process's. */
		err = mmap3_output_result(s, mmap3_writer_error(s->writer));
		if (!err)
			err = outcome(s, pids.pids[i], result, out_flags);
		if (!err)
			err = mmap3_rings_drain(s);
		if (err)
			return err;
		if (pid > 0 && result)
			return 0;
	}
	*out_flags |= PERF_SNAPSHOT_OUT_DONE;
	return 0;
}

/* A @pid of -1 stands for all processes. */
static int describe(struct mmap3_session *s, pid_t pid, struct known_inodes *inodes)
{
	__u32 out_flags = 0;
	int err;

	if (s->snapshot_abandoned)
		return 0;
	err = mmap3_writer_snapshot_begin(s->writer, session_now(), pid);
	if (err)
		return mmap3_output_result(s, err);
	s->in_snapshot = true;
	if (s->can.snapshot)
		err = from_kernel(s, pid, &out_flags);
	else
		err = from_proc(s, pid, inodes, &out_flags);
	s->in_snapshot = false;
	/* Leave out the closing note, so that a half-described process stays doubtful. */
	if (err || s->snapshot_abandoned)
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
	struct known_inodes inodes = { .reach = &s->reach };
	int err = 0;

	for (size_t i = 0; i < pids->nr && !err; i++)
		if (!known || !mmap3_pids_has(known, pids->pids[i]))
			err = describe(s, pids->pids[i], &inodes);
	table_free(&inodes.table);
	return err;
}

int mmap3_snapshot_new_members(struct mmap3_session *s)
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

	/* Those that still share are back in the set. They may do so for good, so back off. */
	if (s->sharers.nr)
		s->recheck_delay = min(2 * s->recheck_delay + FIRST_RECHECK, SLOWEST_RECHECK);
	else
		s->recheck_delay = 0;
	s->next_recheck = end + max(s->recheck_delay, PAUSE_FACTOR * (end - start));
	return err;
}

/* The processes that were attached to, and those that have inherited from them. */
static int list_recorded(const struct mmap3_session *s, struct pid_set *all)
{
	bool descend = s->has_proc && !session_has(s, MMAP3_SESSION_NO_CHILDREN);
	struct pid_set pending __free_pids = {};
	struct process_tree tree = {};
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
			err = mmap3_proc_list_children(&tree, pid, false, &pending);
	}
	mmap3_process_tree_free(&tree);
	return err;
}

static int describe_target(struct mmap3_session *s)
{
	struct pid_set pids __free_pids = {};
	int err;

	if (s->target == TARGET_CGROUP) {
		s->members.nr = 0;
		return mmap3_snapshot_new_members(s);
	}
	err = s->target == TARGET_SYSTEM ? mmap3_pids_add(&pids, -1) : list_recorded(s, &pids);
	if (err)
		return session_fail(s, err, "cannot list the processes: %s", strerror(-err));
	return describe_each(s, &pids, NULL);
}

int mmap3_snapshot_all(struct mmap3_session *s)
{
	__u64 start = session_now(), end;
	int err;

	s->needs_snapshot = false;
	err = s->stats.lost ? mmap3_bpf_describe(s) : 0;
	if (err || (!s->can.snapshot && !s->has_proc))
		return err;
	err = describe_target(s);
	end = session_now();
	/* The initial snapshot is followed by no pause. */
	if (s->state == SESSION_STARTED)
		s->next_snapshot = end + PAUSE_FACTOR * (end - start);
	s->stats.snapshots++;
	session_info(s, "snapshot took %.1f ms", (double)(end - start) / NSEC_PER_MSEC);
	return err;
}
