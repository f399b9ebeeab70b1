/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* An open ELF file: a program, a library or the debug file of one. */
#ifndef MMAP3_IMAGE_H
#define MMAP3_IMAGE_H

#include <gelf.h>
#include <stdbool.h>

#include "identity.h"
#include "symtab.h"

struct image {
	Elf *elf;
	int fd;
	GElf_Ehdr ehdr;
	struct build_id id;
};

/* A loadable, executable segment. */
struct segment {
	__u64 offset, vaddr, size;
	bool first;
};

#define IMAGE_CLOSED	((struct image){ .fd = -1 })

int mmap3_image_open(struct image *image, int fd);
void mmap3_image_close(struct image *image);
Elf_Scn *mmap3_image_section(const struct image *image, const char *name, GElf_Shdr *shdr);
bool mmap3_image_has_code(const struct image *image);
bool mmap3_image_has_symtab(const struct image *image);
bool mmap3_image_same_layout(const struct image *a, const struct image *b);
int mmap3_image_segments(const struct image *image, struct segment **segments);
int mmap3_image_code_crc(const struct image *image, __u32 *crc);
int mmap3_image_file_crc(const struct image *image, __u32 *crc);
int mmap3_image_read_symbols(const struct image *image, struct symtab *tab);
int mmap3_image_read_mini_debuginfo(const struct image *image, struct symtab *tab);
int mmap3_image_read_plt(const struct image *image, struct symtab *tab);
int mmap3_image_find_symbol(const struct image *image, const char *name, __u64 *addr);

#endif /* MMAP3_IMAGE_H */
