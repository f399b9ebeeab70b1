// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Finding a cgroup, and the processes in and below it. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/vfs.h>

#include "internal.h"

static bool is_cgroup(const char *path)
{
	struct statfs fs;

	return !statfs(path, &fs) &&
	       (fs.f_type == CGROUP2_SUPER_MAGIC || fs.f_type == CGROUP_SUPER_MAGIC);
}

/* A controller is on cgroup2 unless a v1 hierarchy has claimed it. */
bool mmap3_cgroup_hierarchy(const char *controller, char root[PATH_MAX])
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char line[2 * PATH_MAX];
	struct mntent mount;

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

int mmap3_cgroup_open(struct mmap3_session *s)
{
	int err = mmap3_cgroup_find(s->opts.cgroup, &s->cgroup_path);

	if (err == -ENOMEM)
		return session_no_memory(s);
	if (err)
		return session_fail(s, err, "cgroup %s: no cgroup file system is mounted",
				    s->opts.cgroup);
	s->cgroup_fd = open(s->cgroup_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (s->cgroup_fd < 0)
		return session_fail(s, -errno, "cannot open cgroup %s: %m", s->cgroup_path);
	return 0;
}

/* Cgroups come and go meanwhile, and threaded ones list no processes: neither is an error. */
int mmap3_cgroup_list(const char *path, struct pid_set *pids)
{
	int err = mmap3_pids_read(pids, "%s/cgroup.procs", path);
	const struct dirent *entry;
	DIR *dir;

	if (err == -ENOMEM || err == -EMFILE)
		return err;
	dir = opendir(path);
	if (!dir)
		return mmap3_out_of_reach(-errno) ? 0 : -errno;

	/* cppcheck-suppress readdirCalled ; the stream is our own */
	for (err = 0; !err && (entry = readdir(dir)); ) {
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
