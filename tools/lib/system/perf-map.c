// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <glob.h>
#include <stdio.h>

#include "access.h"
#include "clock.h"
#include "maps.h"
#include "perf-map.h"

/* In /proc/PID/stat, counting from the state */
#define FIELDS_BEFORE_START	19

/* The file gives it in clock ticks since the boot. */
__u64 mmap3_process_start_time(pid_t pid)
{
	char buf[512] = "", *field;

	mmap3_sys_read_string(mmap3_sys_open("/proc/%d/task/%d/stat", pid, pid), buf, sizeof(buf));
	field = strrchr(buf, ')');
	for (int i = 0; field && i <= FIELDS_BEFORE_START; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return 0;
	return clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
	       strtoull(field, NULL, 10) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

static bool is_older(const struct stat *st, __u64 started)
{
	return timespec_ns(st->st_mtim) + PROCESS_START_SLACK_NS < started;
}

/* The line lists the process's pid in each namespace, and the innermost is last. */
static int parse_nspid(char *line, bool whole, void *pid)
{
	return starts_with(line, "NSpid:\t") && sscanf(strrchr(line, '\t'), "%d", (pid_t *)pid) == 1;
}

/* No symbolic link is followed, because it would be resolved in our root directory. */
int mmap3_find_perf_map_place(struct reach *reach, pid_t pid, struct perf_map_place *place)
{
	int fd = mmap3_sys_open("/proc/%d/status", pid);
	struct stat theirs, ours;
	char path[PATH_MAX];

	*place = (struct perf_map_place){ .dir = -1, .pid = pid, .own_pid = pid };
	if (fd < 0)
		return -ESRCH;
	mmap3_sys_read_lines(fd, parse_nspid, &place->own_pid);

	mmap3_sys_path(path, "/proc/%d/root/tmp/perf-%d.map", pid, place->own_pid);
	if (mmap3_reach_check(reach, path) == -ETIMEDOUT)
		return -ETIMEDOUT;
	place->dir = open(mmap3_proc_root_path(path, pid, "/tmp"), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (place->dir < 0)
		return -ESRCH;
	place->started = mmap3_process_start_time(pid);
	place->contained = place->own_pid != pid || fstat(place->dir, &theirs) || stat("/tmp", &ours) ||
			   theirs.st_dev != ours.st_dev || theirs.st_ino != ours.st_ino;
	return 0;
}

int mmap3_open_perf_map(const struct perf_map_place *place)
{
	char name[32];
	struct stat st;
	int fd;

	snprintf(name, sizeof(name), "perf-%d.map", place->own_pid);
	fd = mmap3_open_regular_at(place->dir, name, O_NOFOLLOW);
	if (fd < 0 || fstat(fd, &st) || !is_older(&st, place->started))
		return fd;
	close(fd);
	return -ESTALE;
}

int mmap3_list_stale_perf_maps(struct reach *reach, struct pid_set *pids)
{
	struct stat st;
	glob_t files;
	int err = 0;

	reach_begin(reach, NULL);
	if (mmap3_reach_check(reach, "/tmp/.") || glob("/tmp/perf-*.map", GLOB_NOSORT, NULL, &files))
		return 0;
	for (char **path = files.gl_pathv; *path && !err; path++) {
		pid_t pid = atoi(*path + strlen("/tmp/perf-"));

		if (!lstat(*path, &st) && is_older(&st, mmap3_process_start_time(pid)))
			err = mmap3_pids_add(pids, pid);
	}
	globfree(&files);
	return err;
}
