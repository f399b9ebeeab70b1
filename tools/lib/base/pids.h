/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A list of process or thread IDs, in ascending order and without duplicates. */
#ifndef MMAP3_BASE_PIDS_H
#define MMAP3_BASE_PIDS_H

#include <sys/types.h>

#include "util.h"

/* A zeroed set is empty. */
struct pid_set {
	pid_t *pids;
	size_t nr, capacity;
};

int mmap3_pids_add(struct pid_set *set, pid_t pid);
bool mmap3_pids_has(const struct pid_set *set, pid_t pid);
/* Whether every pid of @part is in @whole */
bool mmap3_pids_within(const struct pid_set *part, const struct pid_set *whole);
void mmap3_pids_free(struct pid_set *set);

/* Frees a local set when it goes out of scope. */
#define __free_pids __attribute__((cleanup(mmap3_pids_free)))

#endif /* MMAP3_BASE_PIDS_H */
