/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Debug sections that are compressed with zstd, which elfutils reads only from 0.189 on. */
#ifndef MMAP3_NAMES_ZSTD_SECTIONS_H
#define MMAP3_NAMES_ZSTD_SECTIONS_H

#include "image.h"

#define COMPRESSION_ZSTD	2

/* The @size bytes that the section with the data @raw unpacks to, for the caller to free; or NULL */
void *mmap3_zstd_unpack(const struct image *image, const Elf_Data *raw, __u64 size);

/* The unpacked bytes, which must outlive the Elf handle. A zeroed list is empty. */
struct unpacked_sections {
	void **buffers;
	size_t nr, capacity;
};

/* Make such sections look uncompressed to libdw. One that is damaged is left as it is. */
void mmap3_zstd_unpack_sections(const struct image *image, struct unpacked_sections *unpacked);
void mmap3_zstd_release(struct unpacked_sections *unpacked);

#endif /* MMAP3_NAMES_ZSTD_SECTIONS_H */
