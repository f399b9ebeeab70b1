/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* GNU build IDs of any length. A record holds only the first 20 bytes of one. */
#ifndef MMAP3_BASE_BUILD_ID_H
#define MMAP3_BASE_BUILD_ID_H

#include <mmap3/reader.h>

#include "util.h"

/* A record gives the length in one byte. */
#define MAX_BUILD_ID	255
#define BUILD_ID_HEX	(2 * MAX_BUILD_ID + 1)

/* @size is 0 if there is no ID. */
struct build_id {
	__u8 size;
	__u8 bytes[MAX_BUILD_ID];
};

static inline bool has_build_id(const struct mmap3_file *file)
{
	return file->build_id_size;
}

void mmap3_build_id_set(struct build_id *id, const void *bytes, size_t size);
/* Set @id to as much of the ID as the record of @file holds. */
void mmap3_build_id_of_record(struct build_id *id, const struct mmap3_file *file);
bool mmap3_build_id_equal(const struct build_id *a, const struct build_id *b);
/* Whether @id, which is whole, is the ID that was recorded for @file */
bool mmap3_build_id_matches(const struct build_id *id, const struct mmap3_file *file);
/* Returns @hex. */
char *mmap3_build_id_format(const struct build_id *id, char hex[BUILD_ID_HEX]);

#endif /* MMAP3_BASE_BUILD_ID_H */
