// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Copying the perf map files of JIT compilers into the cache. Such a file grows until its
 * process exits, so it is copied only at the end. One in a container is held open until then,
 * and so is its directory, because a JVM may write the file only as it exits.
 */
#include "clock.h"
#include "find/recording.h"
#include "find/verify.h"
#include "internal.h"

static bool is_place_of(const struct perf_map_place *place, pid_t pid)
{
	return place->pid == pid;
}

/* The caller closes the descriptor in *@place. */
static bool find_held_place(struct mmap3_keeper *keeper, pid_t pid, struct perf_map_place *place)
{
	const struct perf_map_place *held;

	pthread_mutex_lock(&keeper->lock);
	held = table_find(&keeper->held_places, pid, is_place_of, pid);
	if (held) {
		*place = *held;
		place->dir = fcntl(held->dir, F_DUPFD_CLOEXEC, 0);
	}
	pthread_mutex_unlock(&keeper->lock);
	return held;
}

/* Returns -ESRCH if no place is held for @pid. */
static int open_in_held_place(struct mmap3_keeper *keeper, pid_t pid)
{
	struct perf_map_place place;
	int fd;

	if (!find_held_place(keeper, pid, &place))
		return -ESRCH;
	fd = mmap3_open_perf_map(&place);
	close_fd(&place.dir);
	return fd;
}

/* Takes over the descriptor in @place. */
static bool hold_place(struct mmap3_keeper *keeper, const struct perf_map_place *place)
{
	bool held = false;

	pthread_mutex_lock(&keeper->lock);
	if (place->contained && !mmap3_is_scarce(place->dir))
		held = table_add(&keeper->held_places, place->pid, place);
	pthread_mutex_unlock(&keeper->lock);
	if (!held)
		close(place->dir);
	if (!held && place->contained)
		__atomic_store_n(&keeper->dropped_perf_map, true, __ATOMIC_RELEASE);
	return held;
}

bool mmap3_hold_perf_map(struct copier *copier, __u32 pid)
{
	struct mmap3_keeper *keeper = copier->keeper;
	struct perf_map_place place;
	struct cache_key key;
	int fd;

	mmap3_cache_key_perf_map(&key, pid, keeper->boot_id);
	if (mmap3_is_held(keeper, &key))
		return true;
	reach_begin(&copier->reach, NULL);
	fd = open_in_held_place(keeper, pid);
	if (fd == -ESRCH) {
		if (mmap3_find_perf_map_place(&copier->reach, pid, &place) || !hold_place(keeper, &place))
			return true;
		fd = mmap3_open_perf_map(&place);
	}
	if (fd >= 0)
		mmap3_hold(keeper, &key, fd, 0);
	return fd >= 0 || mmap3_proc_parent(pid) < 0;
}

/* @path is set if the file is in our own /tmp, and is empty otherwise. */
static int open_perf_map(struct copier *copier, const struct cache_key *key, __u32 pid,
			 char path[PATH_MAX])
{
	int err, fd = mmap3_open_held(copier->keeper, key);
	struct perf_map_place place;

	*path = '\0';
	if (fd < 0)
		fd = open_in_held_place(copier->keeper, pid);
	if (fd != -ESRCH)
		return fd;

	reach_begin(&copier->reach, NULL);
	err = mmap3_find_perf_map_place(&copier->reach, pid, &place);
	if (!place.contained)
		mmap3_format_path(path, "/tmp/perf-%u.map", pid);
	if (err == -ESRCH)
		return mmap3_reach_check(&copier->reach, path) ?: mmap3_open_regular_at(AT_FDCWD, path, O_NOFOLLOW);
	fd = err ?: mmap3_open_perf_map(&place);
	close_fd(&place.dir);
	return fd;
}

static int note_earliest(const struct mmap3_map *map, void *earliest)
{
	*(__u64 *)earliest = min(*(__u64 *)earliest, map->time);
	return 0;
}

/* A series lasts long enough for pids to be reused, so a copy must not serve an earlier process. */
static __u64 serves_since(const struct mmap3_keeper *keeper, struct mmap3_reader *reader, __u32 pid,
			  const struct mmap3_map *map)
{
	__u64 earliest = map->time;

	if (!keeper->is_series)
		return keeper->started;
	mmap3_reader_for_each_map(reader, pid, note_earliest, &earliest);
	return mmap3_time_of_day(reader, earliest);
}

int mmap3_capture_perf_map(struct copier *copier, struct mmap3_reader *reader, __u32 pid,
			   const struct mmap3_map *map)
{
	struct cache_entry entry;
	struct cache_key key;
	char path[PATH_MAX];
	int fd, err = -ESTALE;
	struct stat st;

	mmap3_cache_key_perf_map(&key, pid, copier->keeper->boot_id);
	fd = open_perf_map(copier, &key, pid, path);
	/* It may have been copied for the last time when its process exited. */
	if (fd < 0 && copier->keeper->is_series &&
	    !mmap3_cache_find(&copier->cache, &key, mmap3_time_of_day(reader, map->time), &entry))
		return 0;
	if (fd < 0)
		return fd;
	if (!fstat(fd, &st) && !mmap3_perf_map_is_stale(reader, *path ? pid : 0, timespec_ns(st.st_mtim), map))
		err = mmap3_store_growing(copier, &key, serves_since(copier->keeper, reader, pid, map), fd,
					  *path ? path : NULL);
	close(fd);
	return err;
}

static __u64 hash_place(const struct perf_map_place *place)
{
	return place->pid;
}

static void retire(struct copier *copier, struct perf_map_place *place)
{
	struct mmap3_keeper *keeper = copier->keeper;
	__u64 since = max(place->started, keeper->started);
	struct cache_key key;
	char path[PATH_MAX];
	int fd;

	mmap3_cache_key_perf_map(&key, place->pid, keeper->boot_id);
	fd = open_perf_map(copier, &key, place->pid, path);
	if (fd >= 0)
		mmap3_store_growing(copier, &key, since, fd, NULL);
	close_fd(&fd);
	mmap3_release_held(keeper, &key);

	fd = place->dir;
	pthread_mutex_lock(&keeper->lock);
	table_remove(&keeper->held_places, place, hash_place);
	pthread_mutex_unlock(&keeper->lock);
	close(fd);
}

/* No other thread changes the table, so reading it needs no lock. */
void mmap3_retire_perf_maps(struct copier *copier)
{
	for (size_t i = copier->keeper->held_places.nr; i--;) {
		struct perf_map_place *place = &copier->keeper->held_places.items[i];

		if (is_gone(place->pid))
			retire(copier, place);
	}
}
