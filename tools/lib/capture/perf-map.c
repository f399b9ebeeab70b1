// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Copying the perf map files of JIT compilers into the cache. Such a file grows until its
 * process exits, so it is copied only at the end. One in a container is held open until then.
 */
#include "clock.h"
#include "find/verify.h"
#include "internal.h"
#include "system/maps.h"

bool mmap3_hold_perf_map(struct copier *copier, __u32 pid)
{
	struct cache_key key;
	bool contained;
	int fd;

	mmap3_cache_key_perf_map(&key, pid, copier->keeper->boot_id);
	if (mmap3_is_held(copier->keeper, &key))
		return true;
	reach_begin(&copier->reach, NULL);
	fd = mmap3_proc_open_perf_map(&copier->reach, pid, &contained);
	if (fd < 0)
		return !contained;
	if (!contained)
		close(fd);
	else if (!mmap3_hold(copier->keeper, &key, fd))
		__atomic_store_n(&copier->keeper->dropped_perf_map, true, __ATOMIC_RELEASE);
	return true;
}

/* @path is set if the file was opened in our own /tmp, and is empty otherwise. */
static int open_perf_map(struct copier *copier, const struct cache_key *key, __u32 pid,
			 char path[PATH_MAX])
{
	int fd = mmap3_open_held(copier->keeper, key);
	bool contained = true;

	reach_begin(&copier->reach, NULL);
	if (fd < 0)
		fd = mmap3_proc_open_perf_map(&copier->reach, pid, &contained);
	*path = '\0';
	if (!contained)
		mmap3_format_path(path, "/tmp/perf-%u.map", pid);
	if (fd != -ESRCH)
		return fd;
	fd = mmap3_reach_check(&copier->reach, path);
	return fd ? fd : mmap3_open_regular_at(AT_FDCWD, path, O_NOFOLLOW);
}

int mmap3_capture_perf_map(struct copier *copier, __u32 pid, const struct mmap3_map *map,
			   __u64 mapped_at)
{
	struct span span = { .since = copier->keeper->started };
	struct cache_key key;
	char path[PATH_MAX];
	int fd, err = -ESTALE;
	struct stat st;

	mmap3_cache_key_perf_map(&key, pid, copier->keeper->boot_id);
	fd = open_perf_map(copier, &key, pid, path);
	if (fd < 0)
		return fd;
	span.until = clock_ns(CLOCK_REALTIME);
	if (!fstat(fd, &st) && !mmap3_perf_map_is_stale(timespec_ns(st.st_mtim), map, mapped_at))
		err = mmap3_cache_store(&copier->cache, &key, span, fd, *path ? path : NULL);
	close(fd);
	return err;
}
