/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Where the output is, and whose it is. Other programs may move, delete or create files at any time. */
#ifndef MMAP3_SESSION_PLACEMENT_H
#define MMAP3_SESSION_PLACEMENT_H

#include "base/files.h"

/* Follow the symbolic links at the end of @path. The last one may point to nothing. */
int mmap3_follow_links(const char *path, char target[PATH_MAX]);
/* Fails with -EEXIST rather than replace @to. */
int mmap3_rename_unless_taken(const char *from, const char *to);
/* Whether @path itself, and not a link, names the file @fd */
bool mmap3_file_is_at(int fd, const char *path);
bool mmap3_file_is_deleted(int fd);

/* Mark the file as a recorder's until @fd is closed. A file system without locks leaves it unmarked. */
void mmap3_file_claim(int fd);
/* Whether the file has been claimed through another open() than that of @fd */
bool mmap3_file_is_claimed(int fd);

#endif /* MMAP3_SESSION_PLACEMENT_H */
