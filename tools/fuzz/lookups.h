/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Look up the edges of every symbol in a table, and abort if an answer misses its address. */
#ifndef MMAP3_FUZZ_LOOKUPS_H
#define MMAP3_FUZZ_LOOKUPS_H

#include "names/symtab.h"
#include "target.h"

static inline void check_lookup(const struct symtab *tab, __u64 addr)
{
	const struct sym *sym = mmap3_symtab_find(tab, addr);

	if (!sym)
		return;
	if (addr < sym->start || addr >= sym->end || !*symtab_name(tab, sym))
		abort();
	sink = strlen(symtab_name(tab, sym)) + mmap3_symtab_is_ambiguous(tab, sym, addr);
}

static inline void check_lookups(const struct symtab *tab)
{
	for (size_t i = 0; i < tab->nr; i++) {
		check_lookup(tab, tab->syms[i].start - 1);
		check_lookup(tab, tab->syms[i].start);
		check_lookup(tab, tab->syms[i].end - 1);
		check_lookup(tab, tab->syms[i].end);
	}
}

#endif /* MMAP3_FUZZ_LOOKUPS_H */
