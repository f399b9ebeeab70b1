/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Finding the /tmp/perf-PID.map of a running process, with the pid and the /tmp that it sees itself. */
#ifndef MMAP3_SYSTEM_PERF_MAP_H
#define MMAP3_SYSTEM_PERF_MAP_H

#include "base/pids.h"
#include "clock.h"
#include "reach.h"

/* Both the start of a process and the times of a file are coarse. */
#define PROCESS_START_SLACK_NS	(100 * NSEC_PER_MSEC)

/**
 * struct perf_map_place - where a process writes its file
 * @dir: a descriptor of its /tmp, which the caller closes
 * @own_pid: what it takes for its pid
 * @started: the time of day at which it did, or 0
 * @contained: the directory or the pid is not what we see
 */
struct perf_map_place {
	int dir;
	pid_t pid, own_pid;
	__u64 started;
	bool contained;
};

/* As a time of day, or 0 if there is no such process */
__u64 mmap3_process_start_time(pid_t pid);
/* Returns -ESRCH if the process or its /tmp cannot be reached. */
int mmap3_find_perf_map_place(struct reach *reach, pid_t pid, struct perf_map_place *place);
/* Returns -ESTALE if the file is older than the process, and so is an earlier one's. */
int mmap3_open_perf_map(const struct perf_map_place *place);
/* Add the running processes for which our /tmp has such a file. */
int mmap3_list_stale_perf_maps(struct reach *reach, struct pid_set *pids);

#endif /* MMAP3_SYSTEM_PERF_MAP_H */
