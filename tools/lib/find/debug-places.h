/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The paths at which gdb looks for a program's debug file. */
#ifndef MMAP3_FIND_DEBUG_PLACES_H
#define MMAP3_FIND_DEBUG_PLACES_H

#include "base/build-id.h"

/* Returns true once it has what it needs. */
typedef bool (*path_fn)(const char *path, void *ctx);

/*
 * Call @fn for each of them below @root, which may be "". @path is the program's, and
 * absolute. @link is the name in its .gnu_debuglink, or NULL. @id may be empty.
 */
bool mmap3_for_each_debug_place(const char *root, const char *path, const char *link,
				const struct build_id *id, path_fn fn, void *ctx);

#define DEBUG_DIR	"/usr/lib/debug"

#endif /* MMAP3_FIND_DEBUG_PLACES_H */
