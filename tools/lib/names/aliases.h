/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The other names of a function. Compilers and linkers fold functions with equal code into
 * one, and a sample there may belong to any of them. The table does not tell those from
 * aliases that a programmer made, so only plain respellings are left out.
 */
#ifndef MMAP3_NAMES_ALIASES_H
#define MMAP3_NAMES_ALIASES_H

#include "debuginfo.h"
#include "symtab.h"
#include "table.h"

/* @names are in alphabetical order, and point into the symbol table or DWARF. @of is a raw name. */
struct alias_list {
	const char *of;
	__u64 start;
	const char **names;
	size_t nr;
};

/* The lists that were asked for so far. A zeroed set is empty. */
struct aliases {
	TABLE(struct alias_list) lists;
};

/**
 * struct named_function
 * @sym: as mmap3_symtab_find() gave it from @tab, or NULL if @raw_name is from DWARF
 * @info: loaded DWARF in which to look for further names, or NULL
 */
struct named_function {
	const char *raw_name;
	__u64 start;
	const struct symtab *tab;
	struct sym *sym;
	struct debuginfo *info;
};

/* Set *@list to the function's other names. Fails with -ENOMEM. */
int mmap3_aliases_find(struct aliases *aliases, const struct named_function *function, bool demangle,
		       struct alias_list *list);
void mmap3_aliases_release(struct aliases *aliases);

#endif /* MMAP3_NAMES_ALIASES_H */
