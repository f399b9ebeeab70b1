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

bool mmap3_hold(struct mmap3_keeper *keeper, const struct cache_key *key, int fd)
{
	char name[NAME_SIZE];
	struct held_file held = { mmap3_is_scarce(fd) ? NULL : strdup(name_of(key, name)), fd };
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

/* The descriptor stays open for as long as the keeper lives. */
static int held_fd(struct mmap3_keeper *keeper, const struct cache_key *key)
{
	const struct held_file *held;
	char name[NAME_SIZE];
	int fd;

	name_of(key, name);
	pthread_mutex_lock(&keeper->lock);
	held = table_find(&keeper->held, hash_string(0, name), has_name, name);
	fd = held ? held->fd : -ENOENT;
	pthread_mutex_unlock(&keeper->lock);
	return fd;
}

bool mmap3_is_held(struct mmap3_keeper *keeper, const struct cache_key *key)
{
	return held_fd(keeper, key) >= 0;
}

int mmap3_open_held(struct mmap3_keeper *keeper, const struct cache_key *key)
{
	int fd = held_fd(keeper, key);

	if (fd < 0)
		return fd;
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? -errno : fd;
}
