// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Where to look for a file and its debug file. candidates.c verifies whatever is there. */
#include <dirent.h>
#include <elfutils/libdwelf.h>

#include "candidates.h"
#include "debug-places.h"
#include "duplicates.h"
#include "kind.h"

/* How many different copies with one build ID are tried */
#define MAX_CACHED_COPIES	16

typedef void (*offer_fn)(struct search *search, int fd, const char *path);

static void __printf(3, 4) try_path(struct search *search, offer_fn offer, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;
	int err;

	va_start(args, fmt);
	err = mmap3_vformat_path(path, fmt, args);
	va_end(args);
	if (!err && !search->done)
		offer(search, reach_open(&search->finder->reach, path), path);
}

static int offer_entry(struct search *search, const struct cache_entry *entry, offer_fn offer)
{
	if (!search->image.elf && mmap3_is_copy_of_duplicate(search, entry)) {
		search->status = MMAP3_SYMBOL_SHARED_ID;
		return 0;
	}
	offer(search, open_regular(entry->path), entry->path);
	if (!strcmp(entry->path, search->image_path) || !strcmp(entry->path, search->debug_path))
		mmap3_cache_touch(entry->path);
	return search->done;
}

static int try_own_entry(const struct cache_entry *entry, void *search)
{
	return offer_entry(search, entry, mmap3_search_offer_namesake);
}

static int try_other_entry(const struct cache_entry *entry, void *search)
{
	return offer_entry(search, entry, mmap3_search_offer);
}

/* Our copies of this file from other times, of its debug file, and of any with the build ID */
static void try_cache(struct search *search)
{
	struct cache *cache = mmap3_finder_cache(search->finder);
	bool has_id = has_build_id(search->file);
	struct cache_key key;

	if (!cache || search->done)
		return;
	mmap3_cache_key_file(&key, search->file);
	key.version = 0;
	if (has_id && !search->image.elf)
		mmap3_cache_for_each_copy(cache, &key, try_own_entry, search);

	mmap3_cache_key_debug(&key, search->file);
	if (!search->done && (has_id || search->image.elf))
		mmap3_cache_for_each_copy(cache, &key, try_other_entry, search);
	if (!search->done && has_id)
		mmap3_cache_for_each_distinct(cache, key.group, MAX_CACHED_COPIES, try_other_entry, search);
}

/*
 * A tree in which the ID abcdef is at .build-id/ab/cdef. That may be the file, have a
 * suffix such as .debug, or be a directory as in perf's cache. The directory is listed,
 * because a record may hold only the start of an ID.
 */
static void try_id_tree(struct search *search, const char *root, const char *tree)
{
	static const char * const suffixes[] = { "", "/elf", "/vdso", "/debug" };
	char hex[BUILD_ID_HEX], parent[PATH_MAX];
	const struct dirent *entry;
	struct build_id id;
	size_t len;
	DIR *dir;

	/* perf keeps 20 bytes of an ID in its names, and may have padded them. */
	mmap3_search_id(search, &id);
	mmap3_build_id_format(&id, hex);
	len = strnlen(hex, 2 * sizeof(search->file->build_id));
	while ((search->file->flags & MMAP3_FILE_ID_PADDED) && len > 2 && hex[len - 1] == '0')
		len--;
	if (len < 2 || search->done)
		return;

	mmap3_format_path(parent, "%s%s/.build-id/%.2s", root, tree, hex);
	dir = mmap3_reach_check(&search->finder->reach, parent) ? NULL : opendir(parent);
	if (!dir)
		return;
	/* cppcheck-suppress readdirCalled ; the stream is our own */
	while ((entry = readdir(dir))) {
		if (strncmp(entry->d_name, hex + 2, len - 2))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
			try_path(search, mmap3_search_offer, "%s/%s%s", parent, entry->d_name, suffixes[i]);
	}
	closedir(dir);
}

static void try_vmlinux(struct search *search, const char *root)
{
	const char *release = mmap3_reader_info(search->finder->reader, "osrelease");
	offer_fn offer = mmap3_search_offer;

	if (!release)
		return;
	try_path(search, offer, "%s/boot/vmlinux-%s", root, release);
	try_path(search, offer, "%s/lib/modules/%s/build/vmlinux", root, release);
	try_path(search, offer, "%s" DEBUG_DIR "/boot/vmlinux-%s", root, release);
	try_path(search, offer, "%s" DEBUG_DIR "/lib/modules/%s/vmlinux", root, release);
}

static void try_server(struct search *search, bool debug)
{
	char path[PATH_MAX];
	struct build_id id;
	int fd;

	mmap3_search_id(search, &id);
	if (!id.size || search->done || (search->id_ambiguous && !search->image.elf) ||
	    finder_has(search->finder, MMAP3_SYMBOLS_NO_DEBUGINFOD))
		return;
	fd = mmap3_servers_fetch(&search->finder->servers, &id, debug, path);
	search->finder->reach.stalled |= fd == -ETIMEDOUT;
	mmap3_search_offer(search, fd, path);
}

/* The recorded @path and, under --symfs, also its last part alone */
static void try_namesakes(struct search *search, offer_fn offer, const char *path)
{
	const char *symfs = search->finder->opts.symfs;

	if (symfs && path[0] == '/')
		try_path(search, offer, "%s%s", symfs, path);
	if (path[0] == '/' && !search->unverified)
		try_path(search, offer, "%s", path);
	if (symfs && !search->unverified)
		try_path(search, offer, "%s/%s", symfs, basename(path));
}

static void try_code_places(struct search *search, const char *path)
{
	const struct mmap3_symbolizer_opts *opts = &search->finder->opts;
	enum code_kind kind = mmap3_kind_of_code(search->file);
	char perf_cache[PATH_MAX];

	/* Without an inode, only its path tells a file from a copy of one with the same ID. */
	if (!search->image.elf && !(search->file->flags & MMAP3_FILE_INODE) && search->id_repeats)
		try_namesakes(search, mmap3_search_offer_namesake, path);
	try_cache(search);
	if (kind == CODE_VDSO && !search->done)
		mmap3_search_offer(search, mmap3_open_own_vdso(), "[vdso]");
	if (kind == CODE_KERNEL && opts->vmlinux)
		try_path(search, mmap3_search_offer, "%s", opts->vmlinux);
	if (kind == CODE_KERNEL && opts->symfs)
		try_vmlinux(search, opts->symfs);
	if (kind == CODE_KERNEL)
		try_vmlinux(search, "");
	if (has_build_id(search->file))
		try_namesakes(search, mmap3_search_offer_namesake, path);
	if (mmap3_finder_perf_cache(search->finder, perf_cache))
		try_id_tree(search, perf_cache, "");
}

static bool try_debug_place(const char *path, void *ctx)
{
	struct search *search = ctx;

	try_path(search, mmap3_search_offer, "%s", path);
	return search->done;
}

static void try_debug_root(struct search *search, const char *root, const char *path, const char *link)
{
	try_id_tree(search, root, DEBUG_DIR);
	if (path[0] == '/' && (search->image.elf || has_build_id(search->file)))
		mmap3_for_each_debug_place(root, path, link, &(struct build_id){}, try_debug_place, search);
}

static void try_debug_places(struct search *search, const char *path)
{
	const char *symfs = search->finder->opts.symfs, *link = NULL;
	GElf_Word crc;

	if (search->image.elf)
		link = dwelf_elf_gnu_debuglink(search->image.elf, &crc);
	if (symfs)
		try_debug_root(search, symfs, path, link);
	if (symfs && link)
		try_path(search, mmap3_search_offer, "%s/%s", symfs, link);
	if (*search->root)
		try_debug_root(search, search->root, path, link);
	try_debug_root(search, "", path, link);
}

static void try_unverified(struct search *search, const char *path)
{
	if (has_build_id(search->file) && !finder_has(search->finder, MMAP3_SYMBOLS_TRUST_PATHS))
		return;
	try_namesakes(search, mmap3_search_offer_unverified, path);
	if (!search->unverified)
		return;
	try_debug_places(search, path);
	try_server(search, true);
}

/* Files with code come first, since a debug file is checked against its program. */
int mmap3_search_places(struct search *search)
{
	bool is_file = mmap3_kind_of_code(search->file) == CODE_FILE;
	char path[PATH_MAX];

	if (search->finder->sealed)
		return 0;
	if (mmap3_id_index_update(&search->finder->ids, search->finder->reader))
		return -ENOMEM;
	mmap3_undeleted_path(search->file, path);
	mmap3_search_review(search);
	if (search->done)
		return 0;
	mmap3_duplicates_examine(search);

	try_code_places(search, path);
	try_debug_places(search, path);
	if (!search->image.elf && is_file)
		try_server(search, false);
	try_server(search, true);
	mmap3_search_conclude(search);

	if (is_file && !search->image.elf && !search->debug.elf)
		try_unverified(search, path);
	if (mmap3_kind_of_code(search->file) == CODE_VDSO && !has_build_id(search->file))
		mmap3_search_offer_unverified(search, mmap3_open_own_vdso(), "[vdso]");
	if (search->finder->reach.stalled && !search->image.elf)
		search->status = MMAP3_SYMBOL_STALLED;
	return 0;
}
