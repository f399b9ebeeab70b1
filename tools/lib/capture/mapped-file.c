// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Opening a mapped file, wherever it is by now, and copying it into the cache. */
#include "clock.h"
#include "find/kind.h"
#include "find/verify.h"
#include "internal.h"
#include "names/embedded.h"
#include "system/inode.h"
#include "system/maps.h"

/* Whether a file with the build ID @id has every identity of the record. MMAP2 gives only one. */
static bool is_recorded(int fd, const struct build_id *id, const struct mmap3_file *file)
{
	if (has_build_id(file) && !mmap3_build_id_matches(id, file))
		return false;
	if (file->flags & MMAP3_FILE_INODE)
		return is_recorded_inode(fd, file);
	return has_build_id(file);
}

/* Returns a descriptor if the file at the recorded path is the recorded one. */
static int open_in_place(struct copier *copier, const struct mmap3_file *file)
{
	struct image image;
	int fd = -ESTALE;

	reach_begin(&copier->reach, file);
	if (mmap3_image_open(&image, reach_open(&copier->reach, file->path)))
		return -ENOENT;
	if (is_recorded(image.fd, &image.id, file) &&
	    (!file->file_id || mmap3_compare_version(image.fd, file->file_id) != VERSION_REWRITTEN)) {
		fd = image.fd;
		image.fd = -1;
	}
	mmap3_image_close(&image);
	return fd;
}

bool mmap3_is_in_place(struct copier *copier, const struct mmap3_file *file)
{
	int fd = open_in_place(copier, file);
	bool found = fd >= 0;

	close_fd(&fd);
	return found;
}

/* A package manager unlinks a file and never writes to it, so a descriptor is as good as a copy. */
bool mmap3_hold_packaged_file(struct copier *copier, const struct mmap3_file *file)
{
	struct cache_key key;
	int fd;

	if (needs_live_mapping(file) || !mmap3_is_packaged_path(file->path) ||
	    !mmap3_reach_is_local(&copier->reach, file->path))
		return false;
	fd = open_in_place(copier, file);
	if (fd < 0)
		return false;
	mmap3_cache_key_file(&key, file);
	return mmap3_hold(copier->keeper, &key, fd, 0);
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

/* The state of the attempts to copy one file. @err is the most telling of their results. */
struct capture {
	struct copier *copier;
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

/* The way by which a file was opened */
enum route {
	BY_OUR_PATH,
	BY_ITS_ROOT,
	/* Through the process's own reference to the file, or one that we took in time */
	BY_REFERENCE,
};

/* Returns -ENOEXEC unless the mapped part of @fd is ELF. *@id is the whole file's build ID. */
static int read_id(const struct mapping *mapping, int fd, struct build_id *id)
{
	struct file_part part;
	struct image image;
	int err;

	err = mmap3_image_open(&image, fcntl(fd, F_DUPFD_CLOEXEC, 0));
	*id = image.id;
	if (err == -ENOEXEC && !mmap3_likely_holds_jit_code(mapping->file))
		err = mmap3_image_open_mapped(&image, fd, mapping->offset, &part);
	mmap3_image_close(&image);
	return err;
}

/* For a file that is not ELF now: whether it may have been when it was mapped */
static bool may_have_been_elf(const struct mapping *mapping, int fd)
{
	const struct mmap3_file *file = mapping->file;
	struct inode_status status;

	if (has_build_id(file) || mmap3_inode_status(fd, &status) || !is_recorded_inode(fd, file))
		return true;
	return timespec_ns(status.mtime) > mapping->time && !mmap3_likely_holds_jit_code(file);
}

/* Returns -ESTALE if @fd is not the file as it was mapped. */
static int store_file(struct capture *c, int fd, enum route route)
{
	const struct mmap3_file *file = c->mapping->file;
	struct span span = { .until = clock_ns(CLOCK_REALTIME) };
	struct inode_status status;
	struct cache_key key;
	struct build_id id;
	int err;

	err = read_id(c->mapping, fd, &id);
	if (err)
		return err == -ENOEXEC && may_have_been_elf(c->mapping, fd) ? -ESTALE : err;
	if (mmap3_inode_status(fd, &status) || !is_recorded(fd, &id, file))
		return -ESTALE;

	mmap3_cache_key_file(&key, file);
	span.since = timespec_ns(status.ctime);
	if (!has_mapped_bytes(c->mapping, fd, timespec_ns(status.mtime), route == BY_REFERENCE,
			      &span.since)) {
		if (!has_build_id(file))
			return -ESTALE;
		/* It has the right build ID, so keep it, but not as the recorded version. */
		key.version = 0;
	}
	err = mmap3_cache_store(&c->copier->cache, &key, span, fd,
				route == BY_OUR_PATH ? file->path : NULL);
	if (!err)
		*c->valid = span;
	return err;
}

/* Takes over @fd, which may be an error. Returns true if no other way is worth trying. */
static bool try_descriptor(struct capture *c, int fd, enum route route)
{
	int err = fd < 0 ? fd : store_file(c, fd, route);
	bool final = !err || err == -EFBIG || err == -ENOEXEC || is_out_of_space(err);

	close_fd(&fd);
	/* A reference may be to any of the process's files, so its failure says little. */
	if (final || err == -ETIMEDOUT || (route != BY_REFERENCE && c->err == -ENOENT))
		c->err = err;
	return final;
}

static bool try_path(struct capture *c, const char *path, enum route route)
{
	return try_descriptor(c, reach_open(&c->copier->reach, path), route);
}

static bool try_reference(const char *path, void *capture)
{
	return try_path(capture, path, BY_REFERENCE);
}

/* The entry of map_files is named after the present range, which need not be the record's. */
static bool try_map_file(struct capture *c)
{
	const struct mapping *mapping = c->mapping;
	struct proc_mapping now;
	char path[PATH_MAX];

	return !mmap3_proc_find_mapping(mapping->pid, mapping->start, &now) &&
	       try_reference(mmap3_proc_map_file_path(path, mapping->pid, &now), c);
}

static int store_from_anywhere(struct capture *c, const struct cache_key *key)
{
	const char *name = c->mapping->file->path;
	pid_t pid = c->mapping->pid;
	char path[PATH_MAX];

	if (try_path(c, name, BY_OUR_PATH) ||
	    try_descriptor(c, mmap3_open_held(c->copier->keeper, key), BY_REFERENCE) ||
	    try_path(c, mmap3_proc_root_path(path, pid, name), BY_ITS_ROOT) ||
	    try_reference(mmap3_proc_exe_path(path, pid), c) || try_map_file(c))
		return c->err;

	/* Without privilege, a memfd can be reached only while the process keeps it open. */
	mmap3_proc_for_each_open(pid, name, try_reference, c);
	return c->err;
}

/*
 * A copy of the same version from another time is used only if the file is out of reach,
 * because libmmap3 0.1 goes by the times alone and would not find that copy.
 */
int mmap3_capture_file(struct copier *copier, const struct mapping *mapping, struct span *valid)
{
	struct capture c = { .copier = copier, .mapping = mapping, .valid = valid, .err = -ENOENT };
	struct cache *cache = &copier->cache;
	struct cache_entry entry;
	struct cache_key key;

	reach_begin(&copier->reach, mapping->file);
	mmap3_cache_key_file(&key, mapping->file);
	if (mmap3_cache_find(cache, &key, mapping->time, &entry)) {
		int err = store_from_anywhere(&c, &key);

		if (!err || mmap3_cache_find_file(cache, mapping->file, mapping->time, &entry))
			return err;
	}
	mmap3_cache_touch(entry.path);
	*valid = entry.span;
	return 0;
}
