// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The lives of processes and threads: FORK, COMM, EXIT, and being sampled. */
#include <time.h>

#include "machine.h"

#define MAX_DEPARTED 4096

void mmap3_machine_init(struct machine *m, __u32 flags)
{
	struct timespec ts;

	/* The trees stay shallow as long as a file cannot predict their priorities. */
	clock_gettime(CLOCK_MONOTONIC, &ts);
	*m = (struct machine){
		.flags = flags,
		.random = mmap3_hash((uintptr_t)m, &ts.tv_nsec, sizeof(ts.tv_nsec)) | 1,
	};
	TAILQ_INIT(&m->departed);
}

static void free_process(void *process)
{
	struct process *p = process;

	for (size_t i = 0; i < p->nr_past; i++)
		mmap3_tree_put(p->past[i].maps);
	mmap3_tree_put(p->now.maps);
	mmap3_tree_put(p->guess);
	free(p->past);
	free(p);
}

void mmap3_machine_free(struct machine *m)
{
	mmap3_table_free(&m->processes, free_process);
	mmap3_table_free(&m->threads, free);
	mmap3_table_free(&m->names, free);
	mmap3_files_free(&m->files);
	mmap3_tree_put(m->kernel);
	free(m->losses);
}

static void unlink_thread(struct machine *m, struct thread *t)
{
	struct thread_list *list = t->process ? &t->process->threads : &m->departed;

	TAILQ_REMOVE(list, t, link);
	m->nr_departed -= !t->process;
}

static void end_thread(struct machine *m, struct thread *t)
{
	unlink_thread(m, t);
	t->process = NULL;
	TAILQ_INSERT_TAIL(&m->departed, t, link);
	if (++m->nr_departed <= MAX_DEPARTED)
		return;

	t = TAILQ_FIRST(&m->departed);
	unlink_thread(m, t);
	mmap3_table_remove(&m->threads, t->tid);
	free(t);
}

static void end_threads(struct machine *m, struct process *p)
{
	while (!TAILQ_EMPTY(&p->threads))
		end_thread(m, TAILQ_FIRST(&p->threads));
}

/* Make @tid a live thread of @p, whatever it was before. */
static struct thread *adopt_thread(struct machine *m, struct process *p, __u32 tid)
{
	struct thread *t = table_get(&m->threads, tid);

	if (t) {
		unlink_thread(m, t);
	} else {
		t = calloc(1, sizeof(*t));
		if (!t || mmap3_table_add(&m->threads, tid, t)) {
			free(t);
			return NULL;
		}
	}
	if (t->pid != p->pid || !t->comm)
		t->comm = p->comm;
	t->pid = p->pid;
	t->tid = tid;
	t->process = p;
	TAILQ_INSERT_TAIL(&p->threads, t, link);
	return t;
}

int mmap3_process_changed(struct machine *m, struct process *p)
{
	m->recent = NULL;
	p->now.time = m->time;
	if (!(m->flags & MMAP3_READ_HISTORY))
		return 0;

	if (p->nr_past && p->past[p->nr_past - 1].time == m->time)
		mmap3_tree_put(p->past[--p->nr_past].maps);
	if (mmap3_grow(&p->past, &p->max_past, p->nr_past + 1, sizeof(*p->past)))
		return -ENOMEM;
	p->past[p->nr_past] = p->now;
	p->past[p->nr_past++].maps = p->exited ? NULL : tree_get(p->now.maps);
	return 0;
}

/* Leave @p with its main thread alone, and with @space, whose reference it takes. */
static int restart(struct machine *m, struct process *p, struct version space)
{
	mmap3_tree_put(p->now.maps);
	mmap3_tree_put(p->guess);
	p->now = space;
	p->guess = NULL;
	p->moved = NULL;
	p->forked = false;
	p->shares = false;
	p->listing = false;
	p->exited = false;
	end_threads(m, p);
	return adopt_thread(m, p, p->pid) ? mmap3_process_changed(m, p) : -ENOMEM;
}

struct process *mmap3_process_get(struct machine *m, __u32 pid)
{
	struct process *p = table_get(&m->processes, pid);

	if (p && !p->exited)
		return p;
	if (!p) {
		p = calloc(1, sizeof(*p));
		if (!p || mmap3_table_add(&m->processes, pid, p)) {
			free(p);
			return NULL;
		}
		TAILQ_INIT(&p->threads);
		p->sharer = p;
	}
	p->pid = pid;
	p->ppid = 0;
	p->comm = NULL;
	p->started = 0;
	return restart(m, p, (struct version){}) ? NULL : p;
}

int mmap3_process_end(struct machine *m, struct process *p)
{
	end_threads(m, p);
	mmap3_sharing_leave(p);
	p->exited = true;
	p->died_in_doubt = machine_doubts(m, p->pid, p);
	if (m->flags & (MMAP3_READ_HISTORY | MMAP3_READ_KEEP_EXITED))
		return mmap3_process_changed(m, p);

	m->recent = NULL;
	m->last_exit = m->time;
	mmap3_table_remove(&m->processes, p->pid);
	free_process(p);
	return 0;
}

static int by_pid(const void *a, const void *b)
{
	const struct process *p = *(struct process *const *)a, *q = *(struct process *const *)b;

	return (p->pid > q->pid) - (p->pid < q->pid);
}

struct process **mmap3_process_list(const struct machine *m)
{
	struct process **list = calloc(m->processes.count + 1, sizeof(*list));
	size_t n = 0;

	if (!list)
		return NULL;
	for (size_t i = 0; i < m->processes.capacity; i++)
		if (m->processes.slots[i].value)
			list[n++] = m->processes.slots[i].value;
	qsort(list, n, sizeof(*list), by_pid);
	return list;
}

static struct thread *live_thread(struct machine *m, __u32 pid, __u32 tid)
{
	struct process *p = mmap3_process_get(m, pid);

	return p ? adopt_thread(m, p, tid) : NULL;
}

static void note_activity(const struct machine *m, struct thread *t)
{
	t->active = m->time;
	/* The list is complete before the child's first instruction. */
	if (t->process)
		t->process->listing = false;
}

void mmap3_machine_activity(struct machine *m, const struct mmap3_record *rec)
{
	struct thread *t = table_get(&m->threads, rec->tid);

	if (t && t->pid == rec->pid)
		note_activity(m, t);
}

int mmap3_machine_sample(struct machine *m, struct mmap3_record *rec)
{
	struct thread *t = table_get(&m->threads, rec->tid);
	const struct process *p;

	/* A task that has been reaped is sampled as -1. */
	if (unlikely(rec->pid == MMAP3_UNKNOWN || rec->tid == MMAP3_UNKNOWN))
		return 0;
	if (unlikely(!t || t->pid != rec->pid)) {
		t = live_thread(m, rec->pid, rec->tid);
		if (!t)
			return -ENOMEM;
	}
	p = t->process ?: table_get(&m->processes, rec->pid);
	rec->comm = t->comm;
	rec->started = p ? p->started : 0;
	if ((rec->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		note_activity(m, t);
	rec->doubtful = machine_doubts(m, rec->pid, p);
	if (unlikely(p && (p->listing || p->now.raced_until)))
		rec->doubtful |= mmap3_fork_doubts_sample(p, rec);
	return 0;
}

/* An address space that is known to be empty, also by records without a time */
static struct version empty_now(const struct machine *m)
{
	return (struct version){ .complete = m->time ?: 1 };
}

int mmap3_machine_comm(struct machine *m, struct mmap3_record *rec)
{
	struct thread *t;

	rec->comm = mmap3_table_intern(&m->names, rec->comm);
	if (!rec->comm)
		return -ENOMEM;
	if (rec->pid == PID_OUTSIDE)
		return 0;

	/* Whichever thread called exec is the main thread by now, and the only one. */
	if (rec->misc & PERF_RECORD_MISC_COMM_EXEC) {
		struct process *p = mmap3_process_get(m, rec->pid);

		if (!p || restart(m, p, empty_now(m)))
			return -ENOMEM;
		mmap3_sharing_leave(p);
		p->started = rec->time;
	}
	t = live_thread(m, rec->pid, rec->tid);
	if (!t)
		return -ENOMEM;
	t->comm = rec->comm;
	if (rec->pid == rec->tid)
		t->process->comm = rec->comm;
	return 0;
}

/* Not a birth: a description of the process follows, and replaces ours. */
static int describe_process(struct machine *m, struct process *p, bool shared)
{
	bool knows_sharers = p->sharer != p && p->now.complete && !machine_doubts(m, p->pid, p);
	int err;

	m->describing = p->pid;
	if (machine_doubts(m, p->pid, p))
		p->started = 0;
	if (!shared)
		mmap3_sharing_leave(p);
	err = restart(m, p, empty_now(m));
	p->shares = shared;
	if (err || !shared || knows_sharers)
		return err;
	return mmap3_sharing_doubt(m, p);
}

/*
 * The kernel copies the parent's mappings some time before it writes FORK. Only
 * with exact_fork does it make up for what other threads have changed since.
 */
static struct version copy_of(const struct machine *m, const struct process *parent,
			      const struct perf_event_attr *attr, __u64 fork_began)
{
	struct version copy = parent->now;

	tree_get(copy.maps);
	if (machine_doubts(m, parent->pid, parent))
		copy.complete = 0;
	if (parent->changed <= fork_began || perf_attr_test_bit(attr, PERF_ATTR_BIT_EXACT_FORK))
		return copy;
	if (!copy.raced_until || fork_began < copy.raced_since)
		copy.raced_since = fork_began;
	copy.raced_until = m->time;
	return copy;
}

/* With mmap_on_fork alone, a child is known to have its own memory once it lists that. */
static bool shares_until_listed(const struct perf_event_attr *attr)
{
	return perf_attr_test_bit(attr, PERF_ATTR_BIT_MMAP_ON_FORK) &&
	       !perf_attr_test_bit(attr, PERF_ATTR_BIT_EXACT_FORK) && !attr->inherit_thread;
}

static int fork_process(struct machine *m, const struct mmap3_record *rec, __u64 began)
{
	bool shared = rec->misc & PERF_RECORD_MISC_FORK_SHARED_VM;
	struct process *parent, *p = mmap3_process_get(m, rec->pid);
	const struct perf_event_attr *attr = rec->event->attr;
	int err;

	if (!p)
		return -ENOMEM;
	p->ppid = rec->task.ppid;
	if (rec->misc & MISC_FORK_EXEC)
		return describe_process(m, p, shared);

	parent = table_get(&m->processes, rec->task.ppid);
	if (parent && (parent->exited || parent->pid == PID_OUTSIDE))
		parent = NULL;
	mmap3_sharing_leave(p);
	err = restart(m, p, parent ? copy_of(m, parent, attr, began) : (struct version){});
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

int mmap3_machine_fork(struct machine *m, const struct mmap3_record *rec)
{
	struct thread *t, *creator = table_get(&m->threads, rec->task.ptid);
	const char *comm = creator ? creator->comm : NULL;
	__u64 began = creator ? creator->active : 0;
	bool birth = !(rec->misc & MISC_FORK_EXEC);

	if (rec->pid == PID_OUTSIDE)
		return 0;
	if (birth && creator)
		note_activity(m, creator);
	if (rec->pid == rec->tid && rec->pid != rec->task.ppid) {
		int err = fork_process(m, rec, began);

		if (err)
			return err;
	}
	t = live_thread(m, rec->pid, rec->tid);
	if (!t)
		return -ENOMEM;
	if (!birth)
		return 0;
	t->comm = comm;
	t->active = m->time;
	if (rec->pid == rec->tid)
		t->process->comm = comm;
	return 0;
}

int mmap3_machine_exit(struct machine *m, const struct mmap3_record *rec)
{
	struct thread *t = table_get(&m->threads, rec->tid);
	struct process *p = t ? t->process : NULL;

	/* Without a time, the EXIT may have overtaken the process's samples. */
	if (!p || p->pid != rec->pid || !rec->time)
		return 0;
	end_thread(m, t);
	return TAILQ_EMPTY(&p->threads) ? mmap3_process_end(m, p) : 0;
}
