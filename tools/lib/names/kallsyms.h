/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* /proc/kallsyms and copies of it. A line is "ADDRESS TYPE name", and may end in "\t[module]". */
#ifndef MMAP3_NAMES_KALLSYMS_H
#define MMAP3_NAMES_KALLSYMS_H

#include "symtab.h"

/*
 * Read the kernel's functions into @tab and sort it. Those of modules are included if
 * @modules is set. *@ref_addr is set to the address of the symbol @ref, or to 0.
 * Returns -EACCES if the file hides the addresses.
 */
int mmap3_kallsyms_read(struct symtab *tab, int fd, bool modules, const char *ref, __u64 *ref_addr);

/* The address of @name in the running kernel. It is 0 on failure, or if it is hidden. */
int mmap3_kallsyms_address(const char *name, __u64 *addr);

#endif /* MMAP3_NAMES_KALLSYMS_H */
