// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * libdebuginfod brings curl and a TLS library, which take longer to load than a
 * short recording takes in all. So it is loaded when first needed.
 */
#include <dlfcn.h>

#include "base/files.h"
#include "debuginfod.h"

#define LIBRARY		"libdebuginfod.so.1"

#define FUNCTION(lib, name)	((typeof(name) *)dlsym(lib, #name))

/* The progress function gets no argument of ours, and runs in the thread that asks. */
static __thread const struct servers *asking;

static int progress(debuginfod_client *client, long done, long total)
{
	asking->downloading(asking->arg, max(done, 0L), max(total, 0L));
	return 0;
}

/* The library stays loaded: curl cannot be unloaded safely. */
static void connect_client(struct servers *servers)
{
	const char *urls = secure_getenv("DEBUGINFOD_URLS");
	typeof(debuginfod_set_progressfn) *set_progress;
	typeof(debuginfod_begin) *begin;
	void *lib;

	servers->tried = true;
	lib = urls && *urls ? dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL) : NULL;
	if (!lib)
		return;
	begin = FUNCTION(lib, debuginfod_begin);
	set_progress = FUNCTION(lib, debuginfod_set_progressfn);
	servers->find_debuginfo = FUNCTION(lib, debuginfod_find_debuginfo);
	servers->find_executable = FUNCTION(lib, debuginfod_find_executable);
	servers->end = FUNCTION(lib, debuginfod_end);
	if (!begin || !set_progress || !servers->find_debuginfo || !servers->find_executable ||
	    !servers->end)
		return;

	servers->client = begin();
	if (servers->client && servers->downloading)
		set_progress(servers->client, progress);
}

int mmap3_servers_fetch(struct servers *servers, const struct build_id *id, bool debug,
			char path[PATH_MAX])
{
	char *found = NULL;
	int fd;

	if (!servers->tried)
		connect_client(servers);
	if (!servers->client)
		return -ENOENT;

	asking = servers;
	if (debug)
		fd = servers->find_debuginfo(servers->client, id->bytes, id->size, &found);
	else
		fd = servers->find_executable(servers->client, id->bytes, id->size, &found);
	if (fd < 0)
		return -ENOENT;
	mmap3_format_path(path, "%s", found ?: "debuginfod");
	free(found);
	return fd;
}

void mmap3_servers_release(struct servers *servers)
{
	if (servers->client)
		servers->end(servers->client);
}
