// SPDX-License-Identifier: GPL-2.0
/* Temporary cgroups for events to watch. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup.h"
#include "event.h"
#include "util.h"

/*
 * Children of the root cgroup lack the implicit perf_event controller until the
 * root's subtree_control has changed once. If it is empty, change it and back.
 */
static void wake_perf_controller(void)
{
	FILE *controllers = fopen("cgroup/cgroup.controllers", "r");
	int fd = open("cgroup/cgroup.subtree_control", O_RDWR);
	char name[32];

	if (controllers && !read(fd, name, 1) && fscanf(controllers, "%31s", name) == 1 &&
	    dprintf(fd, "+%s", name) > 0)
		dprintf(fd, "-%s", name);
	if (controllers)
		fclose(controllers);
	close(fd);
}

static const char *path_of(const struct cgroups *c, const char *suffix)
{
	static char path[64];

	snprintf(path, sizeof(path), "%s%s", c->name, suffix);
	return path;
}

static int create(const struct cgroups *c, const char *suffix)
{
	const char *path = path_of(c, suffix);

	return mkdirat(c->root, path, 0755) ? -1 : openat(c->root, path, O_RDONLY | O_CLOEXEC);
}

const char *cgroups_create(struct cgroups *c, struct scratch *scratch)
{
	struct perf_event_attr attr;
	int fd;

	if (!may_disturb())
		return "disturbs the machine, and MMAP3_DISTURB is not 1";
	if (scratch_mount(scratch, "cgroup2", "cgroup", NULL))
		return "cannot mount cgroup2";
	wake_perf_controller();

	snprintf(c->name, sizeof(c->name), "perf_mmap3.%d", getpid());
	c->root = open("cgroup", O_RDONLY | O_CLOEXEC);
	c->outer = create(c, "");
	c->inner = create(c, "/inner");
	c->other = create(c, ".other");
	if (c->outer < 0 || c->inner < 0 || c->other < 0)
		return "cannot create a cgroup";

	/* Any other error is for the test to report. */
	event_attr(&attr, 0);
	fd = event_open(&attr, c->outer, sched_getcpu(), -1, PERF_FLAG_PID_CGROUP);
	if (fd >= 0)
		close(fd);
	return fd == -ENOENT ? "cgroup2 has no perf_event controller" : NULL;
}

int cgroup_move(int cgroup, pid_t pid)
{
	int fd = openat(cgroup, "cgroup.procs", O_WRONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return -errno;
	err = dprintf(fd, "%d", pid) < 0 ? -errno : 0;
	close(fd);
	return err;
}

void cgroups_remove(struct cgroups *c)
{
	if (!c->name[0])
		return;

	unlinkat(c->root, path_of(c, "/inner"), AT_REMOVEDIR);
	unlinkat(c->root, path_of(c, ""), AT_REMOVEDIR);
	unlinkat(c->root, path_of(c, ".other"), AT_REMOVEDIR);
	memset(c, 0, sizeof(*c));
}
