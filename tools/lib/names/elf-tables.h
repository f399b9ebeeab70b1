/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Finding the symbol tables of an ELF file, by its sections or else by its dynamic segment. */
#ifndef MMAP3_NAMES_ELF_TABLES_H
#define MMAP3_NAMES_ELF_TABLES_H

#include "view.h"

/**
 * struct elf_table - .symtab or .dynsym
 * @versions: .gnu.version, which has 16 bits for each symbol of .dynsym; or nothing
 */
struct elf_table {
	Elf_Data *symbols;
	struct view strings, versions;
};

/* @type is SHT_SYMTAB or SHT_DYNSYM. Returns false if the file has no such table. */
bool mmap3_elf_find_table(const struct image *image, __u32 type, struct elf_table *table);

#endif /* MMAP3_NAMES_ELF_TABLES_H */
