/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Names such as "printf@plt" for the entries of an ELF file's procedure linkage tables. */
#ifndef MMAP3_NAMES_PLT_H
#define MMAP3_NAMES_PLT_H

#include "elf-symbols.h"

/* @names->ifuncs must be sorted. */
int mmap3_plt_read(const struct image *image, struct elf_names *names);

#endif /* MMAP3_NAMES_PLT_H */
