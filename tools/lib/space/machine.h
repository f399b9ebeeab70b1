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

/* @process is NULL once the thread has exited. */
struct thread {
	TAILQ_ENTRY(thread) link;
	struct process *process;
	const char *comm;
	__u32 pid, tid;
};

TAILQ_HEAD(thread_list, thread);

/* @complete: when the picture was last known whole, 0 if it never was. */
struct version {
	__u64 time, complete;
	struct tree *maps;
};

/**
 * struct process
 * @now: its address space, and when that last changed
 * @past: with MMAP3_READ_HISTORY, every version, the present included
 * @guess: the parent's mappings, once the kernel reports the child's own
 * @moved: what mremap() last took away
 * @forked: @now is still a copy of the parent's
 */
struct process {
	struct version now;
	struct version *past;
	size_t nr_past, max_past;
	struct tree *guess;
	const struct mmap3_file *moved;
	struct thread_list threads;
	const char *comm;
	__u64 started;
	__u32 pid, ppid;
	bool forked, exited, died_in_doubt;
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
int mmap3_machine_sample(struct machine *m, struct mmap3_record *rec);
int mmap3_machine_comm(struct machine *m, struct mmap3_record *rec);
int mmap3_machine_fork(struct machine *m, const struct mmap3_record *rec);
int mmap3_machine_exit(struct machine *m, const struct mmap3_record *rec);

/* mappings.c */
int mmap3_machine_mmap(struct machine *m, const struct mmap3_record *rec);
int mmap3_machine_munmap(struct machine *m, const struct mmap3_record *rec);

/* doubt.c */
int mmap3_machine_loss(struct machine *m, __u64 until);
int mmap3_machine_note(struct machine *m, const struct note *note);
bool mmap3_machine_doubted(const struct machine *m, const struct version *v, __u64 time);

/* Whether the picture of @pid, whose process may be unknown, cannot be trusted now */
static inline bool machine_doubts(const struct machine *m, __u32 pid, const struct process *p)
{
	__u64 complete = p ? p->now.complete : 0;

	if (likely(!m->lost_until && !m->snapshot_since))
		return false;
	if (pid == PID_OUTSIDE || pid == MMAP3_KERNEL)
		return false;
	if (m->snapshot_since && (!complete || pid == m->describing))
		return true;
	return m->lost_until && complete <= m->lost_until;
}

#endif /* MMAP3_SPACE_MACHINE_H */
