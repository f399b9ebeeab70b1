// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Where to look for a file and its debug file. candidates.c verifies whatever is there. */
#include <dirent.h>
#include <elfutils/libdwelf.h>

#include "base/files.h"
#include "candidates.h"
#include "duplicates.h"
#include "kind.h"

#define DEBUG_DIR	"/usr/lib/debug"

static void __printf(2, 3) try_path(struct search *search, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;
	int err;

	va_start(args, fmt);
	err = mmap3_vformat_path(path, fmt, args);
	va_end(args);
	if (!err && !mmap3_search_done(search))
		mmap3_search_offer(search, open_regular(path), path);
}

static int try_cache_entry(const struct cache_entry *entry, void *ctx)
{
	struct search *search = ctx;

	if (!search->exact && mmap3_is_copy_of_duplicate(search, entry)) {
		search->status = MMAP3_SYMBOL_SHARED_ID;
		return 0;
	}
	mmap3_search_offer(search, open_regular(entry->path), entry->path);
	if (!strcmp(entry->path, search->image_path) || !strcmp(entry->path, search->debug_path))
		mmap3_cache_touch(entry->path);
	return mmap3_search_done(search);
}

/* Our copies of any inode that has the build ID */
static void try_cache(struct search *search)
{
	struct cache_key key;

	if (!has_build_id(search->file) || !finder_uses_cache(search->finder) ||
	    mmap3_search_done(search))
		return;
	mmap3_cache_key_file(&key, search->file);
	mmap3_cache_for_each(&search->finder->cache, key.group, try_cache_entry, search);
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
	if (len < 2 || mmap3_search_done(search))
		return;

	mmap3_format_path(parent, "%s%s/.build-id/%.2s", root, tree, hex);
	dir = opendir(parent);
	if (!dir)
		return;
	/* cppcheck-suppress readdirCalled ; the stream is our own */
	while ((entry = readdir(dir))) {
		if (strncmp(entry->d_name, hex + 2, len - 2))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
			try_path(search, "%s/%s%s", parent, entry->d_name, suffixes[i]);
	}
	closedir(dir);
}

/* The places where gdb looks for the debug file of @path */
static void try_debuglink(struct search *search, const char *root, const char *path)
{
	int dir = strrchr(path, '/') - path;
	const char *link;
	GElf_Word crc;

	link = search->image.elf ? dwelf_elf_gnu_debuglink(search->image.elf, &crc) : NULL;
	if (link) {
		try_path(search, "%s%.*s/%s", root, dir, path, link);
		try_path(search, "%s%.*s/.debug/%s", root, dir, path, link);
		try_path(search, "%s" DEBUG_DIR "%.*s/%s", root, dir, path, link);
	}
	try_path(search, "%s" DEBUG_DIR "%s.debug", root, path);
}

static void try_vmlinux(struct search *search, const char *root)
{
	const char *release = mmap3_reader_info(search->finder->reader, "osrelease");

	if (!release)
		return;
	try_path(search, "%s/boot/vmlinux-%s", root, release);
	try_path(search, "%s/lib/modules/%s/build/vmlinux", root, release);
	try_path(search, "%s" DEBUG_DIR "/boot/vmlinux-%s", root, release);
	try_path(search, "%s" DEBUG_DIR "/lib/modules/%s/vmlinux", root, release);
}

static void try_server(struct search *search, bool debug)
{
	char path[PATH_MAX];
	struct build_id id;
	int fd;

	mmap3_search_id(search, &id);
	if (!id.size || mmap3_search_done(search) || (search->id_ambiguous && !search->exact) ||
	    finder_has(search->finder, MMAP3_SYMBOLS_NO_DEBUGINFOD))
		return;
	fd = mmap3_servers_fetch(&search->finder->servers, &id, debug, path);
	mmap3_search_offer(search, fd, path);
}

/* Where the code itself may be, below @root. @path is the recorded one. */
static void try_code_places(struct search *search, const char *root, const char *path)
{
	if (mmap3_kind_of_code(search->file) == CODE_KERNEL)
		try_vmlinux(search, root);
	else if (path[0] == '/' && has_build_id(search->file))
		try_path(search, "%s%s", root, path);
}

static void try_debug_places(struct search *search, const char *root, const char *path)
{
	try_id_tree(search, root, DEBUG_DIR);
	if (path[0] == '/' && (search->image.elf || has_build_id(search->file)))
		try_debuglink(search, root, path);
}

/* Files with code come first, since a debug file is checked against its program. */
void mmap3_search_places(struct search *search)
{
	const struct mmap3_symbolizer_opts *opts = &search->finder->opts;
	enum code_kind kind = mmap3_kind_of_code(search->file);
	char path[PATH_MAX], perf_cache[PATH_MAX];

	mmap3_undeleted_path(search->file, path);
	mmap3_duplicates_examine(search);

	try_cache(search);
	if (kind == CODE_VDSO && !mmap3_search_done(search))
		mmap3_search_offer(search, mmap3_open_own_vdso(), "[vdso]");
	if (kind == CODE_KERNEL && opts->vmlinux)
		try_path(search, "%s", opts->vmlinux);
	if (opts->symfs)
		try_code_places(search, opts->symfs, path);
	try_code_places(search, "", path);
	if (opts->symfs && has_build_id(search->file))
		try_path(search, "%s/%s", opts->symfs, basename(path));
	if (mmap3_finder_perf_cache(search->finder, perf_cache))
		try_id_tree(search, perf_cache, "");

	if (opts->symfs)
		try_debug_places(search, opts->symfs, path);
	try_debug_places(search, "", path);

	if (!search->image.elf && kind == CODE_FILE)
		try_server(search, false);
	try_server(search, true);
	mmap3_search_conclude(search);
}
