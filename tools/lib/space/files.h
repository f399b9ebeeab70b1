/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* One object for each distinct file of a recording, and perf's table of build IDs by path. */
#ifndef MMAP3_SPACE_FILES_H
#define MMAP3_SPACE_FILES_H

#include "format/decode.h"
#include "table.h"

/* A zeroed set is empty. A file's index is its place in @all. */
struct file_set {
	TABLE(struct mmap3_file *) all;
	TABLE(struct mmap3_file *) ids_by_path;
};

/* The set's own copy of @file, which is the same for equal files. NULL without memory. */
const struct mmap3_file *mmap3_files_intern(struct file_set *files, const struct mmap3_file *file);
/* Add an entry to the table of build IDs. */
int mmap3_files_add_id(struct file_set *files, const struct build_id_fields *fields);
/* Give @file the build ID that the table has for its path, if it has one. */
void mmap3_files_apply_id(const struct file_set *files, struct mmap3_file *file);
void mmap3_files_free(struct file_set *files);

#endif /* MMAP3_SPACE_FILES_H */
