// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "base/files.h"
#include "duplicates.h"
#include "format/file-id.h"
#include "kind.h"
#include "verify.h"

static bool is_other_version(const struct mmap3_file *a, const struct mmap3_file *b)
{
	if (file_id_same_version(a->file_id, b->file_id))
		return false;
	if (a->file_id->size != b->file_id->size)
		return true;
	/* If just one is marked as deleted, the unlink explains the different change time. */
	return mmap3_was_deleted(a) == mmap3_was_deleted(b);
}

/* The next duplicate, or NULL. *@index starts at 0. */
static const struct mmap3_file *next_duplicate(const struct search *search, unsigned int *index)
{
	const struct mmap3_file *file = search->file, *other;

	if (!has_build_id(file))
		return NULL;
	while ((other = mmap3_reader_file(search->finder->reader, (*index)++))) {
		if (other->build_id_size == file->build_id_size &&
		    !memcmp(other->build_id, file->build_id, sizeof(file->build_id)) &&
		    (other->flags & file->flags & MMAP3_FILE_INODE) &&
		    (!mmap3_same_inode(file, other) || is_other_version(file, other)))
			return other;
	}
	return NULL;
}

static bool same_basename(const struct mmap3_file *a, const struct mmap3_file *b)
{
	char left[PATH_MAX], right[PATH_MAX];

	mmap3_undeleted_path(a, left);
	mmap3_undeleted_path(b, right);
	return !strcmp(basename(left), basename(right));
}

/* A comparison of the cache's copies that have @file's build ID with the first of them */
struct comparison {
	const struct mmap3_file *file;
	struct image first;
	ino_t first_ino;
};

static int differs_from_first(const struct cache_entry *entry, void *ctx)
{
	struct comparison *cmp = ctx;
	struct image image;
	struct stat st;
	bool has_id, differs;

	/* Equal copies are links to one inode, and need not be read again. */
	if (stat(entry->path, &st) || (cmp->first.elf && st.st_ino == cmp->first_ino) ||
	    mmap3_image_open(&image, open_regular(entry->path)))
		return 0;
	has_id = mmap3_build_id_matches(&image.id, cmp->file);
	if (has_id && !cmp->first.elf) {
		cmp->first = image;
		cmp->first_ino = st.st_ino;
		return 0;
	}
	differs = has_id && mmap3_images_conflict(&cmp->first, &image);
	mmap3_image_close(&image);
	return differs;
}

static bool cached_copies_conflict(const struct search *search)
{
	struct comparison cmp = { .file = search->file, .first = IMAGE_CLOSED };
	struct cache_key key;
	bool conflict;

	if (!has_build_id(search->file) || !finder_uses_cache(search->finder))
		return false;
	mmap3_cache_key_file(&key, search->file);
	conflict = mmap3_cache_for_each(&search->finder->cache, key.group, differs_from_first, &cmp);
	mmap3_image_close(&cmp.first);
	return conflict;
}

/* The evidence is a duplicate with another file name, or cached copies whose code differs. */
void mmap3_duplicates_examine(struct search *search)
{
	const struct mmap3_file *other;
	unsigned int index = 0;

	while ((other = next_duplicate(search, &index))) {
		search->id_repeats = true;
		if (!mmap3_same_inode(search->file, other) && !same_basename(search->file, other))
			search->id_ambiguous = true;
	}
	if (cached_copies_conflict(search))
		search->id_ambiguous = true;
}

bool mmap3_is_duplicate(const struct search *search, const struct image *image)
{
	const struct mmap3_file *other;
	unsigned int index = 0;

	while (search->id_repeats && (other = next_duplicate(search, &index))) {
		if (!is_recorded_inode(image->fd, other))
			continue;
		/* The mapped inode itself holds another program only if it was written to. */
		if (!mmap3_same_inode(search->file, other) ||
		    mmap3_compare_version(image->fd, search->file->file_id) == VERSION_REWRITTEN)
			return true;
	}
	return false;
}

bool mmap3_is_copy_of_duplicate(const struct search *search, const struct cache_entry *entry)
{
	const struct mmap3_file *other;
	unsigned int index = 0;
	struct cache_key key;

	while ((other = next_duplicate(search, &index))) {
		mmap3_cache_key_file(&key, other);
		if (!strcmp(key.tag, entry->tag))
			return true;
	}
	return false;
}
