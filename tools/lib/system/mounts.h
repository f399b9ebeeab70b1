/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The mounts whose files come from a server, which may stop answering. */
#ifndef MMAP3_SYSTEM_MOUNTS_H
#define MMAP3_SYSTEM_MOUNTS_H

#include "util.h"

/* A zeroed list is read at its first use, and again whenever the mounts have changed. */
struct remote_mounts {
	char **dirs;
	size_t nr, capacity;
	int watch;
	bool watching, complete;
};

/*
 * The last such mount that the absolute @path passes through if it has no symbolic links,
 * or NULL. The result lives until the next call. If the mounts are unknown, it is "".
 */
const char *mmap3_remote_mount_of(struct remote_mounts *mounts, const char *path);
void mmap3_remote_mounts_release(struct remote_mounts *mounts);

/* statfs() does not tell, since 9p passes on the type of the server's file system. */
bool mmap3_device_is_9p(dev_t device);

#endif /* MMAP3_SYSTEM_MOUNTS_H */
