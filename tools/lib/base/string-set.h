/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Interned strings: a set that keeps one copy of each, so that pointers can be compared. */
#ifndef MMAP3_BASE_STRING_SET_H
#define MMAP3_BASE_STRING_SET_H

#include "table.h"

/* A zeroed set is empty. */
struct string_set {
	TABLE(char *) table;
};

/* The set's copy of @text, which lives as long as the set. NULL without memory. */
const char *mmap3_string_intern(struct string_set *set, const char *text);
void mmap3_string_set_free(struct string_set *set);

#endif /* MMAP3_BASE_STRING_SET_H */
