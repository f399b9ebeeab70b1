/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* An open ELF file: a program, a library, or the debug file of one. */
#ifndef MMAP3_NAMES_IMAGE_H
#define MMAP3_NAMES_IMAGE_H

#include <gelf.h>

#include "base/build-id.h"
#include "ranges.h"

/* @elf is NULL while it is closed. @member is its number in the archive that it is from, or 0. */
struct image {
	Elf *elf;
	int fd;
	__u32 member;
	GElf_Ehdr ehdr;
	struct build_id id;
};

#define IMAGE_CLOSED	((struct image){ .fd = -1 })

/* As a size for mmap3_image_data() */
#define REST_OF_SEGMENT	(~0ULL)

static inline size_t image_word_size(const struct image *image)
{
	return image->ehdr.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

/* An executable segment. @first says that no loadable segment of any kind precedes it. */
struct segment {
	__u64 offset, vaddr, size;
	bool first;
};

/* Takes over @fd, or returns it if it is an error. -ENOEXEC if the file is not ELF. */
int mmap3_image_open(struct image *image, int fd);
void mmap3_image_close(struct image *image);
/* A descriptor of a copy of the caller's own vDSO, or an error */
int mmap3_open_own_vdso(void);

Elf_Scn *mmap3_image_section(const struct image *image, const char *name, GElf_Shdr *shdr);
/* Find the first segment of a type. */
bool mmap3_image_segment(const struct image *image, __u32 type, GElf_Phdr *phdr);
/* The bytes that are loaded at @addr, which live as long as the image; or NULL */
Elf_Data *mmap3_image_data(const struct image *image, __u64 addr, __u64 size, Elf_Type type);
/* False for a separate debug file, whose file offsets are meaningless. */
bool mmap3_image_has_code(const struct image *image);
bool mmap3_image_has_symtab(const struct image *image);
bool mmap3_image_has_dwarf(const struct image *image);
/* Add the executable sections or, if there are none, segments to @code, and sort it. */
int mmap3_image_code(const struct image *image, struct ranges *code);
/* Returns the number of executable segments, in an array for the caller to free. */
int mmap3_image_segments(const struct image *image, struct segment **segments);
/* The checksum of the whole file, as .gnu_debuglink holds it */
int mmap3_image_file_crc(const struct image *image, __u32 *crc);

/*
 * Whether two files' code shows that they are not one program, or it and its debug file. Their
 * build IDs may be equal even so: an ID can be reused, and survives tools that move code.
 */
bool mmap3_images_conflict(const struct image *a, const struct image *b);

#endif /* MMAP3_NAMES_IMAGE_H */
