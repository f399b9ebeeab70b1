/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Searches and archives. While an archive is written, each search stores its outcome and its
 * files there. While one is read, the stored outcome takes the place of the search.
 */
#ifndef MMAP3_FIND_ARCHIVED_H
#define MMAP3_FIND_ARCHIVED_H

#include "read/archive.h"
#include "search.h"

/* A hash of all that the recording says of a file. It is part of the format, and must never change. */
__u64 mmap3_file_key(const struct mmap3_file *file);

/* The outcome in the archive that is read. Without one, its status is MMAP3_SYMBOL_NOT_ARCHIVED. */
struct outcome mmap3_recall(const struct finder *finder, struct outcome_key key);

/* @path is where the file was found. */
struct file_identity mmap3_image_identity(const struct finder *finder, const struct image *image, const char *path);
int mmap3_recall_image(const struct finder *finder, __u32 member, struct image *image);

/* These do nothing, and return 0, unless an archive is being written. */
void mmap3_store(const struct finder *finder, const struct outcome *outcome);
/* Return the number of the member, which is 0 for a closed file. It gets the last part of @name. */
__u32 mmap3_store_image(const struct finder *finder, const struct image *image, const char *name);
__u32 mmap3_store_log(const struct finder *finder, int fd, const char *name);
/* Store a finished search with its files. Returns its number. */
__u32 mmap3_store_search(const struct search *search);

/* Give a new search the files that the stored one had. Fails only with -ENOMEM. */
int mmap3_recall_search(struct search *search, __u64 number);

#endif /* MMAP3_FIND_ARCHIVED_H */
