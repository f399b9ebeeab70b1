/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Deciding by its build ID whether a file that places.c has come across is of use. */
#ifndef MMAP3_FIND_CANDIDATES_H
#define MMAP3_FIND_CANDIDATES_H

#include "search.h"

/* The ID to look for: that of a file that was found, which is whole, or else the record's. */
void mmap3_search_id(const struct search *search, struct build_id *id);
/* Set @search->done, after a change to its files. */
void mmap3_search_review(struct search *search);
/* Keep the file as @search->image or @search->debug, or close it. @fd may be an error. */
void mmap3_search_offer(struct search *search, int fd, const char *path);
/* The same for a file that has the recorded name, which counts if the record has no inode */
void mmap3_search_offer_namesake(struct search *search, int fd, const char *path);
/* The same for one that could not be verified. It is kept only if the user trusts paths. */
void mmap3_search_offer_unverified(struct search *search, int fd, const char *path);
/* Whether the recorded build ID may be that of a file which has replaced the mapped one */
bool mmap3_id_may_be_of_replacement(const struct search *search);
/* After the last offer: drop the files if, taken together, they cannot be the right ones. */
void mmap3_search_conclude(struct search *search);

#endif /* MMAP3_FIND_CANDIDATES_H */
