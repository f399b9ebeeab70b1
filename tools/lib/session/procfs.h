/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Reading /proc and /sys, and the sets of pids that come from there. */
#ifndef MMAP3_SESSION_PROCFS_H
#define MMAP3_SESSION_PROCFS_H

#include <sys/types.h>

#include "util.h"

/* Ascending, without duplicates. */
struct pid_set {
	pid_t *pids;
	size_t nr, capacity;
};

int mmap3_pids_add(struct pid_set *set, pid_t pid);
bool mmap3_pids_has(const struct pid_set *set, pid_t pid);
bool mmap3_pids_within(const struct pid_set *part, const struct pid_set *whole);
void mmap3_pids_free(struct pid_set *set);

#define __free_pids __attribute__((cleanup(mmap3_pids_free)))

/* Each of these takes the path as a format. */

/* Read a short file as a string without its last newline. Returns the length. */
int mmap3_read_short(char *buf, size_t size, const char *fmt, ...) __printf(3, 4);
int mmap3_read_number(long long *value, const char *fmt, ...) __printf(2, 3);
/* Read a whole file into a string that the caller frees. */
int mmap3_read_whole(char **text, const char *fmt, ...) __printf(2, 3);
/* Add the numbers in a file, or the numeric names in a directory. */
int mmap3_pids_read(struct pid_set *set, const char *fmt, ...) __printf(2, 3);
int mmap3_pids_list(struct pid_set *set, const char *fmt, ...) __printf(2, 3);

/* /proc is mounted, and numbers processes as the caller does. */
bool mmap3_proc_usable(void);
/* These return the number, or a negative errno. */
int mmap3_proc_nr_threads(pid_t pid);
pid_t mmap3_proc_parent(pid_t pid);
pid_t mmap3_proc_tgid(pid_t tid);

/* The task has gone, or is none of the caller's business. */
static inline bool mmap3_out_of_reach(int err)
{
	return err == -ENOENT || err == -ESRCH || err == -EACCES || err == -EPERM;
}

/* Remembers the parents that a scan of /proc has found. Starts zeroed. */
struct family {
	struct kinship {
		pid_t pid, parent;
	} *members;
	size_t nr;
};

/* Add the children of @pid. Unless @fresh, the answer may be from an earlier scan. */
int mmap3_family_children(struct family *family, pid_t pid, bool fresh, struct pid_set *children);
void mmap3_family_free(struct family *family);

#endif /* MMAP3_SESSION_PROCFS_H */
