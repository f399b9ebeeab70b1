// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Creating, finding and ending the machine's processes and threads. */
#include "clock.h"
#include "machine.h"

#define MAX_EXITED_THREADS 4096

void mmap3_machine_init(struct machine *m, __u32 flags)
{
	/* The trees stay shallow as long as a recording cannot predict their priorities. */
	*m = (struct machine){
		.flags = flags,
		.random = hash_add((uintptr_t)m, clock_ns(CLOCK_MONOTONIC)) | 1,
	};
	TAILQ_INIT(&m->exited_threads);
}

static void free_process(struct process *p)
{
	for (size_t i = 0; i < p->nr_past; i++)
		mmap3_tree_put(p->past[i].maps);
	mmap3_tree_put(p->now.maps);
	mmap3_tree_put(p->parent_maps);
	free(p->past);
	free(p);
}

void mmap3_machine_free(struct machine *m)
{
	table_for_each(p, &m->processes)
		free_process(*p);
	table_for_each(t, &m->threads)
		free(*t);
	table_free(&m->processes);
	table_free(&m->threads);
	table_free(&m->jit_forks);
	table_free(&m->jitdumps.uses);
	table_free(&m->pid_uses.uses);
	mmap3_string_set_free(&m->names);
	mmap3_files_free(&m->files);
	mmap3_tree_put(m->kernel);
	free(m->losses);
}

static void unlink_thread(struct machine *m, struct thread *t)
{
	struct thread_list *list = t->process ? &t->process->threads : &m->exited_threads;

	TAILQ_REMOVE(list, t, link);
	m->nr_exited_threads -= !t->process;
}

static __u64 tid_of(struct thread * const *item)
{
	return (*item)->tid;
}

static void forget_thread(struct machine *m, struct thread *t)
{
	struct thread **item = table_find(&m->threads, t->tid, thread_has_tid, t->tid);

	unlink_thread(m, t);
	table_remove(&m->threads, item, tid_of);
	m->last_sampled = NULL;
	free(t);
}

void mmap3_thread_end(struct machine *m, struct thread *t)
{
	unlink_thread(m, t);
	t->process = NULL;
	TAILQ_INSERT_TAIL(&m->exited_threads, t, link);
	if (++m->nr_exited_threads > MAX_EXITED_THREADS)
		forget_thread(m, TAILQ_FIRST(&m->exited_threads));
}

static void end_threads(struct machine *m, struct process *p)
{
	while (!TAILQ_EMPTY(&p->threads))
		mmap3_thread_end(m, TAILQ_FIRST(&p->threads));
}

/* Make @tid a live thread of @p, whatever it was before. */
static struct thread *attach_thread(struct machine *m, struct process *p, __u32 tid)
{
	struct thread *t = find_thread(m, tid);

	if (t) {
		unlink_thread(m, t);
	} else {
		t = calloc(1, sizeof(*t));
		if (!t || !table_add(&m->threads, tid, &t)) {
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

	/* Of several changes at one time, only the last is kept. */
	if (p->nr_past && p->past[p->nr_past - 1].time == m->time)
		mmap3_tree_put(p->past[--p->nr_past].maps);
	if (mmap3_grow(&p->past, &p->max_past, p->nr_past + 1, sizeof(*p->past)))
		return -ENOMEM;
	p->past[p->nr_past] = p->now;
	p->past[p->nr_past++].maps = p->exited ? NULL : tree_get(p->now.maps);
	return 0;
}

int mmap3_process_reset(struct machine *m, struct process *p, struct space space)
{
	mmap3_tree_put(p->now.maps);
	mmap3_tree_put(p->parent_maps);
	/* A snapshot describes the same program anew. */
	if (!m->snapshot_since || m->snapshot_pid != p->pid)
		mmap3_jitdumps_end(&m->jitdumps, p->pid, m->time);
	p->now = space;
	p->parent_maps = NULL;
	p->moved = NULL;
	p->forked = false;
	p->shares = false;
	p->listing = false;
	p->made_jit_code = false;
	p->described = 0;
	p->exited = false;
	end_threads(m, p);
	if (!attach_thread(m, p, p->pid))
		return -ENOMEM;
	return mmap3_process_changed(m, p);
}

struct process *mmap3_process_get(struct machine *m, __u32 pid)
{
	struct process *p = find_process(m, pid);

	if (p && !p->exited)
		return p;
	if (!p) {
		p = calloc(1, sizeof(*p));
		if (!p || !table_add(&m->processes, pid, &p)) {
			free(p);
			return NULL;
		}
		TAILQ_INIT(&p->threads);
		p->sharer = p;
	}
	p->pid = pid;
	p->ppid = 0;
	p->comm = NULL;
	p->born = 0;
	p->started = 0;
	return mmap3_process_reset(m, p, (struct space){}) ? NULL : p;
}

struct thread *mmap3_thread_get(struct machine *m, __u32 pid, __u32 tid)
{
	struct process *p = mmap3_process_get(m, pid);

	return p ? attach_thread(m, p, tid) : NULL;
}

void mmap3_process_unshare(struct process *p)
{
	struct process *before = p;

	while (before->sharer != p)
		before = before->sharer;
	before->sharer = p->sharer;
	p->sharer = p;
}

static __u64 pid_of(struct process * const *item)
{
	return (*item)->pid;
}

int mmap3_process_end(struct machine *m, struct process *p)
{
	struct process **item;

	end_threads(m, p);
	mmap3_process_unshare(p);
	mmap3_jitdumps_end(&m->jitdumps, p->pid, m->time);
	mmap3_pid_uses_exit(&m->pid_uses, p->pid, m->time);
	p->exited = true;
	p->exited_in_doubt = is_doubtful_now(m, p->pid, p);
	if (m->flags & (MMAP3_READ_HISTORY | MMAP3_READ_KEEP_EXITED))
		return mmap3_process_changed(m, p);

	m->recent = NULL;
	m->last_exit = m->time;
	item = table_find(&m->processes, p->pid, process_has_pid, p->pid);
	table_remove(&m->processes, item, pid_of);
	free_process(p);
	return 0;
}

struct fork_search {
	__u32 pid;
	__u64 time;
	const struct jit_fork *latest;
};

/* It matches nothing, so that the table shows it every fork with that pid. */
static bool note_latest(const struct jit_fork *fork, struct fork_search *search)
{
	if (fork->pid == search->pid && fork->time <= search->time &&
	    (!search->latest || fork->time >= search->latest->time))
		search->latest = fork;
	return false;
}

const struct jit_fork *mmap3_jit_fork_find(const struct machine *m, __u32 pid, __u64 time)
{
	struct fork_search search = { .pid = pid, .time = time };

	(void)table_find(&m->jit_forks, pid, note_latest, &search);
	return search.latest;
}

static int by_pid(const void *a, const void *b)
{
	return compare_numbers(pid_of(a), pid_of(b));
}

struct process **mmap3_process_list(const struct machine *m)
{
	struct process **list = calloc(m->processes.nr + 1, sizeof(*list));

	if (!list)
		return NULL;
	for (size_t i = 0; i < m->processes.nr; i++)
		list[i] = m->processes.items[i];
	qsort(list, m->processes.nr, sizeof(*list), by_pid);
	return list;
}
