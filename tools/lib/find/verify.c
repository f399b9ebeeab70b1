// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <linux/magic.h>

#include "clock.h"
#include "recording.h"
#include "system/inode.h"
#include "verify.h"

/* A runtime may write the names of its code this long before it makes the code executable. */
#define NAMING_AHEAD_NS	(2 * NSEC_PER_SEC)

/* A generation of 0 is unknown, as in the records that were made from /proc. */
bool mmap3_same_inode(const struct mmap3_file *a, const struct mmap3_file *b)
{
	return a->maj == b->maj && a->min == b->min && a->ino == b->ino &&
	       (!a->ino_generation || !b->ino_generation ||
		a->ino_generation == b->ino_generation) &&
	       file_id_same_inode(a->file_id, b->file_id);
}

static bool has_recorded_number(int fd, __u64 fs_type, const struct mmap3_file *file)
{
	struct mmap3_file mapped = {};
	struct inode_status status;

	if (mmap3_inode_status(fd, &status))
		return false;
	if (status.ino == file->ino && status.maj == file->maj && status.min == file->min)
		return true;

	/* A mapping has another device than stat() on Btrfs, and on overlayfs another number too. */
	if (status.ino != file->ino && fs_type != OVERLAYFS_SUPER_MAGIC)
		return false;
	return mmap3_inode_as_mapped(fd, &mapped) && mmap3_same_inode(&mapped, file);
}

/* False if either handle is unknown. */
static bool has_other_handle(int fd, const struct perf_file_id *id)
{
	struct inode_handle handle;

	if (!id || !id->handle_bytes || !mmap3_inode_handle(fd, &handle))
		return false;
	return handle.type != id->handle_type || handle.size != id->handle_bytes ||
	       memcmp(handle.bytes, id + 1, id->handle_bytes);
}

enum inode_match mmap3_compare_inode(int fd, const struct mmap3_file *file)
{
	__u32 generation;
	__u64 fs_type;

	if (!(file->flags & MMAP3_FILE_INODE) || mmap3_inode_fs_type(fd, &fs_type))
		return INODE_OTHER;
	if (!has_recorded_number(fd, fs_type, file) || has_other_handle(fd, file->file_id))
		return INODE_OTHER;
	if (!file->ino_generation || !mmap3_inode_generation(fd, fs_type, &generation))
		return INODE_SAME_NUMBER;
	return generation == (__u32)file->ino_generation ? INODE_SAME_GENERATION : INODE_OTHER;
}

/* Compare @time with the block's change time. */
static int compare_time(struct timespec time, const struct perf_file_id *id)
{
	if (time.tv_sec != id->ctime_sec)
		return compare_numbers(time.tv_sec, id->ctime_sec);
	return compare_numbers((__u32)time.tv_nsec, id->ctime_nsec);
}

enum version_match mmap3_compare_version(int fd, const struct perf_file_id *id)
{
	struct inode_status status;

	if (mmap3_inode_status_synced(fd, &status) || status.size != id->size)
		return VERSION_REWRITTEN;
	if (!compare_time(status.ctime, id))
		return VERSION_SAME;
	if (compare_time(status.ctime, id) > 0 && compare_time(status.mtime, id) <= 0)
		return VERSION_METADATA_CHANGED;
	return VERSION_REWRITTEN;
}

static bool was_stale_at_start(const struct mmap3_reader *reader, __u32 pid)
{
	char *list = (char *)mmap3_reader_info(reader, "stale_perf_maps");
	unsigned long listed;

	while (list && (listed = strtoul(list, &list, 10)))
		if (listed == pid)
			return true;
	return false;
}

bool mmap3_perf_map_is_stale(const struct mmap3_reader *reader, __u32 pid, __u64 modified,
			     const struct mmap3_map *map)
{
	/* A snapshot or a fork may report a mapping long after its mmap(), so its age is unknown. */
	if ((map->origin == PERF_MMAP_ORIGIN_SNAPSHOT || map->origin == PERF_MMAP_ORIGIN_FORK) &&
	    !was_stale_at_start(reader, pid))
		return false;
	return modified + NAMING_AHEAD_NS < mmap3_time_of_day(reader, map->time);
}
