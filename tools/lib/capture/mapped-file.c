// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Opening a mapped file, wherever it is by now, and copying it into the cache. */
#include "base/files.h"
#include "clock.h"
#include "find/verify.h"
#include "internal.h"
#include "names/image.h"
#include "system/inode.h"
#include "system/maps.h"

/* Whether @image has every identity that the record gives. MMAP2 gives only one. */
static bool is_recorded(const struct image *image, const struct mmap3_file *file)
{
	if (has_build_id(file) && !mmap3_build_id_matches(&image->id, file))
		return false;
	if (file->flags & MMAP3_FILE_INODE)
		return is_recorded_inode(image->fd, file);
	return has_build_id(file);
}

static bool in_system_directory(const char *path)
{
	static const char * const dirs[] = {
		"/usr/", "/lib/", "/lib32/", "/lib64/", "/bin/", "/sbin/", "/nix/store/",
	};

	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++)
		if (starts_with(path, dirs[i]))
			return true;
	return false;
}

/* If a package manager replaces such a file, it can be reached while the process lives. */
bool mmap3_is_system_file(const struct mmap3_file *file)
{
	struct image image;
	bool same;

	if (needs_live_mapping(file) || !in_system_directory(file->path) ||
	    mmap3_image_open(&image, open_regular(file->path)))
		return false;
	same = is_recorded(&image, file);
	mmap3_image_close(&image);
	return same;
}

/* While the mapping exists, its inode number and device cannot pass to another file. */
static bool is_still_mapped(const struct mapping *mapping)
{
	const struct mmap3_file *file = mapping->file;
	struct proc_mapping now;

	return !mmap3_proc_find_mapping(mapping->pid, mapping->start, &now) &&
	       now.start <= mapping->start && now.ino == file->ino && now.maj == file->maj &&
	       now.min == file->min;
}

static __u64 block_ctime(const struct perf_file_id *id)
{
	return id->ctime_sec < 0 ? 0 : id->ctime_sec * NSEC_PER_SEC + id->ctime_nsec;
}

/* The state of the attempts to copy one file. @err is the result of the last. */
struct capture {
	struct cache *cache;
	const struct mapping *mapping;
	struct span *valid;
	int err;
};

/*
 * Whether @fd, which is the recorded inode, still has the bytes that were mapped.
 * If so, moves *@since, its change time, back to when it is known to have had them.
 */
static bool has_mapped_bytes(const struct mapping *mapping, int fd, __u64 mtime, bool from_process,
			     __u64 *since)
{
	const struct mmap3_file *file = mapping->file;
	/*
	 * An unlink or a rename moves the change time, and such files are the ones that
	 * need copying. Allow it if there is other evidence that this is the right file.
	 */
	bool allow_metadata_change = from_process || has_build_id(file);
	enum version_match match;

	if (!file->file_id) {
		if (*since > mapping->time && allow_metadata_change && mtime <= mapping->time)
			*since = mapping->time;
		return *since <= mapping->time;
	}

	match = mmap3_compare_version(fd, file->file_id);
	if (match == VERSION_REWRITTEN ||
	    (match == VERSION_METADATA_CHANGED && !allow_metadata_change))
		return false;
	if (needs_live_mapping(file) && !is_still_mapped(mapping))
		return false;
	if (needs_own_copy(file))
		*since = mapping->time;
	else
		*since = min(block_ctime(file->file_id), mapping->time);
	return true;
}

/* Returns -ESTALE if @image is not the file as it was mapped. @now is from before its open. */
static int store_image(struct capture *c, const struct image *image, bool from_process, __u64 now)
{
	const struct mmap3_file *file = c->mapping->file;
	struct inode_status status;
	struct cache_key key;
	struct span span;
	int err;

	if (mmap3_inode_status(image->fd, &status) || !is_recorded(image, file))
		return -ESTALE;

	mmap3_cache_key_file(&key, file);
	span = (struct span){ timespec_ns(status.ctime), now };
	if (!has_mapped_bytes(c->mapping, image->fd, timespec_ns(status.mtime), from_process,
			      &span.since)) {
		if (!has_build_id(file))
			return -ESTALE;
		/* It has the right build ID, so keep it, but not as the recorded version. */
		key.version = 0;
	}
	err = mmap3_cache_store(c->cache, &key, span, image->fd);
	if (!err)
		*c->valid = span;
	return err;
}

/*
 * Takes over @fd, which may be an error. @from_process says that it was opened through the
 * process's own reference to the file. Returns true if no other way is worth trying.
 */
static bool try_descriptor(struct capture *c, int fd, bool from_process)
{
	__u64 now = clock_ns(CLOCK_REALTIME);
	struct image image;

	c->err = mmap3_image_open(&image, fd);
	if (!c->err)
		c->err = store_image(c, &image, from_process, now);
	mmap3_image_close(&image);
	return !c->err || c->err == -EFBIG || is_out_of_space(c->err);
}

static bool try_open_file(int fd, void *capture)
{
	return try_descriptor(capture, fd, true);
}

/* The entry of map_files is named after the present range, which need not be the record's. */
static int open_map_file(const struct mapping *mapping)
{
	struct proc_mapping now;
	char path[PATH_MAX];
	int err = mmap3_proc_find_mapping(mapping->pid, mapping->start, &now);

	if (err)
		return err;
	return open_regular(mmap3_proc_map_file_path(path, mapping->pid, &now));
}

static int store_from_anywhere(struct capture *c)
{
	const char *name = c->mapping->file->path;
	pid_t pid = c->mapping->pid;
	char path[PATH_MAX];

	if (try_descriptor(c, open_regular(name), false) ||
	    try_descriptor(c, open_regular(mmap3_proc_root_path(path, pid, name)), false) ||
	    try_descriptor(c, open_regular(mmap3_proc_exe_path(path, pid)), true) ||
	    try_descriptor(c, open_map_file(c->mapping), true))
		return c->err;

	/* Without privilege, a memfd can be reached only while the process keeps it open. */
	mmap3_proc_reopen_files(pid, name, try_open_file, c);
	return c->err;
}

/*
 * A copy of the same version from another time is used only if the file is out of reach,
 * because libmmap3 0.1 goes by the times alone and would not find that copy.
 */
int mmap3_capture_file(struct cache *cache, const struct mapping *mapping, struct span *valid)
{
	struct capture c = { .cache = cache, .mapping = mapping, .valid = valid };
	struct cache_entry entry;
	struct cache_key key;

	mmap3_cache_key_file(&key, mapping->file);
	if (mmap3_cache_find(cache, &key, mapping->time, &entry)) {
		int err = store_from_anywhere(&c);

		if (!err || mmap3_cache_find_file(cache, mapping->file, mapping->time, &entry))
			return err;
	}
	mmap3_cache_touch(entry.path);
	*valid = entry.span;
	return 0;
}
