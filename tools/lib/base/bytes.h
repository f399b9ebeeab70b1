/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A buffer that grows as bytes are appended. */
#ifndef MMAP3_BASE_BYTES_H
#define MMAP3_BASE_BYTES_H

#include "util.h"

/*
 * A zeroed buffer is empty. Once an allocation has failed, @failed is set and
 * appending does nothing, so that a series of appends needs only one check.
 */
struct bytes {
	char *data;
	size_t size, capacity;
	bool failed;
};

/* If @data is NULL, append @size zeros. */
static inline void bytes_add(struct bytes *b, const void *data, size_t size)
{
	if (!size)
		return;
	if (b->failed || mmap3_grow(&b->data, &b->capacity, b->size + size, 1)) {
		b->failed = true;
		return;
	}
	if (data)
		memcpy(b->data + b->size, data, size);
	else
		memset(b->data + b->size, 0, size);
	b->size += size;
}

#endif /* MMAP3_BASE_BYTES_H */
