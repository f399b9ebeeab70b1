/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Named address ranges, whatever they were read from. */
#ifndef MMAP3_SYMTAB_H
#define MMAP3_SYMTAB_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

/**
 * struct sym - one named range
 * @start: first address
 * @end: first address past it
 * @reach: the highest @end of this and all earlier symbols
 * @pretty: the demangled name, once it was asked for
 * @name: offset into the table's names
 * @rank: of several names for one range, the highest rank is shown
 * @unsized: @end is only a bound: the symbol stops where the next begins
 */
struct sym {
	__u64 start, end, reach;
	char *pretty;
	__u32 name;
	__u8 rank;
	bool unsized;
};

struct symtab {
	struct sym *syms;
	size_t nr, alloc;
	char *names;
	size_t names_len, names_alloc;
};

int mmap3_symtab_add(struct symtab *tab, struct sym sym, const char *name, size_t len);
void mmap3_symtab_sort(struct symtab *tab);
struct sym *mmap3_symtab_find(const struct symtab *tab, __u64 addr);
bool mmap3_symtab_disputed(const struct symtab *tab, const struct sym *found, __u64 addr);
const char *mmap3_symtab_demangle(const struct symtab *tab, struct sym *sym);
__u8 mmap3_symtab_rank(const char *name, bool global, bool weak);
void mmap3_symtab_release(struct symtab *tab);

static inline const char *symtab_name(const struct symtab *tab, const struct sym *sym)
{
	return tab->names + sym->name;
}

/* Text formats, in perfmap.c and kallsyms.c. */
int mmap3_perfmap_read(struct symtab *tab, int fd);
int mmap3_kallsyms_read(struct symtab *tab, int fd, bool modules, const char *ref, __u64 *ref_addr);
int mmap3_kallsyms_address(const char *name, __u64 *addr);

#endif /* MMAP3_SYMTAB_H */
