/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * An ELF file inside another file. Android maps libraries straight from a zip archive, and
 * some programs from their own end. Either way it is stored whole, and starts at a page.
 */
#ifndef MMAP3_NAMES_EMBEDDED_H
#define MMAP3_NAMES_EMBEDDED_H

#include "image.h"

/* The ELF file starts at the offset @base, and serves the mappings at @first to @last. */
struct file_part {
	__u64 base, first, last;
};

#define WHOLE_FILE	((struct file_part){ 0, 0, ~0ULL })

/*
 * mmap3_image_open() for the ELF file that a mapping of @fd at @offset shows. If that is an
 * embedded one, @image is a copy of it. @fd stays the caller's.
 */
int mmap3_image_open_mapped(struct image *image, int fd, __u64 offset, struct file_part *part);

#endif /* MMAP3_NAMES_EMBEDDED_H */
