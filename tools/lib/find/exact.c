// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Looking for the very file that was mapped: our copy of it, or the recorded inode itself.
 * The inode must match its file block or, without one, be unchanged since the mapping.
 */
#include "base/files.h"
#include "clock.h"
#include "kind.h"
#include "search.h"
#include "system/inode.h"
#include "verify.h"

static void accept_image(struct search *search, const char *path, struct span span)
{
	mmap3_format_path(search->image_path, "%s", path);
	search->span = span;
	search->exact = true;
}

static void try_cached_copy(struct search *search)
{
	const struct mmap3_file *file = search->file;
	struct cache_entry entry;

	if (!finder_uses_cache(search->finder) ||
	    mmap3_cache_find_file(&search->finder->cache, file, search->time, &entry) ||
	    mmap3_image_open(&search->image, open_regular(entry.path)))
		return;
	if (has_build_id(file) && !mmap3_build_id_matches(&search->image.id, file)) {
		mmap3_image_close(&search->image);
		return;
	}
	mmap3_cache_touch(entry.path);
	accept_image(search, entry.path, entry.span);
}

static int has_key(const struct cache_entry *entry, void *key)
{
	return is_copy_of(entry, key);
}

/*
 * try_cached_copy() has found nothing by now. If the cache has copies with this file block
 * even so, they differ from each other, which shows that the file's contents have changed.
 */
static bool cache_shows_change(const struct search *search)
{
	struct cache_key key;

	mmap3_cache_key_file(&key, search->file);
	return finder_uses_cache(search->finder) &&
	       mmap3_cache_for_each(&search->finder->cache, key.group, has_key, &key);
}

static enum mmap3_symbol_status check_file_block(const struct search *search)
{
	const struct mmap3_file *file = search->file;

	if (mmap3_compare_version(search->image.fd, file->file_id) != VERSION_SAME)
		return MMAP3_SYMBOL_CHANGED;
	if (finder_has(search->finder, MMAP3_SYMBOLS_TRUST_FILES))
		return MMAP3_SYMBOL_OK;
	if (needs_live_mapping(file))
		return MMAP3_SYMBOL_UNPROVEN;
	if (may_change_unseen(file) && cache_shows_change(search))
		return MMAP3_SYMBOL_CHANGED;
	return MMAP3_SYMBOL_OK;
}

/* On success, *@span has the times of mapping for which the file is the right one. */
static enum mmap3_symbol_status check_inode(const struct search *search, struct span *span)
{
	const struct mmap3_file *file = search->file;
	struct inode_status status;
	enum inode_match match;

	if (has_build_id(file) && !mmap3_build_id_matches(&search->image.id, file))
		return MMAP3_SYMBOL_OTHER_ID;
	match = mmap3_compare_inode(search->image.fd, file);
	if (match == INODE_OTHER)
		return MMAP3_SYMBOL_OTHER_INODE;
	if (file->file_id) {
		*span = ALL_TIME;
		return check_file_block(search);
	}
	if (!search->time) {
		*span = (struct span){};
		return match == INODE_SAME_GENERATION ? MMAP3_SYMBOL_OK : MMAP3_SYMBOL_NO_IDENTITY;
	}

	/* A write keeps the inode and generation. Of the times, only ctime cannot be set back. */
	if (mmap3_inode_status(search->image.fd, &status))
		return MMAP3_SYMBOL_OTHER_INODE;
	*span = (struct span){ timespec_ns(status.ctime), ~0ULL };
	return span_covers(*span, search->time) ? MMAP3_SYMBOL_OK : MMAP3_SYMBOL_CHANGED;
}

static void try_inode(struct search *search, const char *root, const char *name)
{
	enum mmap3_symbol_status status;
	char path[PATH_MAX];
	struct span span;
	int err;

	mmap3_format_path(path, "%s%s", root, name);
	err = mmap3_image_open(&search->image, open_regular(path));
	if (err == -ENOEXEC)
		search->status = MMAP3_SYMBOL_NOT_ELF;
	else if (err == -EACCES)
		search->status = MMAP3_SYMBOL_UNREADABLE;
	if (err)
		return;

	status = check_inode(search, &span);
	if (status) {
		search->status = status;
		mmap3_image_close(&search->image);
		return;
	}
	accept_image(search, path, span);
}

bool mmap3_search_exact(struct search *search)
{
	const char *symfs = search->finder->opts.symfs;
	char path[PATH_MAX];

	if (!(search->file->flags & MMAP3_FILE_INODE) || search->file->path[0] != '/')
		return false;
	mmap3_undeleted_path(search->file, path);
	try_cached_copy(search);
	if (!search->exact && symfs)
		try_inode(search, symfs, path);
	if (!search->exact)
		try_inode(search, "", path);
	return search->exact;
}
