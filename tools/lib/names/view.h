/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Reading numbers and strings from a part of an ELF file, with bounds and in its byte order. */
#ifndef MMAP3_NAMES_VIEW_H
#define MMAP3_NAMES_VIEW_H

#include "image.h"

/* @addr is the address of the first byte. A view of nothing has the size 0. */
struct view {
	const __u8 *bytes;
	size_t size;
	__u64 addr;
	bool big_endian;
};

/* @data may be NULL, or belong to a section that has no bytes in the file. */
static inline struct view view_of(const struct image *image, const Elf_Data *data, __u64 addr)
{
	return (struct view){
		.bytes = data ? data->d_buf : NULL,
		.size = data && data->d_buf ? data->d_size : 0,
		.addr = addr,
		.big_endian = image->ehdr.e_ident[EI_DATA] == ELFDATA2MSB,
	};
}

static inline bool view_has(const struct view *view, __u64 offset, __u64 size)
{
	return offset <= view->size && size <= view->size - offset;
}

/* The unsigned number of @size bytes at @offset, or 0 if it is not within the view */
static inline __u64 view_number(const struct view *view, __u64 offset, size_t size)
{
	__u64 value = 0;

	if (!view_has(view, offset, size))
		return 0;
	for (size_t i = 0; i < size; i++)
		value = value << 8 | view->bytes[offset + (view->big_endian ? i : size - 1 - i)];
	return value;
}

/* The unsigned LEB128 number at *@offset, which moves past it, or past the view if it is cut */
static inline __u64 view_leb128(const struct view *view, __u64 *offset)
{
	__u64 value = 0;

	for (unsigned int shift = 0; shift < 64 && *offset < view->size; shift += 7) {
		__u8 byte = view->bytes[(*offset)++];

		value |= (__u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	*offset = view->size + 1ULL;
	return 0;
}

/* The string at @offset, or NULL if it does not end within the view */
static inline const char *view_string(const struct view *view, __u64 offset)
{
	if (offset >= view->size || !memchr(view->bytes + offset, 0, view->size - offset))
		return NULL;
	return (const char *)view->bytes + offset;
}

#endif /* MMAP3_NAMES_VIEW_H */
