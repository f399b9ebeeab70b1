// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Copying the perf map files of JIT compilers into the cache. Such a file grows until its
 * process exits, so it is copied only at the end. One in a container is held open until then,
 * and so is its directory, because a JVM may write the file only as it exits.
 */
#include "clock.h"
#include "find/map-owner.h"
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

/* Returns -ESRCH if neither the file nor its place is held. */
static int open_held(struct mmap3_keeper *keeper, const struct cache_key *key, __u32 pid)
{
	int fd = mmap3_open_held(keeper, key);

	return fd >= 0 ? fd : open_in_held_place(keeper, pid);
}

/* @path is set if the file is in our own /tmp. */
static int open_in_place(struct copier *copier, __u32 pid, char path[PATH_MAX])
{
	struct perf_map_place place;
	int err, fd;

	reach_begin(&copier->reach, NULL);
	err = mmap3_find_perf_map_place(&copier->reach, pid, &place);
	if (!place.contained)
		mmap3_format_path(path, "/tmp/perf-%u.map", pid);
	if (err == -ESRCH)
		return mmap3_reach_check(&copier->reach, path) ?: mmap3_open_regular_at(AT_FDCWD, path, O_NOFOLLOW);
	/* If it is older than the process that has the pid now, it may be that of the one we want. */
	fd = err ?: mmap3_open_perf_map(&place);
	if (fd == -ESTALE && *path)
		fd = mmap3_open_regular_at(AT_FDCWD, path, O_NOFOLLOW);
	close_fd(&place.dir);
	return fd;
}

/* One attempt to copy the file of @process, which is @owner */
struct attempt {
	struct copier *copier;
	struct mmap3_reader *reader;
	const struct jit_process *process;
	struct map_owner owner;
	struct cache_key key;
};

/* A copy must serve no other process with the pid. */
static struct span span_of_copy(const struct attempt *a)
{
	const struct mmap3_keeper *keeper = a->copier->keeper;
	const struct map_owner *owner = &a->owner;
	struct span span = owner->life;
	__u64 since = keeper->started;

	if (keeper->is_series) {
		since = max(mmap3_time_of_day(a->reader, a->process->earliest), owner->running_since);
		since = min(since, owner->alive);
	}
	span.since = max(span.since, since);
	span.until = min(span.until, clock_ns(CLOCK_REALTIME));
	return span;
}

/* Takes over @fd, which may be an error. @path is NULL unless the file is in our own /tmp. */
static int store_if_owned(const struct attempt *a, int fd, const char *path)
{
	struct growing_log log = { .key = &a->key, .span = span_of_copy(a), .origin = path, .fd = fd };
	const struct map_owner *owner = &a->owner;
	int err = -ESTALE;
	__u64 modified;
	struct stat st;

	if (fd < 0)
		return fd;
	modified = fstat(fd, &st) ? 0 : timespec_ns(st.st_mtim);
	log.may_be_rewritten = owner->running_since || modified <= owner->exited;
	if (modified && span_covers(owner->written, modified) &&
	    !mmap3_perf_map_is_stale(a->reader, path ? owner->use.pid : 0, modified, &a->process->map))
		err = mmap3_store_growing(a->copier, &log);
	close(fd);
	return err;
}

int mmap3_capture_perf_map(struct copier *copier, struct mmap3_reader *reader, const struct jit_process *process)
{
	struct attempt a = { .copier = copier, .reader = reader, .process = process };
	__u32 pid = process->maker.pid;
	struct cache_entry entry;
	char path[PATH_MAX] = "";
	int err, fd;

	a.owner = mmap3_map_owner(reader, &process->maker);
	mmap3_cache_key_perf_map(&a.key, pid, copier->keeper->boot_id);
	fd = open_held(copier->keeper, &a.key, pid);
	err = store_if_owned(&a, fd, NULL);
	/* What is held may be left from an earlier process with the pid. */
	if (fd == -ESRCH || (err && (a.owner.use.previous_end || a.owner.running_since))) {
		fd = open_in_place(copier, pid, path);
		err = store_if_owned(&a, fd, *path ? path : NULL);
	}
	/* It may have been copied for the last time when its process exited. */
	if ((fd < 0 || err == -ESTALE) && copier->keeper->is_series &&
	    !mmap3_cache_find(&copier->cache, &a.key, a.owner.alive, &entry))
		return 0;
	return err;
}

static __u64 hash_place(const struct perf_map_place *place)
{
	return place->pid;
}

/* @successor is the start of the process that has the pid now, or 0. It may have written the file. */
static void copy_last_time(struct copier *copier, const struct cache_key *key, const struct perf_map_place *place,
			   __u64 successor)
{
	__u64 since = max(place->started, copier->keeper->started);
	struct growing_log log = {
		.key = key,
		.span = { since, successor ?: clock_ns(CLOCK_REALTIME) },
		.fd = open_held(copier->keeper, key, place->pid),
		.may_be_rewritten = true,
	};
	struct stat st;

	if (log.fd < 0)
		return;
	if (!fstat(log.fd, &st) && (!successor || timespec_ns(st.st_mtim) + PROCESS_START_SLACK_NS < successor))
		mmap3_store_growing(copier, &log);
	close(log.fd);
}

static void retire(struct copier *copier, struct perf_map_place *place, __u64 successor)
{
	struct mmap3_keeper *keeper = copier->keeper;
	struct cache_key key;
	int fd;

	mmap3_cache_key_perf_map(&key, place->pid, keeper->boot_id);
	copy_last_time(copier, &key, place, successor);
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
		__u64 started = mmap3_process_start_time(place->pid);

		if (is_gone(place->pid))
			retire(copier, place, 0);
		else if (place->started && started > place->started + PROCESS_START_SLACK_NS)
			retire(copier, place, started);
	}
}
