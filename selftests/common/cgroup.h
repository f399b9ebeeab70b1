/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERF_MMAP3_CGROUP_H
#define PERF_MMAP3_CGROUP_H

#include <sys/types.h>

#include "scratch.h"

/* Descriptors of three new cgroups. @inner lies in @outer, and @other beside it. */
struct cgroups {
	int outer, inner, other;
	int root;
	char name[32];
};

/* Mount cgroup2 in @scratch and create them. Returns NULL, or the reason to skip. */
const char *cgroups_create(struct cgroups *c, struct scratch *scratch);

/* Returns 0 or a negative errno. */
int cgroup_move(int cgroup, pid_t pid);

/* Their processes must have ended. Harmless on a zeroed @c. */
void cgroups_remove(struct cgroups *c);

#endif
