// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Copying the perf map files of JIT compilers into the cache. Such a file grows until its
 * process exits, so it is copied only at the end. One in a container is held open until then.
 */
#include "base/files.h"
#include "clock.h"
#include "find/verify.h"
#include "internal.h"
#include "system/maps.h"

static int held_fd(const struct mmap3_keeper *keeper, __u32 pid)
{
	for (int i = 0; i < keeper->nr_held; i++)
		if (keeper->held[i].pid == pid)
			return keeper->held[i].fd;
	return -ENOENT;
}

bool mmap3_hold_perf_map(struct mmap3_keeper *keeper, __u32 pid)
{
	bool contained;
	int fd;

	if (held_fd(keeper, pid) >= 0 || keeper->nr_held == MAX_HELD_PERF_MAPS)
		return true;
	fd = mmap3_proc_open_perf_map(pid, &contained);
	if (fd < 0)
		return !contained;
	if (contained) {
		keeper->held[keeper->nr_held].pid = pid;
		keeper->held[keeper->nr_held++].fd = fd;
	} else {
		close(fd);
	}
	return true;
}

static int open_perf_map(const struct mmap3_keeper *keeper, __u32 pid)
{
	int fd = held_fd(keeper, pid);
	char path[PATH_MAX];
	bool contained;

	if (fd >= 0)
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	fd = mmap3_proc_open_perf_map(pid, &contained);
	if (fd != -ESRCH)
		return fd;
	mmap3_format_path(path, "/tmp/perf-%u.map", pid);
	return mmap3_open_regular_at(AT_FDCWD, path, O_NOFOLLOW);
}

int mmap3_capture_perf_map(struct mmap3_keeper *keeper, __u32 pid, const struct mmap3_map *map,
			   __u64 mapped_at)
{
	struct span span = { keeper->started, clock_ns(CLOCK_REALTIME) };
	int err = -ESTALE, fd = open_perf_map(keeper, pid);
	struct cache_key key;
	struct stat st;

	if (fd < 0)
		return -ENOENT;
	mmap3_cache_key_perf_map(&key, pid, keeper->boot_id);
	if (!fstat(fd, &st) && !mmap3_perf_map_is_stale(timespec_ns(st.st_mtim), map, mapped_at))
		err = mmap3_cache_store(&keeper->cache, &key, span, fd);
	close(fd);
	return err;
}
