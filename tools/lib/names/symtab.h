/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A symbol table: named address ranges, whatever kind of file they were read from. */
#ifndef MMAP3_NAMES_SYMTAB_H
#define MMAP3_NAMES_SYMTAB_H

#include "util.h"

/**
 * struct sym - one named range
 * @start: first address
 * @end: first address past it
 * @max_end: the highest @end of this and all earlier symbols, which bounds a lookup
 * @demangled: the demangled name, once it was asked for
 * @name: offset into the table's names
 * @rank: of several names for one range, the one with the highest rank is shown
 * @unsized: the file gave no size, so the symbol ends at the next one, or at @end
 * @weak: its binding is weak
 * @minor: it is shown only if its range has no other name, and never beside one
 */
struct sym {
	__u64 start, end, max_end;
	char *demangled;
	__u32 name;
	__u8 rank;
	bool unsized, weak, minor;
};

/*
 * A zeroed table is empty. Add all symbols, sort, and then look them up. @has_ada says that
 * its names may be Ada's, which cannot be told from C's one by one.
 */
struct symtab {
	struct sym *syms;
	size_t nr, capacity;
	char *names;
	size_t names_len, names_capacity;
	bool has_ada;
};

/* Copies @len bytes of @name. A range that is empty, wraps or has no name is ignored. */
int mmap3_symtab_add(struct symtab *tab, struct sym sym, const char *name, size_t len);
/* Something without a usable name starts at @addr, so no unsized symbol reaches past it. */
int mmap3_symtab_add_boundary(struct symtab *tab, __u64 addr);
/* Prefers the name that a programmer would have written, such as malloc to __libc_malloc. */
__u8 mmap3_symtab_rank(const char *name, bool global, bool weak);
void mmap3_symtab_sort(struct symtab *tab);
/* The innermost symbol that contains @addr, or NULL. A nearby symbol is never returned. */
struct sym *mmap3_symtab_find(const struct symtab *tab, __u64 addr);
/* Whether a symbol with another name than @found contains @addr too */
bool mmap3_symtab_is_ambiguous(const struct symtab *tab, const struct sym *found, __u64 addr);
/* Whether some symbol of this name contains @addr */
bool mmap3_symtab_has(const struct symtab *tab, __u64 addr, const char *name);
/* Whether the tables have the same symbols */
bool mmap3_symtab_equal(const struct symtab *a, const struct symtab *b);
/* The name for people. It lives as long as the table. */
const char *mmap3_symtab_demangle(const struct symtab *tab, struct sym *sym);
void mmap3_symtab_release(struct symtab *tab);

static inline const char *symtab_name(const struct symtab *tab, const struct sym *sym)
{
	return tab->names + sym->name;
}

#endif /* MMAP3_NAMES_SYMTAB_H */
