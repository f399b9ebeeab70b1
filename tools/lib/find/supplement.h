/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The file into which dwz moves the DWARF that several programs have in common. */
#ifndef MMAP3_FIND_SUPPLEMENT_H
#define MMAP3_FIND_SUPPLEMENT_H

#include "search.h"

/* Open the one that @holder names, if any. @search has found @holder. Returns false if it is missing. */
bool mmap3_search_supplement(struct search *search, const struct image *holder, struct image *found);

#endif /* MMAP3_FIND_SUPPLEMENT_H */
