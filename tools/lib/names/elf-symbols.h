/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The functions that an ELF file names. Each reader adds to @tab, and fails only with -ENOMEM. */
#ifndef MMAP3_NAMES_ELF_SYMBOLS_H
#define MMAP3_NAMES_ELF_SYMBOLS_H

#include "image.h"
#include "symtab.h"

/* .symtab and .dynsym */
int mmap3_elf_read_symbols(const struct image *image, struct symtab *tab);
/* .gnu_debugdata, the compressed table that Fedora and others leave in a stripped file */
int mmap3_elf_read_mini_debuginfo(const struct image *image, struct symtab *tab);

/* The address of any symbol of .symtab, or -ENOENT */
int mmap3_elf_find_symbol(const struct image *image, const char *name, __u64 *addr);

#endif /* MMAP3_NAMES_ELF_SYMBOLS_H */
