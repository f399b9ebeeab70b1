// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Copying a program's debug file, which a rebuild replaces and a container takes with it. */
#include <elfutils/libdwelf.h>

#include "find/debug-places.h"
#include "find/kind.h"
#include "internal.h"
#include "names/elf-symbols.h"
#include "system/maps.h"

/**
 * struct debug_search
 * @program: the cache's copy, which serves the times in @span
 * @crc: what its .gnu_debuglink expects, if it has one
 * @root: what precedes the paths that are being tried
 * @found: receives the debug file's path, less @root
 */
struct debug_search {
	struct copier *copier;
	struct cache_key key;
	struct image program;
	struct span span;
	const char *link, *root;
	GElf_Word crc;
	char *found;
	int err;
};

/* A report checks the copy once more, and more closely. */
static bool is_its_debug_file(const struct debug_search *search, const struct image *debug)
{
	__u32 crc;

	if (!mmap3_build_id_equal(&search->program.id, &debug->id) ||
	    (!mmap3_image_has_dwarf(debug) &&
	     (mmap3_image_has_code(debug) || !mmap3_image_has_symtab(debug))))
		return false;
	return debug->id.size || (search->link && !mmap3_image_file_crc(debug, &crc) && crc == search->crc);
}

static bool try_place(const char *path, void *ctx)
{
	struct debug_search *search = ctx;
	struct image debug;
	bool found;

	if (mmap3_image_open(&debug, reach_open(&search->copier->reach, path)))
		return false;
	found = is_its_debug_file(search, &debug);
	if (found) {
		search->err = mmap3_cache_store(&search->copier->cache, &search->key, search->span,
						debug.fd, *search->root ? NULL : path);
		mmap3_format_path(search->found, "%s", path + strlen(search->root));
	}
	mmap3_image_close(&debug);
	return found;
}

static bool try_root(struct debug_search *search, const char *root, const char *path)
{
	search->root = root;
	return mmap3_for_each_debug_place(root, path, search->link, &search->program.id, try_place, search);
}

static void search_debug_file(struct debug_search *search, const struct mapping *mapping)
{
	char path[PATH_MAX], root[PATH_MAX];

	search->link = dwelf_elf_gnu_debuglink(search->program.elf, &search->crc);
	if (mmap3_image_has_dwarf(&search->program) ||
	    (!search->link && mmap3_elf_has_full_symtab(&search->program)))
		return;
	mmap3_undeleted_path(mapping->file, path);
	if (!try_root(search, "", path))
		try_root(search, mmap3_proc_root_path(root, mapping->pid, ""), path);
}

int mmap3_capture_debug_file(struct copier *copier, const struct mapping *mapping,
			     char path[PATH_MAX])
{
	struct debug_search search = { .copier = copier, .found = path, .err = -ENOENT };
	const struct mmap3_file *file = mapping->file;
	struct cache_entry entry;

	mmap3_cache_key_debug(&search.key, file);
	if (!mmap3_cache_find(&copier->cache, &search.key, mapping->time, &entry)) {
		mmap3_cache_touch(entry.path);
		return 0;
	}
	/* A package's debug file is left to the package manager for as long as the program is there. */
	if (file->path[0] != '/' || (mmap3_is_packaged_path(file->path) && mmap3_is_in_place(copier, file)))
		return -ENOENT;
	if (mmap3_cache_find_file(&copier->cache, file, mapping->time, &entry) ||
	    mmap3_image_open(&search.program, open_regular(entry.path)))
		return -ENOENT;

	search.span = entry.span;
	reach_begin(&copier->reach, file);
	search_debug_file(&search, mapping);
	mmap3_image_close(&search.program);
	return search.err;
}
