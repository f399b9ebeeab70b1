// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Files that are held open instead of being copied early: a package's, which an upgrade may
 * unlink, and a container's perf map file, which still grows and vanishes with the container.
 */
#include <stdio.h>
#include <sys/resource.h>

#include "internal.h"

#define NAME_SIZE	(2 * CACHE_NAME_SIZE + 24)

/* This many descriptors are left for the recorder's own work. */
#define SPARE_FDS	128

static const char *name_of(const struct cache_key *key, char name[NAME_SIZE])
{
	snprintf(name, NAME_SIZE, "%s/%s+%llx", key->group, key->tag, key->version);
	return name;
}

static bool has_name(const struct held_file *held, const char *name)
{
	return !strcmp(held->name, name);
}

/* Descriptors are given out from 0 up, so a high one shows that few are left. */
bool mmap3_is_scarce(int fd)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return true;
	if ((rlim_t)fd + SPARE_FDS < limit.rlim_cur)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &limit) || (rlim_t)fd + SPARE_FDS >= limit.rlim_cur;
}

bool mmap3_hold(struct mmap3_keeper *keeper, const struct cache_key *key, int fd, pid_t writer)
{
	char name[NAME_SIZE];
	struct held_file held = { mmap3_is_scarce(fd) ? NULL : strdup(name_of(key, name)), *key, writer, fd };
	bool added = false;

	pthread_mutex_lock(&keeper->lock);
	if (held.name && !table_find(&keeper->held, hash_string(0, name), has_name, name))
		added = table_add(&keeper->held, hash_string(0, name), &held);
	pthread_mutex_unlock(&keeper->lock);
	if (added)
		return true;
	free(held.name);
	close(fd);
	return mmap3_is_held(keeper, key);
}

/* The caller has the keeper's lock. */
static struct held_file *find_held(struct mmap3_keeper *keeper, const struct cache_key *key)
{
	char name[NAME_SIZE];

	name_of(key, name);
	return table_find(&keeper->held, hash_string(0, name), has_name, name);
}

bool mmap3_is_held(struct mmap3_keeper *keeper, const struct cache_key *key)
{
	bool held;

	pthread_mutex_lock(&keeper->lock);
	held = find_held(keeper, key);
	pthread_mutex_unlock(&keeper->lock);
	return held;
}

int mmap3_open_held(struct mmap3_keeper *keeper, const struct cache_key *key)
{
	const struct held_file *held;
	int fd = -ENOENT;

	pthread_mutex_lock(&keeper->lock);
	held = find_held(keeper, key);
	if (held)
		fd = fcntl(held->fd, F_DUPFD_CLOEXEC, 0);
	if (held && fd < 0)
		fd = -errno;
	pthread_mutex_unlock(&keeper->lock);
	return fd;
}

static __u64 hash_held(const struct held_file *held)
{
	return hash_string(0, held->name);
}

void mmap3_release_held(struct mmap3_keeper *keeper, const struct cache_key *key)
{
	struct held_file *held, released = { .fd = -1 };

	pthread_mutex_lock(&keeper->lock);
	held = find_held(keeper, key);
	if (held) {
		released = *held;
		table_remove(&keeper->held, held, hash_held);
	}
	pthread_mutex_unlock(&keeper->lock);
	free(released.name);
	close_fd(&released.fd);
}
