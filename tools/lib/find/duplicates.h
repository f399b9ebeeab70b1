/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Whether a file that has the right build ID may be another program. See id-index.h. */
#ifndef MMAP3_FIND_DUPLICATES_H
#define MMAP3_FIND_DUPLICATES_H

#include "search.h"

/* Set @search->id_repeats, @search->id_ambiguous and @search->cache_conflicts. */
void mmap3_duplicates_examine(struct search *search);

/* Whether an open file, or an entry of the cache, is a duplicate and so not the mapped file */
bool mmap3_is_duplicate(const struct search *search, const struct image *image);
bool mmap3_is_copy_of_duplicate(const struct search *search, const struct cache_entry *entry);

#endif /* MMAP3_FIND_DUPLICATES_H */
