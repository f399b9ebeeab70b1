// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Where to look for a file and its debug file. Nothing here is taken on trust. */
#include <dirent.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "symbolizer.h"

#define DEBUG_DIR	"/usr/lib/debug"

static void __printf(2, 3) try_path(struct search *search, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;
	int len;

	va_start(args, fmt);
	len = vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	if (len < PATH_MAX && !mmap3_search_done(search))
		mmap3_search_offer(search, mmap3_open_regular(AT_FDCWD, path, 0), path);
}

bool mmap3_perf_cache_dir(char path[PATH_MAX])
{
	const char *dir = secure_getenv("PERF_BUILDID_DIR"), *home = secure_getenv("HOME");

	if (dir && *dir)
		return !mmap3_format_path(path, "%s", dir);
	return home && *home && !mmap3_format_path(path, "%s/.debug", home);
}

/*
 * A tree of .build-id/xx/rest, where that is a file, has a suffix, or is perf's
 * directory. It is listed, because a record may hold only the start of an ID.
 */
static void try_id_tree(struct search *search, const char *root, const char *tree)
{
	static const char * const suffixes[] = { "", "/elf", "/vdso", "/debug" };
	char hex[BUILD_ID_HEX], parent[PATH_MAX];
	const struct dirent *entry;
	struct build_id buf;
	size_t len;
	DIR *dir;

	/* perf keeps 20 bytes of an ID in its names, and may have padded them. */
	mmap3_build_id_format(mmap3_search_id(search, &buf), hex);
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
	const char *release = mmap3_reader_info(search->s->reader, "osrelease");

	if (!release)
		return;
	try_path(search, "%s/boot/vmlinux-%s", root, release);
	try_path(search, "%s/lib/modules/%s/build/vmlinux", root, release);
	try_path(search, "%s" DEBUG_DIR "/boot/vmlinux-%s", root, release);
	try_path(search, "%s" DEBUG_DIR "/lib/modules/%s/vmlinux", root, release);
}

static void try_server(struct search *search, bool debug)
{
	const struct build_id *id;
	char path[PATH_MAX];
	struct build_id buf;

	id = mmap3_search_id(search, &buf);
	if (!id->size || mmap3_search_done(search) || (search->contested && !search->exact) ||
	    (search->s->opts.flags & MMAP3_SYMBOLS_NO_DEBUGINFOD))
		return;
	mmap3_search_offer(search, mmap3_servers_fetch(&search->s->servers, id, debug, path), path);
}

/* Files with code come first, since a debug file is checked against its program. */
void mmap3_search_places(struct search *search)
{
	const struct mmap3_symbolizer_opts *opts = &search->s->opts;
	const char * const roots[2] = { opts->symfs, "" };
	enum code_kind kind = mmap3_kind_of_code(search->file);
	char path[PATH_MAX], perf_cache[PATH_MAX];

	mmap3_undeleted_path(search->file, path);
	mmap3_search_weigh_twins(search);
	mmap3_search_offer_cached(search);

	if (kind == CODE_VDSO && !mmap3_search_done(search))
		mmap3_search_offer(search, mmap3_open_own_vdso(), "[vdso]");
	if (kind == CODE_KERNEL && opts->vmlinux)
		try_path(search, "%s", opts->vmlinux);
	for (size_t i = !opts->symfs; i < ARRAY_SIZE(roots); i++) {
		if (kind == CODE_KERNEL)
			try_vmlinux(search, roots[i]);
		else if (path[0] == '/' && has_build_id(search->file))
			try_path(search, "%s%s", roots[i], path);
	}
	if (opts->symfs && has_build_id(search->file))
		try_path(search, "%s/%s", opts->symfs, basename(path));
	if (!(opts->flags & MMAP3_SYMBOLS_NO_CACHE) && mmap3_perf_cache_dir(perf_cache))
		try_id_tree(search, perf_cache, "");

	for (size_t i = !opts->symfs; i < ARRAY_SIZE(roots); i++) {
		try_id_tree(search, roots[i], DEBUG_DIR);
		if (path[0] == '/' && (search->image.elf || has_build_id(search->file)))
			try_debuglink(search, roots[i], path);
	}

	if (!search->image.elf && kind == CODE_FILE)
		try_server(search, false);
	try_server(search, true);
	mmap3_search_conclude(search);
}
