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
		mmap3_hold(copier->keeper, &key, fd);
}

int mmap3_capture_jitdump(struct copier *copier, const struct mmap3_file *file, __u32 pid)
{
	struct span span = { .since = copier->keeper->started, .until = clock_ns(CLOCK_REALTIME) };
	struct cache_key key;
	char path[PATH_MAX];
	int err, fd = mmap3_open_mapped_jitdump(&copier->reach, file, pid, path);
	bool in_place = fd >= 0 && !strcmp(path, file->path);

	mmap3_cache_key_jitdump(&key, file, copier->keeper->boot_id);
	if (fd < 0)
		fd = mmap3_open_held(copier->keeper, &key);
	if (fd < 0)
		return fd;
	err = mmap3_cache_store(&copier->cache, &key, span, fd, in_place ? path : NULL);
	close(fd);
	return err;
}
