// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Applying FORK, COMM, EXIT and SAMPLE records to processes and threads. */
#include "machine.h"

/* The idle task has no COMM record. perf calls it so too. */
#define IDLE_NAME	"swapper"

int mmap3_machine_sample(struct machine *m, struct mmap3_record *rec)
{
	struct thread *t = m->last_sampled;
	struct process *p;

	/* A task that has been reaped is sampled as -1. */
	if (unlikely(rec->pid == MMAP3_UNKNOWN || rec->tid == MMAP3_UNKNOWN))
		return 0;
	if (!t || t->tid != rec->tid)
		t = find_thread(m, rec->tid);
	if (unlikely(!t || t->pid != rec->pid)) {
		t = mmap3_thread_get(m, rec->pid, rec->tid);
		if (!t)
			return -ENOMEM;
	}
	m->last_sampled = t;
	p = t->process ?: find_process(m, rec->pid);
	rec->comm = t->comm;
	if (unlikely(rec->tid == PID_OUTSIDE) && !m->nested && cpu_mode(rec->misc) == PERF_RECORD_MISC_KERNEL)
		rec->comm = IDLE_NAME;
	if (likely(p)) {
		rec->started = p->started;
		p->sampled = m->time;
	}
	if (cpu_mode(rec->misc) == PERF_RECORD_MISC_USER)
		note_activity(m, t);
	rec->doubtful = is_doubtful_now(m, rec->pid, p);
	if (unlikely(p && (p->listing || p->now.raced_until)))
		rec->doubtful |= mmap3_fork_doubts_sample(p, rec);
	return 0;
}

/* A space that is known to be empty. If records have no time, use 1: 0 means never complete. */
static struct space empty_space(const struct machine *m)
{
	return (struct space){ .complete_at = m->time ?: 1 };
}

int mmap3_machine_comm(struct machine *m, struct mmap3_record *rec)
{
	struct thread *t;

	rec->comm = mmap3_string_intern(&m->names, rec->comm);
	if (!rec->comm)
		return -ENOMEM;
	if (rec->pid == PID_OUTSIDE)
		return 0;

	/* Whichever thread called exec is the main thread by now, and the only one. */
	if (rec->misc & PERF_RECORD_MISC_COMM_EXEC) {
		struct process *p = mmap3_process_get(m, rec->pid);

		if (!p || mmap3_process_reset(m, p, empty_space(m)))
			return -ENOMEM;
		mmap3_process_unshare(p);
		p->started = rec->time;
	}
	t = mmap3_thread_get(m, rec->pid, rec->tid);
	if (!t)
		return -ENOMEM;
	t->comm = rec->comm;
	if (rec->pid == rec->tid)
		t->process->comm = rec->comm;
	return 0;
}

/*
 * A snapshot's FORK: the process exists already, and the records that follow describe it anew.
 * It is sampled meanwhile, so it keeps its mappings if a note will tell when they are all listed.
 */
static int begin_description(struct machine *m, struct process *p, __u64 time, bool shared)
{
	bool knows_sharers = p->sharer != p && p->now.complete_at && !is_doubtful_now(m, p->pid, p);
	struct space space = empty_space(m);
	int err = mmap3_end_description(m);

	if (err)
		return err;
	if (m->snapshot_since)
		space.maps = tree_get(p->now.maps);
	m->snapshot_pid = p->pid;
	if (is_doubtful_now(m, p->pid, p))
		p->started = 0;
	if (!shared)
		mmap3_process_unshare(p);
	err = mmap3_process_reset(m, p, space);
	p->described = time;
	p->shares = shared;
	if (err || !shared || knows_sharers)
		return err;
	return mmap3_sharing_doubt(m, p);
}

/*
 * The kernel copies the parent's mappings some time before it writes FORK, and the
 * parent's other threads may change them in between. With exact_fork the kernel
 * then lists the child's mappings. Without it, those changes are doubtful in the child.
 */
static struct space copy_of(const struct machine *m, const struct process *parent,
			    const struct perf_event_attr *attr, __u64 fork_began)
{
	struct space copy = parent->now;

	tree_get(copy.maps);
	if (is_doubtful_now(m, parent->pid, parent))
		copy.complete_at = 0;
	if (parent->changed <= fork_began || perf_attr_test_bit(attr, PERF_ATTR_BIT_EXACT_FORK))
		return copy;
	if (!copy.raced_until || fork_began < copy.raced_since)
		copy.raced_since = fork_began;
	copy.raced_until = m->time;
	return copy;
}

/*
 * With mmap_on_fork but no exact_fork, FORK does not say whether the child shares the
 * parent's memory. It is taken to share until the kernel lists mappings of its own.
 */
static bool shares_until_listed(const struct perf_event_attr *attr)
{
	return perf_attr_test_bit(attr, PERF_ATTR_BIT_MMAP_ON_FORK) &&
	       !perf_attr_test_bit(attr, PERF_ATTR_BIT_EXACT_FORK) && !attr->inherit_thread;
}

static int note_jit_fork(struct machine *m, const struct process *child, const struct process *parent)
{
	struct jit_fork fork = { m->time, child->pid, parent->pid, parent->made_jit_code };

	if (!parent->now.has_jit_code)
		return 0;
	if (!table_add(&m->jit_forks, child->pid, &fork))
		return -ENOMEM;
	return mmap3_pid_uses_add(&m->pid_uses, child->pid, child->born);
}

static int fork_process(struct machine *m, const struct mmap3_record *rec, __u64 began)
{
	bool shared = rec->misc & PERF_RECORD_MISC_FORK_SHARED_VM;
	struct process *parent, *p = mmap3_process_get(m, rec->pid);
	const struct perf_event_attr *attr = rec->event->attr;
	struct space inherited = {};
	int err;

	if (!p)
		return -ENOMEM;
	p->ppid = rec->task.ppid;
	if (rec->misc & MISC_FORK_EXEC)
		return begin_description(m, p, rec->time, shared);

	p->born = m->time;
	mmap3_pid_uses_fork(&m->pid_uses, p->pid, p->born);
	parent = find_process(m, rec->task.ppid);
	if (parent && (parent->exited || parent->pid == PID_OUTSIDE))
		parent = NULL;
	mmap3_process_unshare(p);
	if (parent)
		inherited = copy_of(m, parent, attr, began);
	err = mmap3_process_reset(m, p, inherited);
	if (!err && parent)
		err = note_jit_fork(m, p, parent);
	if (err)
		return err;
	p->started = rec->time;
	p->fork_began = began;
	p->changed = 0;
	p->forked = !shared;
	p->shares = shared;

	if (parent && (shared || shares_until_listed(attr)))
		return mmap3_sharing_join(m, p, parent, !attr->inherit_thread);
	return shared ? mmap3_sharing_doubt(m, p) : 0;
}

/* A FORK with MISC_FORK_EXEC comes from a snapshot, and describes a thread that exists already. */
int mmap3_machine_fork(struct machine *m, const struct mmap3_record *rec)
{
	struct thread *t, *creator = find_thread(m, rec->task.ptid);
	const char *comm = creator ? creator->comm : NULL;
	__u64 began = creator ? creator->last_active : 0;
	bool is_new = !(rec->misc & MISC_FORK_EXEC);

	if (rec->pid == PID_OUTSIDE)
		return 0;
	if (is_new && creator)
		note_activity(m, creator);
	if (rec->pid == rec->tid && rec->pid != rec->task.ppid) {
		int err = fork_process(m, rec, began);

		if (err)
			return err;
	}
	t = mmap3_thread_get(m, rec->pid, rec->tid);
	if (!t)
		return -ENOMEM;
	if (!is_new)
		return 0;
	t->comm = comm;
	t->last_active = m->time;
	if (rec->pid == rec->tid)
		t->process->comm = comm;
	return 0;
}

int mmap3_machine_exit(struct machine *m, const struct mmap3_record *rec)
{
	struct thread *t = find_thread(m, rec->tid);
	struct process *p = t ? t->process : NULL;

	/* Records without times are not sorted, so the process's samples may still be to come. */
	if (!p || p->pid != rec->pid || !rec->time)
		return 0;
	mmap3_thread_end(m, t);
	return TAILQ_EMPTY(&p->threads) ? mmap3_process_end(m, p) : 0;
}
