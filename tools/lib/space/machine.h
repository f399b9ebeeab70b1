/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the records have told of a machine: its files, processes and threads. */
#ifndef MMAP3_SPACE_MACHINE_H
#define MMAP3_SPACE_MACHINE_H

#include <sys/queue.h>

#include "format.h"
#include "table.h"
#include "tree.h"

/* The idle task, and every task outside the recording's pid namespace */
#define PID_OUTSIDE 0

/**
 * struct thread
 * @process: NULL once the thread has exited
 * @active: the last time at which it is known not to have been inside fork()
 */
struct thread {
	TAILQ_ENTRY(thread) link;
	struct process *process;
	const char *comm;
	__u64 active;
	__u32 pid, tid;
};

TAILQ_HEAD(thread_list, thread);

/**
 * struct version - an address space from @time on
 * @complete: when it was last known whole, 0 if it never was
 * @raced_since, @raced_until: it is a copy of a parent that was changed during
 *	the fork, so a mapping made in this span may not be the child's; or 0
 * @unseen_sharer: a process whose records we may lack can change it
 */
struct version {
	__u64 time, complete;
	__u64 raced_since, raced_until;
	struct tree *maps;
	bool unseen_sharer;
};

/**
 * struct process
 * @now: its address space, and when that last changed
 * @past: with MMAP3_READ_HISTORY, every version, the present included
 * @guess: the parent's mappings, once the kernel reports the child's own
 * @moved: what mremap() last took away
 * @sharer: the next in the ring of processes that have this address space
 * @changed: when a mapping last came or went, as opposed to being described
 * @fork_began: a time before the kernel copied the parent's mappings
 * @forked: @now is still a copy of the parent's
 * @shares: the kernel has said that it shares its address space
 * @listing: the kernel may not have reported all the inherited mappings yet
 */
struct process {
	struct version now;
	struct version *past;
	size_t nr_past, max_past;
	struct tree *guess;
	const struct mmap3_file *moved;
	struct process *sharer;
	struct thread_list threads;
	const char *comm;
	__u64 started, changed, fork_began;
	__u32 pid, ppid;
	bool forked, shares, listing, exited, died_in_doubt;
};

struct loss {
	__u64 since, until;
};

struct files {
	struct table by_identity, ids_by_path;
	struct mmap3_file **all;
	size_t nr, max;
};

/**
 * struct machine
 * @departed: threads that exited lately; they are still sampled on their way out
 * @lost_until: the end of the latest loss that has begun, or 0
 * @swept_until: its value when processes that had vanished were last looked for
 * @last_exit: when a process was last forgotten
 * @snapshot_since: the start of the snapshot in progress, or 0
 * @describing: the pid that it has reached
 * @recent, @recent_map: the last lookup's, until any address space changes
 */
struct machine {
	struct table processes, threads, names;
	struct files files;
	struct tree *kernel;
	struct thread_list departed;
	size_t nr_departed;
	struct loss *losses;
	size_t nr_losses, max_losses;
	__u64 time, lost_until, swept_until, last_exit, snapshot_since;
	__u32 describing;
	__u32 flags;
	__u64 random;
	struct process *recent;
	const struct mmap3_map *recent_map;
};

/* files.c */
const struct mmap3_file *mmap3_files_intern(struct files *files, const struct mmap3_file *file);
int mmap3_files_add_id(struct files *files, const struct build_id_record *record, const char *path);
void mmap3_files_apply_id(const struct files *files, struct mmap3_file *file);
void mmap3_files_free(struct files *files);

/* tasks.c */
void mmap3_machine_init(struct machine *m, __u32 flags);
void mmap3_machine_free(struct machine *m);
/* The live process of that pid, created with its main thread if need be. */
struct process *mmap3_process_get(struct machine *m, __u32 pid);
/* To be called after every change to @p->now. */
int mmap3_process_changed(struct machine *m, struct process *p);
int mmap3_process_end(struct machine *m, struct process *p);
/* All processes in order of pid, in an array for the caller to free. */
struct process **mmap3_process_list(const struct machine *m);
/* Note that the thread that wrote @rec is running its own code, or a call other than fork(). */
void mmap3_machine_activity(struct machine *m, const struct mmap3_record *rec);
int mmap3_machine_sample(struct machine *m, struct mmap3_record *rec);
int mmap3_machine_comm(struct machine *m, struct mmap3_record *rec);
int mmap3_machine_fork(struct machine *m, const struct mmap3_record *rec);
int mmap3_machine_exit(struct machine *m, const struct mmap3_record *rec);

/* mappings.c */
int mmap3_machine_mmap(struct machine *m, struct mmap3_record *rec);
int mmap3_machine_munmap(struct machine *m, struct mmap3_record *rec);

/* sharing.c */
/* Unless @child is @watched, its changes go unseen, and both fall into doubt. */
int mmap3_sharing_join(struct machine *m, struct process *child, struct process *parent,
		       bool watched);
void mmap3_sharing_leave(struct process *p);
/* These two apply to @p and to all that share its address space. */
int mmap3_sharing_doubt(struct machine *m, struct process *p);
int mmap3_sharing_replace(struct machine *m, struct process *p, const struct mmap3_map *range);

/* doubt.c */
int mmap3_machine_loss(struct machine *m, __u64 until);
int mmap3_machine_note(struct machine *m, const struct note *note);
bool mmap3_machine_doubted(const struct machine *m, const struct version *v, __u64 time);
/* Whether @map, which @v has at some address and which may be NULL, raced with a fork */
bool mmap3_version_raced(const struct version *v, const struct mmap3_map *map);
/* Whether the fork that made @p leaves one of a sample's addresses in doubt */
bool mmap3_fork_doubts_sample(const struct process *p, const struct mmap3_record *rec);

/* Whether the picture of @pid, whose process may be unknown, cannot be trusted now */
static inline bool machine_doubts(const struct machine *m, __u32 pid, const struct process *p)
{
	__u64 complete = p ? p->now.complete : 0;

	if (unlikely(p && p->now.unseen_sharer))
		return true;
	if (likely(!m->lost_until && !m->snapshot_since))
		return false;
	if (pid == PID_OUTSIDE || pid == MMAP3_KERNEL)
		return false;
	if (m->snapshot_since && (!complete || pid == m->describing))
		return true;
	return m->lost_until && complete <= m->lost_until;
}

#endif /* MMAP3_SPACE_MACHINE_H */
