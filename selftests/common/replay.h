/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The address spaces of several processes, as a consumer follows them.
 *
 * A new process shares its parent's if its FORK has SHARED_VM, and otherwise
 * starts with a copy. Records of origin FORK take the place of that copy.
 */
#ifndef PERF_MMAP3_REPLAY_H
#define PERF_MMAP3_REPLAY_H

#include "space.h"

#define REPLAY_PROCESSES	16

struct replay_process {
	/* 0 in a free slot. */
	pid_t pid;
	struct space *space;
	/* No record of origin FORK has come. */
	bool copied;
};

/* Zeroed, it knows no process. */
struct replay {
	struct replay_process processes[REPLAY_PROCESSES];
};

/* Add process @pid with what /proc lists, less the data mappings unless @data. */
int replay_add(struct replay *r, pid_t pid, bool data);

/* Returns false if @rec is about a process that is not known. */
bool replay_apply(struct replay *r, const struct record *rec);

/* NULL if it is not known, or has ended. */
struct replay_process *replay_find(struct replay *r, pid_t pid);

void replay_free(struct replay *r);

#endif
