// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <elfutils/libdwelf.h>

#include "base/files.h"
#include "candidates.h"
#include "duplicates.h"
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

static bool has_all_tables(const struct search *search, const struct image *image)
{
	GElf_Shdr shdr;

	if (!image->elf || !mmap3_image_has_symtab(image))
		return false;
	return !finder_wants_dwarf(search->finder) ||
	       mmap3_image_section(image, ".debug_line", &shdr);
}

bool mmap3_search_done(const struct search *search)
{
	/* Kernel addresses need no file offsets, so for the kernel a debug file is enough. */
	if (!search->image.elf && !(search->file->flags & MMAP3_FILE_KERNEL))
		return false;
	return has_all_tables(search, &search->image) || has_all_tables(search, &search->debug);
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

	if (mmap3_images_conflict(image, debug))
		return false;
	if (image->id.size && !search->id_repeats && !search->id_ambiguous)
		return true;
	/* An unstripped copy has had its code compared above. */
	if (mmap3_image_has_code(debug))
		return image->id.size;
	if (dwelf_elf_gnu_debuglink(image->elf, &expected))
		return !mmap3_image_file_crc(debug, &crc) && crc == expected;
	return image->id.size && !search->id_ambiguous;
}

static bool is_better_debug_file(const struct search *search, const struct image *image)
{
	return mmap3_image_has_symtab(image) && !has_all_tables(search, &search->debug) &&
	       (!search->image.elf || belongs_to_image(search, image));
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

void mmap3_search_offer(struct search *search, int fd, const char *path)
{
	struct image image;

	if (mmap3_image_open(&image, fd))
		return;
	if (!has_wanted_id(search, &image)) {
		if (search->status == MMAP3_SYMBOL_NOT_FOUND)
			search->status = MMAP3_SYMBOL_OTHER_ID;
	} else if (!search->exact && (search->id_ambiguous || mmap3_is_duplicate(search, &image))) {
		search->status = MMAP3_SYMBOL_SHARED_ID;
	} else if (!search->image.elf && mmap3_image_has_code(&image)) {
		take(&search->image, search->image_path, &image, path);
	} else if (is_better_debug_file(search, &image)) {
		take(&search->debug, search->debug_path, &image, path);
	}
	mmap3_image_close(&image);
}

/*
 * perf reads the build ID of each path only when the recording ends. If the file at the path
 * is not the mapped one, the recorded ID may be that of the file which replaced it.
 */
static bool id_may_be_of_replacement(const struct search *search)
{
	return (search->file->flags & MMAP3_FILE_ID_BY_PATH) &&
	       (search->status == MMAP3_SYMBOL_OTHER_INODE ||
		search->status == MMAP3_SYMBOL_CHANGED) &&
	       mmap3_recorded_on_this_host(search->finder->reader);
}

void mmap3_search_conclude(struct search *search)
{
	if (search->exact)
		return;
	if (search->image.elf && search->debug.elf &&
	    mmap3_images_conflict(&search->image, &search->debug)) {
		search->status = MMAP3_SYMBOL_SHARED_ID;
		search_release(search);
	} else if (id_may_be_of_replacement(search)) {
		search_release(search);
	}
}
