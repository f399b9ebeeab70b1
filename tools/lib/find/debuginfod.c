// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * libdebuginfod brings curl and a TLS library, which take longer to load than a
 * short recording takes in all. So it is loaded when first needed.
 */
#include <dlfcn.h>
#include <stdio.h>

#include "clock.h"
#include "debuginfod.h"
#include "system/reach.h"

#define LIBRARY		"libdebuginfod.so.1"

#define FUNCTION(lib, name)	((typeof(name) *)dlsym(lib, #name))

/* The library's own default is 90 s, and it tries three times. */
#define DEFAULT_PATIENCE	(15 * NSEC_PER_SEC)
/* Once one of several servers has stalled, the others get this long to answer. */
#define SHORT_PATIENCE		NSEC_PER_SEC

/* The library calls its progress function about once a second, so this makes it 2 s at most. */
#define ANNOUNCE_AFTER		(900 * NSEC_PER_MSEC)

/* @progressed is when @done last changed. */
struct download {
	const struct servers *servers;
	__u64 started, progressed;
	long done;
	bool announced, stalled;
};

/* The progress function gets no argument of ours, and runs in the thread that asks. */
static __thread struct download *download;

static const char *server_urls(void)
{
	const char *urls = secure_getenv("DEBUGINFOD_URLS") ?: "";

	return urls + strspn(urls, " ");
}

static void announce(const struct servers *servers)
{
	char what[512];

	snprintf(what, sizeof(what), "the debuginfod server %s", server_urls());
	if (servers->announce)
		servers->announce(servers->arg, what);
}

/* Returns 1 to cancel the query. */
static int progress(debuginfod_client *client, long done, long total)
{
	const struct servers *servers = download->servers;
	__u64 now = clock_ns(CLOCK_MONOTONIC);

	if (done > download->done && total > 0) {
		download->done = done;
		download->progressed = now;
	}
	if (!download->announced && now - download->started >= ANNOUNCE_AFTER) {
		download->announced = true;
		announce(servers);
	}
	if (servers->downloading)
		servers->downloading(servers->arg, max(done, 0L), max(total, 0L));
	download->stalled |= now - download->progressed >= servers->patience;
	return download->stalled;
}

static __u64 first_patience(void)
{
	const char *text = secure_getenv("DEBUGINFOD_TIMEOUT");
	int seconds = text ? atoi(text) : 0;

	if (!text || !*text)
		return DEFAULT_PATIENCE;
	return seconds > 0 ? seconds * NSEC_PER_SEC : ~0ULL;
}

/* The library stays loaded: curl cannot be unloaded safely. */
static void connect_client(struct servers *servers)
{
	typeof(debuginfod_set_progressfn) *set_progress;
	typeof(debuginfod_begin) *begin;
	void *lib;

	servers->tried = true;
	servers->patience = first_patience();
	lib = *server_urls() ? dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL) : NULL;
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
	if (servers->client)
		set_progress(servers->client, progress);
}

static void lose_patience(struct servers *servers)
{
	const char *rest = server_urls() + strcspn(server_urls(), " ");
	bool has_others = rest[strspn(rest, " ")];

	servers->patience = has_others ? SHORT_PATIENCE : 0;
}

int mmap3_servers_fetch(struct servers *servers, const struct build_id *id, bool debug,
			char path[PATH_MAX])
{
	struct download this = { .servers = servers };
	char *found = NULL;
	int fd;

	if (!servers->tried)
		connect_client(servers);
	if (!servers->client)
		return -ENOENT;
	if (!servers->patience)
		return -ETIMEDOUT;

	this.started = clock_ns(CLOCK_MONOTONIC);
	this.progressed = this.started;
	this.announced = servers->patience == SHORT_PATIENCE;
	download = &this;
	if (debug)
		fd = servers->find_debuginfo(servers->client, id->bytes, id->size, &found);
	else
		fd = servers->find_executable(servers->client, id->bytes, id->size, &found);
	download = NULL;
	if (fd < 0 && (this.stalled || fd == -ETIME)) {
		lose_patience(servers);
		return -ETIMEDOUT;
	}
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
