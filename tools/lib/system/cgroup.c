// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <dirent.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/vfs.h>

#include "access.h"
#include "cgroup.h"
#include "process.h"

/* A made-up machine has plain directories in place of cgroups. */
static bool is_cgroup(const char *name)
{
	char path[PATH_MAX];
	struct statfs fs;

	mmap3_sys_path(path, "%s", name);
	if (!*name || statfs(path, &fs))
		return false;
	return fs.f_type == CGROUP2_SUPER_MAGIC || fs.f_type == CGROUP_SUPER_MAGIC ||
	       mmap3_sys_fake_root();
}

/* A controller is on cgroup2 unless a v1 hierarchy has claimed it. */
bool mmap3_cgroup_hierarchy(const char *controller, char root[PATH_MAX])
{
	char path[PATH_MAX], line[2 * PATH_MAX];
	struct mntent mount;
	FILE *mounts;

	mmap3_sys_path(path, "/proc/self/mounts");
	mounts = setmntent(path, "re");
	snprintf(root, PATH_MAX, "%s", mounts ? "" : "/sys/fs/cgroup");
	while (mounts && getmntent_r(mounts, &mount, line, sizeof(line))) {
		bool v1 = !strcmp(mount.mnt_type, "cgroup") && hasmntopt(&mount, controller);

		if (v1 || (!root[0] && !strcmp(mount.mnt_type, "cgroup2")))
			snprintf(root, PATH_MAX, "%s", mount.mnt_dir);
		if (v1)
			break;
	}
	if (mounts)
		endmntent(mounts);
	return is_cgroup(root);
}

int mmap3_cgroup_find(const char *name, char **path)
{
	char root[PATH_MAX];

	if (name[0] == '/' && is_cgroup(name))
		*path = strdup(name);
	else if (!mmap3_cgroup_hierarchy("perf_event", root))
		return -ENODEV;
	else if (asprintf(path, "%s/%s", root, name + strspn(name, "/")) < 0)
		*path = NULL;
	return *path ? 0 : -ENOMEM;
}

int mmap3_cgroup_open(const char *path)
{
	/* With the slash, anything but a directory fails with ENOTDIR. */
	return mmap3_sys_open("%s/", path);
}

/* A threaded cgroup refuses to list processes, and lists threads only. */
static int list_members(const char *path, struct pid_set *pids)
{
	int err = mmap3_sys_read_pids(mmap3_sys_open("%s/cgroup.procs", path), pids);
	struct pid_set tids __free_pids = {};

	if (err != -EOPNOTSUPP && err != -ENOENT)
		return err;
	err = mmap3_sys_read_pids(mmap3_sys_open("%s/cgroup.threads", path), &tids);
	for (size_t i = 0; i < tids.nr && !err; i++) {
		pid_t pid = mmap3_proc_tgid(tids.pids[i]);

		if (pid > 0)
			err = mmap3_pids_add(pids, pid);
	}
	return err;
}

/* It is no error if a cgroup is removed meanwhile. */
int mmap3_cgroup_list(const char *path, struct pid_set *pids)
{
	int err = list_members(path, pids);
	const struct dirent *entry;
	char dir_path[PATH_MAX];
	DIR *dir;

	if (err == -ENOMEM || err == -EMFILE)
		return err;
	err = mmap3_sys_path(dir_path, "%s", path);
	if (err)
		return err;
	dir = opendir(dir_path);
	if (!dir)
		return task_out_of_reach(-errno) ? 0 : -errno;

	/* cppcheck-suppress readdirCalled ; the stream is our own */
	while (!err && (entry = readdir(dir))) {
		char *child;

		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;
		if (asprintf(&child, "%s/%s", path, entry->d_name) < 0) {
			err = -ENOMEM;
			break;
		}
		err = mmap3_cgroup_list(child, pids);
		free(child);
	}
	closedir(dir);
	return err;
}
