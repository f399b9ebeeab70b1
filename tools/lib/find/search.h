/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A search for the ELF file behind a mapping, and for its debug file. It has two steps:
 *
 *	mmap3_search_exact()	looks for the very inode that was mapped, or our copy of it
 *	mmap3_search_places()	looks by build ID for whatever is still missing
 *
 * The first is the better proof. A build ID alone is accepted unless there is evidence
 * that different programs share it. A file is accepted for its path only if the user
 * asks for that, and is then marked.
 */
#ifndef MMAP3_FIND_SEARCH_H
#define MMAP3_FIND_SEARCH_H

#include "finder.h"
#include "names/embedded.h"

/**
 * struct search - the best verified candidates so far
 * @time: the time of day of the mapping, or 0
 * @offset: its offset in the file
 * @pid: its process, whose root directory is tried if it still runs; or 0
 * @image: a file that has the code; closed if none was found
 * @part: where @image lies in the mapped file
 * @debug: another file, for its symbols or lines; closed if none was found
 * @root: what precedes the recorded path in @image_path, if that is the process's root
 * @exact: @image is the recorded inode or a copy of it, and was unchanged during @span
 * @unverified: @image was taken for its path alone
 * @done: the files have all that is wanted of them
 * @id_repeats: the recording has other inodes or versions with this build ID
 * @id_ambiguous: there is evidence that different programs have this build ID
 * @cache_conflicts: that evidence is in the cache or an archive, and not just two file names
 * @status: why there is no @image
 */
struct search {
	struct finder *finder;
	const struct mmap3_file *file;
	__u64 time, offset;
	pid_t pid;
	struct image image, debug;
	struct file_part part;
	char image_path[PATH_MAX], debug_path[PATH_MAX], root[PATH_MAX];
	struct span span;
	bool exact, unverified, done, id_repeats, id_ambiguous, cache_conflicts;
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
		.part = WHOLE_FILE,
		.status = MMAP3_SYMBOL_NOT_FOUND,
	};
	if (!has_build_id(file) && !(file->flags & MMAP3_FILE_INODE))
		search->status = MMAP3_SYMBOL_NO_IDENTITY;
	reach_begin(&finder->reach, file);
}

static inline void search_release(struct search *search)
{
	mmap3_image_close(&search->image);
	mmap3_image_close(&search->debug);
	search->done = false;
}

/* The file that symbols are taken from, if the search has found any */
static inline const char *search_origin(const struct search *search)
{
	return search->debug.elf ? search->debug_path : search->image_path;
}

/* exact.c: returns whether it found the file */
bool mmap3_search_exact(struct search *search);

/* places.c: fails only with -ENOMEM */
int mmap3_search_places(struct search *search);

#endif /* MMAP3_FIND_SEARCH_H */
