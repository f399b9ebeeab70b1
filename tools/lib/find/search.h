/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A search for the ELF file behind a mapping, and for its debug file. It has two steps:
 *
 *	mmap3_search_exact()	looks for the very inode that was mapped, or our copy of it
 *	mmap3_search_places()	looks by build ID for whatever is still missing
 *
 * The first is the better proof. A build ID alone is accepted unless there is evidence
 * that different programs share it. No file is accepted for its path.
 */
#ifndef MMAP3_FIND_SEARCH_H
#define MMAP3_FIND_SEARCH_H

#include "finder.h"
#include "names/image.h"

/**
 * struct search - the best verified candidates so far
 * @time: the time of day of the mapping, or 0
 * @image: a file that has the code; closed if none was found
 * @debug: another file, for its symbols or lines; closed if none was found
 * @exact: @image is the recorded inode or a copy of it, and was unchanged during @span
 * @id_repeats: the recording has other inodes or versions with this build ID
 * @id_ambiguous: there is evidence that different programs have this build ID
 * @status: why there is no @image
 */
struct search {
	struct finder *finder;
	const struct mmap3_file *file;
	__u64 time;
	struct image image, debug;
	char image_path[PATH_MAX], debug_path[PATH_MAX];
	struct span span;
	bool exact, id_repeats, id_ambiguous;
	enum mmap3_symbol_status status;
};

static inline void search_init(struct search *search, struct finder *finder,
			       const struct mmap3_file *file, __u64 time)
{
	*search = (struct search){
		.finder = finder,
		.file = file,
		.time = time,
		.image = IMAGE_CLOSED,
		.debug = IMAGE_CLOSED,
		.status = MMAP3_SYMBOL_NOT_FOUND,
	};
	if (!has_build_id(file) && !(file->flags & MMAP3_FILE_INODE))
		search->status = MMAP3_SYMBOL_NO_IDENTITY;
}

static inline void search_release(struct search *search)
{
	mmap3_image_close(&search->image);
	mmap3_image_close(&search->debug);
}

/* The file that symbols are taken from, if the search has found any */
static inline const char *search_origin(const struct search *search)
{
	return search->debug.elf ? search->debug_path : search->image_path;
}

/* exact.c: returns whether it found the file */
bool mmap3_search_exact(struct search *search);

/* places.c */
void mmap3_search_places(struct search *search);

#endif /* MMAP3_FIND_SEARCH_H */
