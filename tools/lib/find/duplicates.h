/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A duplicate is another file of the recording with the same build ID: a different inode,
 * or a different version of the same one. Most are harmless copies of one program, but
 * some build systems give different programs the same ID.
 */
#ifndef MMAP3_FIND_DUPLICATES_H
#define MMAP3_FIND_DUPLICATES_H

#include "search.h"

/* Set @search->id_repeats and @search->id_ambiguous. */
void mmap3_duplicates_examine(struct search *search);

/* Whether an open file, or an entry of the cache, is a duplicate and so not the mapped file */
bool mmap3_is_duplicate(const struct search *search, const struct image *image);
bool mmap3_is_copy_of_duplicate(const struct search *search, const struct cache_entry *entry);

#endif /* MMAP3_FIND_DUPLICATES_H */
