// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <elfutils/libdwelf.h>

#include "base/files.h"
#include "candidates.h"
#include "duplicates.h"
#include "names/elf-symbols.h"
#include "recording.h"

void mmap3_search_id(const struct search *search, struct build_id *id)
{
	if (search->image.elf)
		*id = search->image.id;
	else if (search->debug.elf)
		*id = search->debug.id;
	else
		mmap3_build_id_of_record(id, search->file);
}

/* How much a file is worth as a source of names. Each level has what those below it have. */
enum richness { NO_NAMES, SOME_NAMES, NAMES_IN_DWARF, ALL_NAMES, ALL_THAT_IS_WANTED };

static enum richness richness_of(const struct search *search, const struct image *image)
{
	bool dwarf = image->elf && mmap3_image_has_dwarf(image);

	if (mmap3_elf_has_full_symtab(image))
		return dwarf || !finder_wants_dwarf(search->finder) ? ALL_THAT_IS_WANTED : ALL_NAMES;
	if (dwarf)
		return NAMES_IN_DWARF;
	return image->elf && mmap3_image_has_symtab(image) ? SOME_NAMES : NO_NAMES;
}

/* Some symbols may have been moved to a debug file, which the table does not show. */
static bool may_lack_symbols(const struct image *image)
{
	GElf_Word crc;

	return dwelf_elf_gnu_debuglink(image->elf, &crc) && !mmap3_image_has_dwarf(image);
}

void mmap3_search_review(struct search *search)
{
	/* Kernel addresses need no file offsets, so for the kernel a debug file is enough. */
	if (!search->image.elf && !(search->file->flags & MMAP3_FILE_KERNEL))
		search->done = false;
	else
		search->done = richness_of(search, &search->debug) == ALL_THAT_IS_WANTED ||
			       (richness_of(search, &search->image) == ALL_THAT_IS_WANTED &&
				!may_lack_symbols(&search->image));
}

static bool has_wanted_id(const struct search *search, const struct image *image)
{
	struct build_id id;

	if (!search->image.elf && !search->debug.elf)
		return has_build_id(search->file) && mmap3_build_id_matches(&image->id, search->file);
	mmap3_search_id(search, &id);
	return mmap3_build_id_equal(&image->id, &id);
}

/* Whether @debug, which has the same build ID or lacks one too, describes @search->image */
static bool belongs_to_image(const struct search *search, const struct image *debug)
{
	const struct image *image = &search->image;
	GElf_Word expected;
	__u32 crc;

	if (mmap3_images_conflict(image, debug) || mmap3_elf_symbols_conflict(image, debug))
		return false;
	if (image->id.size && !search->id_repeats && !search->id_ambiguous)
		return true;
	/* An unstripped copy has had its code compared above. */
	if (mmap3_image_has_code(debug) && image->id.size && !search->id_ambiguous)
		return true;
	if (dwelf_elf_gnu_debuglink(image->elf, &expected))
		return !mmap3_image_file_crc(debug, &crc) && crc == expected;
	return image->id.size && !search->id_ambiguous;
}

/* The program itself, or a copy of it, adds nothing. */
static bool is_better_debug_file(const struct search *search, const struct image *image)
{
	enum richness richness = richness_of(search, image);

	if (richness <= richness_of(search, &search->debug))
		return false;
	if (!search->image.elf)
		return true;
	if (richness <= richness_of(search, &search->image) && mmap3_image_has_code(image) &&
	    !mmap3_image_has_dwarf(image))
		return false;
	return belongs_to_image(search, image);
}

/* Move @image into @slot, which may hold an earlier candidate. */
static void take(struct image *slot, char slot_path[PATH_MAX], struct image *image,
		 const char *path)
{
	mmap3_image_close(slot);
	*slot = *image;
	*image = IMAGE_CLOSED;
	mmap3_format_path(slot_path, "%s", path);
}

/*
 * perf reads the build ID of each path only when the recording ends. If the file at the path
 * is not the mapped one, the recorded ID may be that of the file which replaced it.
 */
bool mmap3_id_may_be_of_replacement(const struct search *search)
{
	return (search->file->flags & MMAP3_FILE_ID_BY_PATH) &&
	       (search->status == MMAP3_SYMBOL_OTHER_INODE ||
		search->status == MMAP3_SYMBOL_CHANGED) &&
	       mmap3_recorded_on_this_host(search->finder->reader);
}

static void offer(struct search *search, int fd, const char *path, bool ambiguous)
{
	struct image image;

	if (mmap3_image_open(&image, fd))
		return;
	if (!has_wanted_id(search, &image)) {
		if (search->status == MMAP3_SYMBOL_NOT_FOUND)
			search->status = MMAP3_SYMBOL_OTHER_ID;
	} else if (!search->exact && !search->unverified &&
		   (ambiguous || mmap3_is_duplicate(search, &image))) {
		if (!mmap3_id_may_be_of_replacement(search))
			search->status = MMAP3_SYMBOL_SHARED_ID;
	} else if (!search->image.elf && mmap3_image_has_code(&image)) {
		take(&search->image, search->image_path, &image, path);
	} else if (is_better_debug_file(search, &image)) {
		take(&search->debug, search->debug_path, &image, path);
	}
	mmap3_image_close(&image);
	mmap3_search_review(search);
}

/* Once there is an image, belongs_to_image() sees to an ambiguous ID. */
void mmap3_search_offer(struct search *search, int fd, const char *path)
{
	offer(search, fd, path, search->id_ambiguous && !search->image.elf);
}

void mmap3_search_offer_namesake(struct search *search, int fd, const char *path)
{
	if (search->file->flags & MMAP3_FILE_INODE || search->cache_conflicts)
		mmap3_search_offer(search, fd, path);
	else
		offer(search, fd, path, false);
}

/* A file with another build ID than the recorded one is known to be the wrong one. */
void mmap3_search_offer_unverified(struct search *search, int fd, const char *path)
{
	struct image image;

	if (mmap3_image_open(&image, fd))
		return;
	if (!mmap3_image_has_code(&image) ||
	    (has_build_id(search->file) && !mmap3_build_id_matches(&image.id, search->file))) {
		mmap3_image_close(&image);
	} else if (finder_has(search->finder, MMAP3_SYMBOLS_TRUST_PATHS)) {
		take(&search->image, search->image_path, &image, path);
		search->unverified = true;
		mmap3_search_review(search);
	} else {
		if (search->status == MMAP3_SYMBOL_NOT_FOUND)
			search->status = MMAP3_SYMBOL_UNVERIFIED;
		mmap3_image_close(&image);
	}
}

void mmap3_search_conclude(struct search *search)
{
	if (search->exact)
		return;
	if (search->image.elf && search->debug.elf &&
	    mmap3_images_conflict(&search->image, &search->debug)) {
		search->status = MMAP3_SYMBOL_SHARED_ID;
		search_release(search);
	} else if (mmap3_id_may_be_of_replacement(search)) {
		search_release(search);
	}
}
