/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERF_MMAP3_SCRATCH_H
#define PERF_MMAP3_SCRATCH_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum scratch_fs {
	/* Under $TMPDIR or /tmp, whatever that is. Needs no privilege. */
	FS_ANY,
	/* Under $SCRATCH if that is ext4, or else on a loop device. */
	FS_EXT4,
	FS_TMPFS,
	/* On ext4. What is put in "../lower" shows through; "../upper" is there too. */
	FS_OVERLAY,
	/* The rest are on a loop device. */
	FS_XFS,
	FS_BTRFS,
	/* With 128-byte inodes, which hold times in whole seconds. */
	FS_EXT4_COARSE,
};

struct scratch {
	/* The directory, as a record would spell it. */
	char dir[PATH_MAX];
	char top[PATH_MAX];
	char mounts[8][PATH_MAX];
	int nr_mounts;
	bool own_namespace;
};

/*
 * Make an empty directory on @fs and change into it. Mounts are made in a new
 * mount namespace, so call it before starting threads. Returns NULL, or the
 * reason to skip the test.
 */
const char *scratch_enter(struct scratch *s, enum scratch_fs fs);

/*
 * Make directory @dir and mount a filesystem that needs no device on it, until
 * scratch_leave(). Returns 0 or a negative errno, like the next.
 */
int scratch_mount(struct scratch *s, const char *type, const char *dir, const char *options);

/* Make @dir ready for a mount of the caller's own, which scratch_leave() undoes. */
int scratch_mount_point(struct scratch *s, const char *dir);

/* Remove it all. Harmless on a zeroed @s. */
void scratch_leave(struct scratch *s);

/* Descend into new directories until the path has at least @len bytes. */
int scratch_descend(struct scratch *s, size_t len);

/* Make Btrfs subvolume @name here, as a snapshot of @source unless that is NULL. */
int make_subvolume(const char *name, const char *source);

/* How many pages of @fd are cached, or a negative errno. Maps it PROT_NONE. */
long file_cached_pages(int fd);

/* Drop all of @fd, which nobody may have mapped, from the page cache. */
int file_evict(int fd);

#endif
