// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdio.h>

#include "build-id.h"

void mmap3_build_id_set(struct build_id *id, const void *bytes, size_t size)
{
	id->size = min(size, sizeof(id->bytes));
	memcpy(id->bytes, bytes, id->size);
}

void mmap3_build_id_of_record(struct build_id *id, const struct mmap3_file *file)
{
	mmap3_build_id_set(id, file->build_id,
			   min((size_t)file->build_id_size, sizeof(file->build_id)));
}

bool mmap3_build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

/* Lengths are compared if the recording has one, so trailing zeros make a different ID. */
bool mmap3_build_id_matches(const struct build_id *id, const struct mmap3_file *file)
{
	__u8 padded[sizeof(file->build_id)] = {};
	size_t size = min((size_t)id->size, sizeof(padded));

	if (!id->size)
		return false;
	memcpy(padded, id->bytes, size);
	if (file->flags & MMAP3_FILE_ID_PADDED)
		return !memcmp(padded, file->build_id, sizeof(padded));
	return id->size == file->build_id_size && !memcmp(padded, file->build_id, size);
}

char *mmap3_build_id_format(const struct build_id *id, char hex[BUILD_ID_HEX])
{
	hex[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		sprintf(hex + 2 * i, "%02x", id->bytes[i]);
	return hex;
}
