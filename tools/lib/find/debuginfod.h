/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Files from the servers that DEBUGINFOD_URLS names. */
#ifndef MMAP3_FIND_DEBUGINFOD_H
#define MMAP3_FIND_DEBUGINFOD_H

#include <elfutils/debuginfod.h>
#include <limits.h>

#include "base/build-id.h"

/* Zero it, and set the progress function @downloading and its @arg if there is one. */
struct servers {
	void (*downloading)(void *arg, __u64 done, __u64 total);
	void *arg;

	bool tried;
	debuginfod_client *client;
	typeof(debuginfod_find_debuginfo) *find_debuginfo, *find_executable;
	typeof(debuginfod_end) *end;
};

/* Returns a descriptor of the debug file or the executable, which is not verified yet. */
int mmap3_servers_fetch(struct servers *servers, const struct build_id *id, bool debug,
			char path[PATH_MAX]);
void mmap3_servers_release(struct servers *servers);

#endif /* MMAP3_FIND_DEBUGINFOD_H */
