// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "process.h"
#include "reach.h"

/* Steps are counted, and not time, so that a suspended process does not give up on waking. */
#define STEP_MS		100
#define HURRIED_MS	300
/* After so many stalls in a hurry, no further server is tried. */
#define MAX_HURRIED	3

/* What try_locally() returns if the path may lead to a server */
#define MAYBE_REMOTE	1

/* A symbolic link could lead anywhere, so the walk stops at the first. */
static int try_locally(struct reach *reach, const char *path, const char **mount)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };
	int fd;

	*mount = path[0] == '/' ? mmap3_remote_mount_of(&reach->mounts, path) : "";
	if (*mount)
		return MAYBE_REMOTE;
	fd = syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
	if (fd < 0)
		return errno == ENOENT || errno == ENOTDIR || errno == EACCES ? -errno : MAYBE_REMOTE;
	close(fd);
	return 0;
}

bool mmap3_reach_is_local(struct reach *reach, const char *path)
{
	const char *mount;

	return !try_locally(reach, path, &mount);
}

static void forget_stall(struct reach *reach, struct stall *stall)
{
	mmap3_scout_dismiss(&stall->scout);
	free(stall->where);
	*stall = reach->stalls[--reach->nr_stalls];
}

/* A path that is known to be on another mount is not given up for its file's device. */
static bool is_still_stalled(struct reach *reach, const char *where, bool is_mount)
{
	for (size_t i = reach->nr_stalls; i--;) {
		struct stall *stall = &reach->stalls[i];

		if (strcmp(stall->where, where) &&
		    (is_mount || !reach->device || stall->device != reach->device))
			continue;
		if (mmap3_scout_wait(&stall->scout, 0))
			return true;
		forget_stall(reach, stall);
	}
	return false;
}

static void note_stall(struct reach *reach, const char *where)
{
	struct stall stall = { strdup(where), reach->device, reach->scout };

	if (!stall.where || mmap3_grow(&reach->stalls, &reach->stalls_capacity, reach->nr_stalls + 1,
				       sizeof(stall))) {
		free(stall.where);
		mmap3_scout_dismiss(&reach->scout);
		return;
	}
	reach->stalls[reach->nr_stalls++] = stall;
	reach->scout = (struct scout){};
}

static bool is_hurried(const struct reach *reach)
{
	return reach->hurried && reach->hurried(reach->arg);
}

static void announce(const struct reach *reach, const char *path)
{
	char what[PATH_MAX + 32];

	if (reach->sought && strstr(path, "/map_files/"))
		path = reach->sought;
	snprintf(what, sizeof(what), "the file system of %s", path);
	if (reach->announce)
		reach->announce(reach->arg, what);
}

/* Returns -ETIMEDOUT if the scout is given up, and another error if there is none or it has died. */
static int send_scout(struct reach *reach, const char *path)
{
	int waited = 0, err = mmap3_scout_send(&reach->scout, path);

	if (err)
		return err;
	while ((err = mmap3_scout_wait(&reach->scout, STEP_MS)) == -ETIMEDOUT) {
		/* A busy machine is no stalled mount. In another namespace's /proc the pid is not ours. */
		if (mmap3_proc_is_runnable(reach->scout.pid, reach->scout.pid) && mmap3_proc_usable())
			continue;
		waited += STEP_MS;
		if (waited == ANNOUNCE_AFTER_MS)
			announce(reach, path);
		if (waited >= reach->deadline_ms || (waited >= HURRIED_MS && is_hurried(reach)))
			break;
	}
	return err;
}

/*
 * Name the place that would have stalled, and return whether that is a mount. Each process has
 * its own ways to a file through /proc. If no device ties them together, the file's path does.
 */
static bool name_place(struct reach *reach, const char *path, const char *mount, char where[PATH_MAX])
{
	const char *slash = strrchr(path, '/');

	if (reach->sought && !reach->device && starts_with(path, "/proc/")) {
		path = reach->sought;
		mount = mmap3_remote_mount_of(&reach->mounts, path);
		slash = strchr(path, '\0');
	}
	if (mount && *mount)
		return !mmap3_format_path(where, "%s", mount);
	mmap3_format_path(where, "%.*s", slash ? (int)(slash - path) : 0, path);
	return false;
}

int mmap3_reach_check(struct reach *reach, const char *path)
{
	const char *mount;
	int ret = *path ? try_locally(reach, path, &mount) : -ENOENT;
	char where[PATH_MAX];
	bool is_mount;

	if (ret != MAYBE_REMOTE)
		return ret;
	is_mount = name_place(reach, path, mount, where);

	if (reach->hurried_stalls < MAX_HURRIED && !is_still_stalled(reach, where, is_mount)) {
		ret = send_scout(reach, path);
		/* A scout dies with the thread that started it, which may have just ended. */
		if (ret == -ESRCH)
			ret = send_scout(reach, path);
		/* Where no process can be started, the path is used unguarded. */
		if (ret != -ETIMEDOUT)
			return 0;
		note_stall(reach, where);
		reach->hurried_stalls += is_hurried(reach);
	}
	reach->stalled = true;
	return -ETIMEDOUT;
}

void mmap3_reach_release(struct reach *reach)
{
	while (reach->nr_stalls)
		forget_stall(reach, reach->stalls);
	free(reach->stalls);
	mmap3_scout_dismiss(&reach->scout);
	mmap3_remote_mounts_release(&reach->mounts);
}
