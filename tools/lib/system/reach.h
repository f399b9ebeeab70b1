/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Opening a path without hanging on it. A recording may name a file on any mount, whose server
 * may have stopped. So a scout goes first, unless the path is plainly on a local file system.
 * If it is not back by a deadline, the mount counts as stalled until it is.
 */
#ifndef MMAP3_SYSTEM_REACH_H
#define MMAP3_SYSTEM_REACH_H

#include <mmap3/reader.h>

#include "base/files.h"
#include "mounts.h"
#include "scout.h"

/* Nothing waits longer than this without saying what for. */
#define ANNOUNCE_AFTER_MS	1500

/* @where is a remote mount, or else a directory or a file. @device is that of the file being sought. */
struct stall {
	char *where;
	__u64 device;
	struct scout scout;
};

/**
 * struct reach - for one thread at a time; zero it, and set the first four members
 * @deadline_ms: how long to wait for one path
 * @announce: is told of a long wait; may be NULL
 * @hurried: returns true once the user wants an end, which cuts waits short; may be NULL
 * @sought: with @device, see reach_begin()
 * @stalled: a path has been given up since reach_begin()
 * @hurried_stalls: how many were given up because of @hurried
 */
struct reach {
	int deadline_ms;
	void (*announce)(void *arg, const char *what);
	bool (*hurried)(void *arg);
	void *arg;

	const char *sought;
	__u64 device;
	bool stalled;
	int hurried_stalls;
	struct remote_mounts mounts;
	struct scout scout;
	struct stall *stalls;
	size_t nr_stalls, stalls_capacity;
};

/*
 * The next paths are ways to one mapped file, or to anything if that is NULL. Many paths lead
 * to one mount through /proc, and the file's device identifies it.
 */
static inline void reach_begin(struct reach *reach, const struct mmap3_file *file)
{
	reach->sought = file ? file->path : NULL;
	reach->device = file ? (__u64)file->maj << 32 | file->min : 0;
	reach->stalled = false;
}

/* Whether @path exists on a local file system, and has no symbolic link in it */
bool mmap3_reach_is_local(struct reach *reach, const char *path);
/* Returns 0 if @path may be used, -ETIMEDOUT if it has stalled, or why it cannot be opened. */
int mmap3_reach_check(struct reach *reach, const char *path);
void mmap3_reach_release(struct reach *reach);

/* open_regular() after mmap3_reach_check() */
static inline int reach_open(struct reach *reach, const char *path)
{
	int err = mmap3_reach_check(reach, path);

	return err ? err : open_regular(path);
}

#endif /* MMAP3_SYSTEM_REACH_H */
