/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Files from the servers that DEBUGINFOD_URLS names. */
#ifndef MMAP3_FIND_DEBUGINFOD_H
#define MMAP3_FIND_DEBUGINFOD_H

#include <elfutils/debuginfod.h>
#include <limits.h>

#include "base/build-id.h"

/**
 * struct servers - zero it, and set whichever of the two functions there are, and their @arg
 * @patience: how long a query may go without a byte, in nanoseconds; 0 to ask no more
 */
struct servers {
	void (*downloading)(void *arg, __u64 done, __u64 total);
	void (*announce)(void *arg, const char *what);
	void *arg;

	bool tried;
	__u64 patience;
	debuginfod_client *client;
	typeof(debuginfod_find_debuginfo) *find_debuginfo, *find_executable;
	typeof(debuginfod_end) *end;
};

/*
 * Returns a descriptor of the debug file or the executable, which is not verified yet.
 * -ETIMEDOUT means that a server has stalled, now or earlier.
 */
int mmap3_servers_fetch(struct servers *servers, const struct build_id *id, bool debug,
			char path[PATH_MAX]);
void mmap3_servers_release(struct servers *servers);

#endif /* MMAP3_FIND_DEBUGINFOD_H */
