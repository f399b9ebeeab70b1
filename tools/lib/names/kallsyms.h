/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* /proc/kallsyms and copies of it. A line is "ADDRESS TYPE name", and may end in "\t[module]". */
#ifndef MMAP3_NAMES_KALLSYMS_H
#define MMAP3_NAMES_KALLSYMS_H

#include "symtab.h"

/**
 * struct kallsyms - what to read, and the result
 * @tab: receives the functions
 * @owners: receives the module's name, such as "[ext4]", at the start of each function of a
 *	module. If it is NULL, modules are left out.
 * @ref: the symbol whose address is wanted
 * @ref_addr: that address, or 0
 */
struct kallsyms {
	struct symtab *tab, *owners;
	const char *ref;
	__u64 ref_addr;
};

/* Read the list, and sort the tables. Returns -EACCES if the file hides the addresses. */
int mmap3_kallsyms_read(struct kallsyms *list, int fd);

/* The address of @name in the running kernel. It is 0 on failure, or if it is hidden. */
int mmap3_kallsyms_address(const char *name, __u64 *addr);
/* The same for the start of its text. Returns that symbol: "_text", or "_stext" without one. */
const char *mmap3_kallsyms_text(__u64 *addr);

#endif /* MMAP3_NAMES_KALLSYMS_H */
