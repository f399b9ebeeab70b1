/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A scout is a child process that touches a file before we do. A thread would not do: one
 * that waits for a FUSE server may be unkillable, and then keeps its process from ending.
 */
#ifndef MMAP3_SYSTEM_SCOUT_H
#define MMAP3_SYSTEM_SCOUT_H

#include <sys/types.h>

#include "util.h"

/* @pid is 0 while there is no process. @socket becomes readable when it has answered. */
struct scout {
	pid_t pid;
	int socket;
};

/* Send the scout to @path, after starting it if need be. */
int mmap3_scout_send(struct scout *scout, const char *path);
/* Wait up to @ms for it. Returns 0 once it is back, -ETIMEDOUT, or -ESRCH if it has died. */
int mmap3_scout_wait(struct scout *scout, int ms);
void mmap3_scout_dismiss(struct scout *scout);

#endif /* MMAP3_SYSTEM_SCOUT_H */
