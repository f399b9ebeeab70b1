/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Processes and threads, from /proc. Errors are negative errnos. */
#ifndef MMAP3_SYSTEM_PROCESS_H
#define MMAP3_SYSTEM_PROCESS_H

#include "base/pids.h"

/* Whether /proc is mounted, and belongs to the caller's pid namespace */
bool mmap3_proc_usable(void);
/* Whether the caller is in a pid namespace other than the initial one */
bool mmap3_proc_in_nested_namespace(void);

/* These add to @set. */
int mmap3_proc_list_processes(struct pid_set *set);
int mmap3_proc_list_threads(pid_t pid, struct pid_set *set);

int mmap3_proc_nr_threads(pid_t pid);
pid_t mmap3_proc_parent(pid_t pid);
/* The process that thread @tid belongs to */
pid_t mmap3_proc_tgid(pid_t tid);
int mmap3_proc_thread_name(pid_t pid, pid_t tid, char *name, size_t size);

/* Whether it is running, or waiting for a CPU and nothing else */
bool mmap3_proc_is_runnable(pid_t pid, pid_t tid);

/* Whether @err means that the task has exited, or that the caller may not inspect it */
static inline bool task_out_of_reach(int err)
{
	return err == -ENOENT || err == -ESRCH || err == -EACCES || err == -EPERM;
}

/* The parent of each process at the last scan of /proc, in order of pid. It starts zeroed. */
struct process_tree {
	struct parent_link {
		pid_t pid, parent;
	} *links;
	size_t nr;
};

/* Add the children of @pid. Unless @rescan is set, they may come from an earlier scan. */
int mmap3_proc_list_children(struct process_tree *tree, pid_t pid, bool rescan,
			     struct pid_set *children);
void mmap3_process_tree_free(struct process_tree *tree);

#endif /* MMAP3_SYSTEM_PROCESS_H */
