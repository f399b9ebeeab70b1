/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A snapshot of one process from /proc, for a kernel without the snapshot ioctl. */
#ifndef MMAP3_SESSION_SNAPSHOT_PROC_H
#define MMAP3_SESSION_SNAPSHOT_PROC_H

#include "internal.h"
#include "proc-identity.h"

/* Returns an error of /proc or of the writer, and does not log it. */
int mmap3_snapshot_proc(struct mmap3_session *s, pid_t pid, struct known_inodes *known);

#endif /* MMAP3_SESSION_SNAPSHOT_PROC_H */
