/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Finding a cgroup, and the processes in and below it. Errors are negative errnos. */
#ifndef MMAP3_SYSTEM_CGROUP_H
#define MMAP3_SYSTEM_CGROUP_H

#include <limits.h>

#include "base/pids.h"

/* Set @root to where the hierarchy with @controller is mounted. False if none is. */
bool mmap3_cgroup_hierarchy(const char *controller, char root[PATH_MAX]);

/*
 * The directory of a cgroup, for the caller to free. @name is that directory, or is
 * relative to the hierarchy of perf_event. Returns -ENODEV if that is not mounted.
 */
int mmap3_cgroup_find(const char *name, char **path);
int mmap3_cgroup_open(const char *path);
/* Add the processes of the cgroup and of its descendants. */
int mmap3_cgroup_list(const char *path, struct pid_set *pids);

#endif /* MMAP3_SYSTEM_CGROUP_H */
