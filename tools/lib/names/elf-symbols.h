/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The functions in an ELF file's symbol tables. The readers fail only with -ENOMEM. */
#ifndef MMAP3_NAMES_ELF_SYMBOLS_H
#define MMAP3_NAMES_ELF_SYMBOLS_H

#include "image.h"
#include "ranges.h"
#include "symtab.h"

/**
 * struct elf_names - what the readers of one program's tables share
 * @tab: where they add its functions
 * @ifuncs: where they also add the IFUNC symbols, at the addresses of their resolvers
 * @code: its executable sections or, without section headers, segments
 * @functions: the ranges from .eh_frame
 */
struct elf_names {
	struct symtab *tab;
	struct symtab ifuncs;
	struct ranges code;
	const struct ranges *functions;
};

/* .symtab and .dynsym */
int mmap3_elf_read_symbols(const struct image *image, struct elf_names *names);
/* .gnu_debugdata, the compressed table that Fedora and others leave in a stripped file */
int mmap3_elf_read_mini_debuginfo(const struct image *image, struct elf_names *names);

/* Whether .symtab still names local code, which "strip -x" takes out. @image may be closed. */
bool mmap3_elf_has_full_symtab(const struct image *image);
/* Whether both files have the same number of functions in .symtab, but not the same ones */
bool mmap3_elf_symbols_conflict(const struct image *a, const struct image *b);
/* The address of any symbol of .symtab, or -ENOENT */
int mmap3_elf_find_symbol(const struct image *image, const char *name, __u64 *addr);

#endif /* MMAP3_NAMES_ELF_SYMBOLS_H */
