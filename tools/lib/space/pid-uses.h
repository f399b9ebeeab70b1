/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The processes that have had generated code, which tell apart the perf map files of one pid. */
#ifndef MMAP3_SPACE_PID_USES_H
#define MMAP3_SPACE_PID_USES_H

#include "table.h"

/**
 * struct pid_use - one process's hold on its pid. A time is 0 if the records do not show it.
 * @reused: when the next process with the pid was forked
 * @previous_end: when the last such process before it ended
 */
struct pid_use {
	__u64 forked, exited, reused, previous_end;
	__u32 pid;
};

struct pid_uses {
	TABLE(struct pid_use) uses;
};

/* The process that has @pid now has generated code. */
int mmap3_pid_uses_add(struct pid_uses *all, __u32 pid, __u64 forked);
void mmap3_pid_uses_exit(struct pid_uses *all, __u32 pid, __u64 time);
void mmap3_pid_uses_fork(struct pid_uses *all, __u32 pid, __u64 time);
/* The process that had @pid at @time. If that is unknown, all its times are 0. */
struct pid_use mmap3_pid_uses_find(const struct pid_uses *all, __u32 pid, __u64 time);

#endif /* MMAP3_SPACE_PID_USES_H */
