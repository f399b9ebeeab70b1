/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The one folder in which the library keeps files of its own. */
#ifndef MMAP3_BASE_OWN_FOLDER_H
#define MMAP3_BASE_OWN_FOLDER_H

#include "files.h"

/* $MMAP3_CACHE, or else perf-mmap3 in the user's cache. Returns -ENOENT if the environment names neither. */
int mmap3_own_folder(char path[PATH_MAX]);
/* Create a private directory, and those above it that are missing. */
int mmap3_make_directories(const char *path);

#endif /* MMAP3_BASE_OWN_FOLDER_H */
