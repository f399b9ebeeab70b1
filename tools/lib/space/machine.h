/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The recorded machine as the records describe it: its files, processes, threads
 * and address spaces. docs/format.md has the rules that this folder implements.
 */
#ifndef MMAP3_SPACE_MACHINE_H
#define MMAP3_SPACE_MACHINE_H

#include <sys/queue.h>

#include "base/span.h"
#include "base/string-set.h"
#include "files.h"
#include "jitdumps.h"
#include "pid-uses.h"
#include "tree.h"

/* The idle task, and every task outside the recording's pid namespace */
#define PID_OUTSIDE 0

/* The time at which a snapshot begins that the flight recorder has made from earlier records */
#define CHECKPOINT_TIME 1ULL

/**
 * struct thread
 * @link: in its process's list or, once it has exited, in &machine.exited_threads
 * @process: NULL once the thread has exited
 * @last_active: its last user-mode sample or record, and so the earliest start of its next fork
 */
struct thread {
	TAILQ_ENTRY(thread) link;
	struct process *process;
	const char *comm;
	__u64 last_active;
	__u32 pid, tid;
};

TAILQ_HEAD(thread_list, thread);

/**
 * struct space - an address space, as it was from @time on
 * @complete_at: when all its mappings were last known, or 0 if they never were
 * @raced_since: with @raced_until, the time in which a fork copied the mappings
 *	while the parent was changing them. Both are 0 if there was no such race.
 * @unseen_sharer: another process can change it, and may not be recorded
 * @has_jit_code: it has had an executable mapping that may hold generated code
 */
struct space {
	__u64 time, complete_at;
	__u64 raced_since, raced_until;
	struct tree *maps;
	bool unseen_sharer, has_jit_code;
};

/**
 * struct process
 * @now: its present address space
 * @past: with MMAP3_READ_HISTORY, every state of that in order, the present included
 * @parent_maps: the copy of the parent's mappings, once the kernel's list replaces it
 * @moved: the file of the range that mremap() has just unmapped, or NULL
 * @sharer: the next in the circular list of processes that share this address space
 * @born: the time of its FORK, or 0; unlike @started, an exec leaves it
 * @changed: when a mapping was last made or removed; a snapshot does not count
 * @sampled: the time of its latest sample
 * @described: when a snapshot began to describe it, or 0 if it has had an exec or a fork since
 * @fork_began: a time before the kernel copied the parent's mappings
 * @made_jit_code: not all of its generated code is inherited
 * @forked: @now is still the copy of the parent's mappings
 * @shares: the kernel has said that it shares its address space
 * @listing: the kernel may not have reported all the inherited mappings yet
 */
struct process {
	struct space now;
	struct space *past;
	size_t nr_past, max_past;
	struct tree *parent_maps;
	const struct mmap3_file *moved;
	struct process *sharer;
	struct thread_list threads;
	const char *comm;
	__u64 born, started, changed, sampled, described, fork_began;
	__u32 pid, ppid;
	bool forked, shares, listing, exited, exited_in_doubt, made_jit_code;
};

/* The fork of a process with generated code, whose names are in the parent's perf map file */
struct jit_fork {
	__u64 time;
	__u32 pid, parent;
	bool parent_made_code;
};

/* A time in which records were lost */
struct loss {
	__u64 since, until;
};

/**
 * struct machine
 * @jit_forks: by pid; they outlive their processes, and so do the @jitdumps and @pid_uses
 * @names: thread names, and the reader's other strings
 * @kernel: the kernel's own mappings
 * @exited_threads: the latest ones, since a thread can be sampled after its EXIT
 * @losses: kept only with MMAP3_READ_HISTORY
 * @time: that of the record being applied
 * @lost_until: the end of the latest loss that has begun, or 0
 * @pruned_until: @lost_until at the last removal of the processes whose EXIT was lost
 * @last_exit: when an exited process was last freed
 * @snapshot_since: the start of the snapshot in progress, or 0
 * @snapshot_pid: the process that this snapshot is describing
 * @flags: MMAP3_READ_*
 * @nested: the recorder was in a pid namespace, so that pid 0 need not be the idle task
 * @random: the state of the generator for the trees' priorities
 * @last_sampled: the thread of the last sample, which is likely to have the next; or NULL
 * @recent: with @recent_map, the result of the last lookup; NULL after any change
 */
struct machine {
	TABLE(struct process *) processes;
	TABLE(struct thread *) threads;
	TABLE(struct jit_fork) jit_forks;
	struct jitdumps jitdumps;
	struct pid_uses pid_uses;
	struct string_set names;
	struct file_set files;
	struct tree *kernel;
	struct thread_list exited_threads;
	size_t nr_exited_threads;
	struct loss *losses;
	size_t nr_losses, max_losses;
	__u64 time, lost_until, pruned_until, last_exit, snapshot_since;
	__u32 snapshot_pid;
	__u32 flags;
	bool nested;
	__u64 random;
	struct thread *last_sampled;
	struct process *recent;
	const struct mmap3_map *recent_map;
};

static inline bool process_has_pid(struct process * const *item, __u32 pid)
{
	return (*item)->pid == pid;
}

static inline bool thread_has_tid(struct thread * const *item, __u32 tid)
{
	return (*item)->tid == tid;
}

/* These two return NULL for an unknown ID. What they find may have exited. */
static inline struct process *find_process(const struct machine *m, __u32 pid)
{
	struct process **item = table_find(&m->processes, pid, process_has_pid, pid);

	return item ? *item : NULL;
}

static inline struct thread *find_thread(const struct machine *m, __u32 tid)
{
	struct thread **item = table_find(&m->threads, tid, thread_has_tid, tid);

	return item ? *item : NULL;
}

/* Whether our mappings for @pid may be wrong now. @p is its process, or NULL if unknown. */
static inline bool is_doubtful_now(const struct machine *m, __u32 pid, const struct process *p)
{
	__u64 complete_at = p ? p->now.complete_at : 0;

	if (unlikely(p && p->now.unseen_sharer))
		return true;
	if (likely(!m->lost_until && !m->snapshot_since))
		return false;
	if (pid == PID_OUTSIDE || pid == MMAP3_KERNEL)
		return false;
	if (m->snapshot_since && (!complete_at || pid == m->snapshot_pid))
		return true;
	return m->lost_until && complete_at <= m->lost_until;
}

/* The files follow in order: each calls only those above it. */

/* machine.c */
void mmap3_machine_init(struct machine *m, __u32 flags);
void mmap3_machine_free(struct machine *m);
/* The live process with that pid, created with its main thread if need be. NULL without memory. */
struct process *mmap3_process_get(struct machine *m, __u32 pid);
/* The same for a thread. One that belonged to another process moves to this one. */
struct thread *mmap3_thread_get(struct machine *m, __u32 pid, __u32 tid);
/* Leave @p with only its main thread, and with @space, whose reference it takes over. */
int mmap3_process_reset(struct machine *m, struct process *p, struct space space);
/* Must be called after every change to @p->now. */
int mmap3_process_changed(struct machine *m, struct process *p);
/* Take @p off the list of those that share its address space. */
void mmap3_process_unshare(struct process *p);
void mmap3_thread_end(struct machine *m, struct thread *t);
int mmap3_process_end(struct machine *m, struct process *p);
/* The latest such fork, up to @time, that made a process with this pid; or NULL */
const struct jit_fork *mmap3_jit_fork_find(const struct machine *m, __u32 pid, __u64 time);
/* All processes in order of pid, in a NULL-terminated array for the caller to free */
struct process **mmap3_process_list(const struct machine *m);

/* Note that @t is running its own code, or a system call other than fork(). */
static inline void note_activity(const struct machine *m, struct thread *t)
{
	t->last_active = m->time;
	/* The kernel lists a child's mappings before the child runs. */
	if (t->process)
		t->process->listing = false;
}

/* sharing.c */
/* Unless @child is @recorded, its changes go unseen, and both processes become doubtful. */
int mmap3_sharing_join(struct machine *m, struct process *child, struct process *parent,
		       bool recorded);
/* These two apply to @p and to all that share its address space. */
int mmap3_sharing_doubt(struct machine *m, struct process *p);
int mmap3_sharing_replace(struct machine *m, struct process *p, const struct mmap3_map *range);

/* doubt.c */
/* Records were lost from the machine's present time until @until. */
int mmap3_machine_loss(struct machine *m, __u64 until);
int mmap3_machine_note(struct machine *m, const struct mmap3_note *note, __u64 time);
/* The snapshot in progress is done with the process that it was describing. */
int mmap3_end_description(struct machine *m);
/* For a record that comes late: whether its process was sampled, or changed, since its time */
bool mmap3_change_missed_samples(const struct machine *m, const struct mmap3_record *rec);
bool mmap3_sample_missed_change(const struct machine *m, const struct mmap3_record *rec);
/* is_doubtful_now() for a past @time. It needs the history. @space may be NULL. */
bool mmap3_was_doubtful_at(const struct machine *m, const struct space *space, __u64 time);
/* Whether a race with fork() makes the result of a lookup doubtful. Either may be NULL. */
bool mmap3_space_raced(const struct space *space, const struct mmap3_map *map);
/* Whether the fork that made @p leaves one of a sample's addresses in doubt */
bool mmap3_fork_doubts_sample(const struct process *p, const struct mmap3_record *rec);

/* tasks.c */
int mmap3_machine_sample(struct machine *m, struct mmap3_record *rec);
int mmap3_machine_comm(struct machine *m, struct mmap3_record *rec);
int mmap3_machine_fork(struct machine *m, const struct mmap3_record *rec);
int mmap3_machine_exit(struct machine *m, const struct mmap3_record *rec);

/* mappings.c */
int mmap3_machine_mmap(struct machine *m, struct mmap3_record *rec);
int mmap3_machine_munmap(struct machine *m, struct mmap3_record *rec);
int mmap3_machine_ksymbol(struct machine *m, const struct mmap3_record *rec);

#endif /* MMAP3_SPACE_MACHINE_H */
