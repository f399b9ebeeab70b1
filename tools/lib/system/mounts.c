// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <mntent.h>
#include <poll.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "access.h"
#include "base/lines.h"
#include "mounts.h"

/* Any other type counts as remote, also an overlay, since its layers may be. */
static bool is_local(const char *type)
{
	static const char * const types[] = {
		"ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "zfs", "bcachefs", "vfat", "squashfs",
		"tmpfs", "ramfs", "devtmpfs", "hugetlbfs", "proc", "sysfs", "devpts", "cgroup", "cgroup2",
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (!strcmp(type, types[i]))
			return true;
	return false;
}

static void forget(struct remote_mounts *mounts)
{
	while (mounts->nr)
		free(mounts->dirs[--mounts->nr]);
}

static bool add(struct remote_mounts *mounts, const char *dir)
{
	if (mmap3_grow(&mounts->dirs, &mounts->capacity, mounts->nr + 1, sizeof(char *)))
		return false;
	mounts->dirs[mounts->nr] = strdup(dir);
	return mounts->dirs[mounts->nr++];
}

/* The root is left out: if it has stalled, so has everything else. */
static void read_mounts(struct remote_mounts *mounts)
{
	char path[PATH_MAX], line[3 * PATH_MAX];
	struct mntent mount;
	FILE *file;

	forget(mounts);
	mmap3_sys_path(path, "/proc/self/mounts");
	file = setmntent(path, "re");
	mounts->complete = file;
	while (mounts->complete && getmntent_r(file, &mount, line, sizeof(line)))
		if (!is_local(mount.mnt_type) && strcmp(mount.mnt_dir, "/"))
			mounts->complete = add(mounts, mount.mnt_dir);
	if (file)
		endmntent(file);
}

/* The open file reports each change to the mounts with one POLLPRI. */
static void keep_current(struct remote_mounts *mounts)
{
	struct pollfd changed = { .fd = mounts->watch, .events = POLLPRI };

	if (!mounts->watching)
		mounts->watch = mmap3_sys_open("/proc/self/mounts");
	else if (poll(&changed, 1, 0) <= 0)
		return;
	mounts->watching = true;
	read_mounts(mounts);
}

const char *mmap3_remote_mount_of(struct remote_mounts *mounts, const char *path)
{
	const char *last = NULL;

	keep_current(mounts);
	if (!mounts->complete)
		return "";
	for (size_t i = 0; i < mounts->nr; i++) {
		const char *dir = mounts->dirs[i];

		if (starts_with(path, dir) && (path[strlen(dir)] == '/' || !path[strlen(dir)]) &&
		    (!last || strlen(dir) > strlen(last)))
			last = dir;
	}
	return last;
}

/* "ID PARENT MAJOR:MINOR ... - TYPE ...", in which blanks within a path are escaped */
static int is_9p_mount_of(char *line, bool whole, void *device)
{
	unsigned int maj, min;

	return sscanf(line, "%*u %*u %u:%u", &maj, &min) == 2 && makedev(maj, min) == *(dev_t *)device &&
	       strstr(line, " - 9p ");
}

bool mmap3_device_is_9p(dev_t device)
{
	int fd = major(device) ? -1 : mmap3_sys_open("/proc/self/mountinfo");
	bool found = fd >= 0 && mmap3_for_each_line(fd, is_9p_mount_of, &device) > 0;

	close_fd(&fd);
	return found;
}

void mmap3_remote_mounts_release(struct remote_mounts *mounts)
{
	forget(mounts);
	free(mounts->dirs);
	if (mounts->watching)
		close_fd(&mounts->watch);
}
