/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Files from the servers that DEBUGINFOD_URLS names. */
#ifndef MMAP3_DEBUGINFOD_H
#define MMAP3_DEBUGINFOD_H

#include <elfutils/debuginfod.h>

#include "identity.h"

/* All zero to begin with, but for the caller's progress function. */
struct servers {
	void (*downloading)(void *arg, __u64 done, __u64 total);
	void *arg;

	bool tried;
	debuginfod_client *client;
	typeof(debuginfod_find_debuginfo) *find_debuginfo, *find_executable;
	typeof(debuginfod_end) *end;
};

int mmap3_servers_fetch(struct servers *servers, const struct build_id *id, bool debug,
			char path[PATH_MAX]);
void mmap3_servers_release(struct servers *servers);

#endif /* MMAP3_DEBUGINFOD_H */
