// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Copying jitdump files into the cache. Such a file grows until its process exits, so it is
 * copied only at the end. It is held open until then, since it may vanish with its container.
 */
#include "clock.h"
#include "find/jitdump.h"
#include "internal.h"

void mmap3_hold_jitdump(struct copier *copier, const struct mmap3_file *file, __u32 pid)
{
	struct cache_key key;
	char path[PATH_MAX];
	int fd;

	mmap3_cache_key_jitdump(&key, file, copier->keeper->boot_id);
	if (mmap3_is_held(copier->keeper, &key))
		return;
	fd = mmap3_open_mapped_jitdump(&copier->reach, file, pid, path);
	if (fd >= 0)
		mmap3_hold(copier->keeper, &key, fd, pid);
}

static int store(struct copier *copier, const struct cache_key *key, int fd, const char *origin)
{
	const struct growing_log log = {
		.key = key, .span = { copier->keeper->started, clock_ns(CLOCK_REALTIME) }, .origin = origin, .fd = fd,
	};

	return mmap3_store_growing(copier, &log);
}

int mmap3_capture_jitdump(struct copier *copier, const struct mmap3_file *file, __u32 pid)
{
	struct cache_key key;
	char path[PATH_MAX];
	int err, fd = mmap3_open_mapped_jitdump(&copier->reach, file, pid, path);
	bool in_place = fd >= 0 && !strcmp(path, file->path);

	mmap3_cache_key_jitdump(&key, file, copier->keeper->boot_id);
	if (fd < 0)
		fd = mmap3_open_held(copier->keeper, &key);
	/* It may have been copied for the last time when its process exited. */
	if (fd < 0)
		return copier->keeper->is_series && mmap3_cache_has(&copier->cache, &key) ? 0 : fd;
	err = store(copier, &key, fd, in_place ? path : NULL);
	close(fd);
	return err;
}

/* No other thread changes the table, so reading it needs no lock. */
void mmap3_retire_jitdumps(struct copier *copier)
{
	struct mmap3_keeper *keeper = copier->keeper;

	for (size_t i = keeper->held.nr; i--;) {
		struct held_file held = keeper->held.items[i];

		if (!held.writer || !is_gone(held.writer))
			continue;
		store(copier, &held.key, held.fd, NULL);
		mmap3_release_held(keeper, &held.key);
	}
}
