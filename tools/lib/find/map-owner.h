/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Only the pid ties a perf map file to its process. Times tell the processes of one pid apart. */
#ifndef MMAP3_FIND_MAP_OWNER_H
#define MMAP3_FIND_MAP_OWNER_H

#include "read/lookup.h"

/**
 * struct map_owner - a process whose perf map file is wanted
 * @use: what the records show of it. All other times are times of day, and 0 if unknown.
 * @alive: a time at which it had the mapping in question
 * @life: no other process is known to have had the pid within this
 * @written: a file that was last modified outside this is another process's
 * @running_since: when it started, if it still runs
 */
struct map_owner {
	struct pid_use use;
	__u64 alive, exited, running_since;
	struct span life, written;
};

/* It knows of the records that were read so far, and of the process that has the pid now. */
struct map_owner mmap3_map_owner(const struct mmap3_reader *reader, const struct maker *maker);
/* Whether a cached copy that serves @span is of this process's file */
bool mmap3_owns_copy(const struct map_owner *owner, struct span span);

#endif /* MMAP3_FIND_MAP_OWNER_H */
