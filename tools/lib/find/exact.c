// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Looking for the very file that was mapped: our copy of it, or the recorded inode itself.
 * The inode must match its file block or, without one, be unchanged since the mapping.
 * For a record that has a build ID and no inode, the path stands in for the inode.
 */
#include "base/files.h"
#include "clock.h"
#include "kind.h"
#include "recording.h"
#include "search.h"
#include "system/inode.h"
#include "system/maps.h"
#include "verify.h"

static void accept_image(struct search *search, const char *path, struct span span)
{
	mmap3_format_path(search->image_path, "%s", path);
	search->span = span;
	search->exact = true;
}

/* The record's build ID is that of the whole file, and not of one within it. */
static bool has_recorded_id(const struct search *search, int fd)
{
	struct image whole;
	bool matches;

	if (!has_build_id(search->file))
		return true;
	if (!search->part.base)
		return mmap3_build_id_matches(&search->image.id, search->file);
	matches = !mmap3_image_open(&whole, fcntl(fd, F_DUPFD_CLOEXEC, 0)) &&
		  mmap3_build_id_matches(&whole.id, search->file);
	mmap3_image_close(&whole);
	return matches;
}

static int open_image(struct search *search, int fd)
{
	return fd < 0 ? fd : mmap3_image_open_mapped(&search->image, fd, search->offset, &search->part);
}

static void reject_image(struct search *search)
{
	mmap3_image_close(&search->image);
	search->part = WHOLE_FILE;
}

static void try_cached_copy(struct search *search)
{
	struct cache *cache = mmap3_finder_cache(search->finder);
	struct cache_entry entry;
	int fd;

	if (!cache || mmap3_cache_find_file(cache, search->file, search->time, &entry))
		return;
	fd = open_regular(entry.path);
	if (!open_image(search, fd) && has_recorded_id(search, fd)) {
		mmap3_cache_touch(entry.path);
		accept_image(search, entry.path, entry.span);
	} else {
		reject_image(search);
	}
	close_fd(&fd);
}

/*
 * try_cached_copy() has found nothing by now. If the cache has copies with this file block
 * even so, they differ from each other, which shows that the file's contents have changed.
 */
static bool cache_shows_change(const struct search *search)
{
	struct cache *cache = mmap3_finder_cache(search->finder);
	struct cache_key key;

	mmap3_cache_key_file(&key, search->file);
	return cache && mmap3_cache_has(cache, &key);
}

static enum mmap3_symbol_status check_file_block(const struct search *search, int fd)
{
	const struct mmap3_file *file = search->file;

	if (mmap3_compare_version(fd, file->file_id) != VERSION_SAME)
		return MMAP3_SYMBOL_CHANGED;
	if (finder_has(search->finder, MMAP3_SYMBOLS_TRUST_FILES))
		return MMAP3_SYMBOL_OK;
	if (needs_live_mapping(file))
		return MMAP3_SYMBOL_UNPROVEN;
	if (may_change_unseen(file) && cache_shows_change(search))
		return MMAP3_SYMBOL_CHANGED;
	return MMAP3_SYMBOL_OK;
}

/*
 * A write keeps the inode and generation. Of the times, only ctime cannot be set back. But
 * perf moves that itself, by linking each file whose build ID it reads into its own cache.
 */
static enum mmap3_symbol_status check_times(const struct search *search, int fd, struct span *span)
{
	struct inode_status status;

	if (mmap3_inode_status(fd, &status))
		return MMAP3_SYMBOL_OTHER_INODE;
	*span = (struct span){ timespec_ns(status.ctime), ~0ULL };
	if (search->file->flags & MMAP3_FILE_ID_BY_PATH)
		span->since = min(span->since, timespec_ns(status.mtime));
	return span_covers(*span, search->time) ? MMAP3_SYMBOL_OK : MMAP3_SYMBOL_CHANGED;
}

/* On success, *@span has the times of mapping for which the file is the right one. */
static enum mmap3_symbol_status check_file(const struct search *search, int fd, struct span *span)
{
	const struct mmap3_file *file = search->file;
	enum inode_match match;

	if (!has_recorded_id(search, fd))
		return MMAP3_SYMBOL_OTHER_ID;
	/* A younger file with this build ID is left to the search by ID. */
	if (!(file->flags & MMAP3_FILE_INODE))
		return check_times(search, fd, span) ? MMAP3_SYMBOL_NOT_FOUND : MMAP3_SYMBOL_OK;

	match = mmap3_compare_inode(fd, file);
	if (match == INODE_OTHER)
		return MMAP3_SYMBOL_OTHER_INODE;
	if (file->file_id) {
		*span = ALL_TIME;
		return check_file_block(search, fd);
	}
	if (search->time)
		return check_times(search, fd, span);
	*span = (struct span){};
	return match == INODE_SAME_GENERATION ? MMAP3_SYMBOL_OK : MMAP3_SYMBOL_NO_IDENTITY;
}

/* Returns why the file below @root is not the mapped one, or NOT_FOUND if there is none. */
static enum mmap3_symbol_status try_root(struct search *search, const char *root, const char *name)
{
	enum mmap3_symbol_status status = MMAP3_SYMBOL_NOT_FOUND;
	char path[PATH_MAX];
	struct span span;
	int err, fd;

	mmap3_format_path(path, "%s%s", root, name);
	fd = reach_open(&search->finder->reach, path);
	err = open_image(search, fd);
	if (!err)
		status = check_file(search, fd, &span);
	else if (err == -ENOEXEC)
		status = MMAP3_SYMBOL_NOT_ELF;
	else if (err == -EACCES)
		status = MMAP3_SYMBOL_UNREADABLE;
	close_fd(&fd);

	if (status)
		reject_image(search);
	else
		accept_image(search, path, span);
	return status;
}

static void try_named_root(struct search *search, const char *root, const char *name)
{
	enum mmap3_symbol_status status = try_root(search, root, name);

	if (status && status != MMAP3_SYMBOL_NOT_FOUND)
		search->status = status;
}

/* The pid may be another process's by now, so what is wrong with its file says nothing. */
static void try_root_of_process(struct search *search, const char *name)
{
	char root[PATH_MAX];

	if (search->pid <= 0 || !(search->file->flags & MMAP3_FILE_INODE) ||
	    !mmap3_recorded_on_this_boot(search->finder->reader))
		return;
	if (!try_root(search, mmap3_proc_root_path(root, search->pid, ""), name))
		mmap3_format_path(search->root, "%s", root);
}

bool mmap3_search_exact(struct search *search)
{
	const char *symfs = search->finder->opts.symfs;
	const struct mmap3_file *file = search->file;
	char path[PATH_MAX];

	if (file->path[0] != '/' || (!(file->flags & MMAP3_FILE_INODE) && !has_build_id(file)))
		return false;
	mmap3_undeleted_path(file, path);
	try_cached_copy(search);
	if (!search->exact && symfs)
		try_named_root(search, symfs, path);
	if (!search->exact)
		try_named_root(search, "", path);
	if (!search->exact)
		try_root_of_process(search, path);
	return search->exact;
}
