// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "duplicates.h"
#include "names/elf-symbols.h"
#include "system/inode.h"
#include "verify.h"

/* A comparison of the cache's copies that have @file's build ID with the first of them */
struct comparison {
	const struct mmap3_file *file;
	struct image first;
};

static int differs_from_first(const struct cache_entry *entry, void *ctx)
{
	struct comparison *cmp = ctx;
	struct image image;
	bool has_id, differs;

	if (mmap3_image_open(&image, open_regular(entry->path)))
		return 0;
	has_id = mmap3_build_id_matches(&image.id, cmp->file);
	if (has_id && !cmp->first.elf) {
		cmp->first = image;
		return 0;
	}
	differs = has_id && (mmap3_images_conflict(&cmp->first, &image) ||
			     mmap3_elf_symbols_conflict(&cmp->first, &image));
	mmap3_image_close(&image);
	return differs;
}

static bool cached_copies_conflict(const struct search *search)
{
	struct comparison cmp = { .file = search->file, .first = IMAGE_CLOSED };
	struct cache_key key;
	bool conflict;

	if (!mmap3_finder_cache(search->finder))
		return false;
	mmap3_cache_key_file(&key, search->file);
	conflict = mmap3_cache_for_each_distinct(&search->finder->cache, key.group, SIZE_MAX,
						 differs_from_first, &cmp);
	mmap3_image_close(&cmp.first);
	return conflict;
}

/* The evidence is a duplicate with another file name, or cached copies that differ. */
void mmap3_duplicates_examine(struct search *search)
{
	struct id_group *group = mmap3_id_group(&search->finder->ids, search->file);

	if (!group)
		return;
	if (!group->cache_compared)
		group->cache_conflicts = cached_copies_conflict(search);
	group->cache_compared = true;

	search->id_repeats = group->repeats;
	search->cache_conflicts |= group->cache_conflicts;
	search->id_ambiguous = group->has_two_names || search->cache_conflicts;
}

struct candidate {
	const struct mmap3_file *wanted;
	int fd;
};

static bool is_candidate(const struct mmap3_file *duplicate, void *ctx)
{
	const struct candidate *c = ctx;

	if (!is_recorded_inode(c->fd, duplicate))
		return false;
	/* The mapped inode itself holds another program only if it was written to. */
	return !mmap3_same_inode(c->wanted, duplicate) ||
	       mmap3_compare_version(c->fd, c->wanted->file_id) == VERSION_REWRITTEN;
}

/* On overlayfs, a record has another inode number than stat() gives. */
bool mmap3_is_duplicate(const struct search *search, const struct image *image)
{
	const struct id_index *ids = &search->finder->ids;
	struct candidate c = { search->file, image->fd };
	struct mmap3_file mapped = {};
	struct inode_status status;

	if (!search->id_repeats || mmap3_inode_status(image->fd, &status))
		return false;
	if (mmap3_any_duplicate_at(ids, search->file, status.ino, is_candidate, &c))
		return true;
	return !status.maj && mmap3_inode_as_mapped(image->fd, &mapped) && mapped.ino != status.ino &&
	       mmap3_any_duplicate_at(ids, search->file, mapped.ino, is_candidate, &c);
}

bool mmap3_is_copy_of_duplicate(const struct search *search, const struct cache_entry *entry)
{
	return search->id_repeats &&
	       mmap3_any_duplicate_tagged(&search->finder->ids, search->file, entry->tag);
}
