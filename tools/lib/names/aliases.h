/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The other names of a function. Compilers and linkers fold functions with equal code into
 * one, and a sample there may belong to any of them. The table does not tell those from
 * aliases that a programmer made, so only plain respellings are left out.
 */
#ifndef MMAP3_NAMES_ALIASES_H
#define MMAP3_NAMES_ALIASES_H

#include "symtab.h"
#include "table.h"

/* @names are in alphabetical order, and point into the symbol table. */
struct alias_list {
	const struct sym *of;
	const char **names;
	size_t nr;
};

/* The lists that were asked for so far. A zeroed set is empty. */
struct aliases {
	TABLE(struct alias_list) lists;
};

/* Set *@list to the other names of @sym, which mmap3_symtab_find() gave. Fails with -ENOMEM. */
int mmap3_aliases_find(struct aliases *aliases, const struct symtab *tab, struct sym *sym,
		       bool demangle, struct alias_list *list);
void mmap3_aliases_release(struct aliases *aliases);

#endif /* MMAP3_NAMES_ALIASES_H */
