// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "demangle.h"
#include "symtab.h"

/* One lookup examines at most this many enclosing or overlapping symbols. */
#define MAX_OVERLAP	65536

int mmap3_symtab_add(struct symtab *tab, struct sym sym, const char *name, size_t len)
{
	if (sym.end <= sym.start || !len)
		return 0;
	if (len >= INT32_MAX - tab->names_len ||
	    mmap3_grow(&tab->names, &tab->names_capacity, tab->names_len + len + 1, 1) ||
	    mmap3_grow(&tab->syms, &tab->capacity, tab->nr + 1, sizeof(sym)))
		return -ENOMEM;

	sym.name = tab->names_len;
	memcpy(tab->names + sym.name, name, len);
	tab->names[sym.name + len] = '\0';
	tab->names_len += len + 1;
	tab->syms[tab->nr++] = sym;
	return 0;
}

/* It is an empty symbol, which sorting removes. */
int mmap3_symtab_add_boundary(struct symtab *tab, __u64 addr)
{
	if (mmap3_grow(&tab->syms, &tab->capacity, tab->nr + 1, sizeof(*tab->syms)))
		return -ENOMEM;
	tab->syms[tab->nr++] = (struct sym){ .start = addr, .end = addr, .unsized = true };
	return 0;
}

static bool is_empty(const struct sym *sym)
{
	return sym->start == sym->end;
}

__u8 mmap3_symtab_rank(const char *name, bool global, bool weak)
{
	size_t underscores = strspn(name, "_");

	return (global || weak) * 8 + (underscores < 3 ? 3 - underscores : 0) * 2 + global;
}

/* Lookups walk backwards, so the best name for an address sorts last. */
static int compare(const void *left, const void *right)
{
	const struct sym *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (is_empty(a) != is_empty(b))
		return is_empty(a) ? -1 : 1;
	if (a->unsized != b->unsized)
		return a->unsized ? -1 : 1;
	if (a->end != b->end)
		return a->end > b->end ? -1 : 1;
	if (a->minor != b->minor)
		return a->minor ? -1 : 1;
	if (a->rank != b->rank)
		return a->rank - b->rank;
	return compare_numbers(b->name, a->name);
}

/* kallsyms is in order of address already. Then only the aliases of each address need sorting. */
static void sort_symbols(struct symtab *tab)
{
	struct sym *syms = tab->syms;

	for (size_t first = 0, end; first < tab->nr; first = end) {
		for (end = first + 1; end < tab->nr && syms[end].start == syms[first].start; end++)
			;
		if (end < tab->nr && syms[end].start < syms[first].start) {
			qsort(syms, tab->nr, sizeof(*syms), compare);
			return;
		}
		if (end - first > 1)
			qsort(syms + first, end - first, sizeof(*syms), compare);
	}
}

/* End each unsized symbol where the next starts. One that has a sized alias becomes empty. */
static void close_unsized(struct symtab *tab)
{
	__u64 next = UINT64_MAX;

	for (size_t i = tab->nr; i--;) {
		struct sym *sym = &tab->syms[i];

		if (sym->unsized && sym->end > next)
			sym->end = next;
		next = sym->start;
	}
}

void mmap3_symtab_sort(struct symtab *tab)
{
	__u64 max_end = 0;
	size_t kept = 0;

	sort_symbols(tab);
	close_unsized(tab);

	for (size_t i = 0; i < tab->nr; i++) {
		struct sym sym = tab->syms[i];

		/* A label inside a function is not a function. */
		if (sym.unsized && (sym.start < max_end || is_empty(&sym)))
			continue;
		max_end = max(max_end, sym.end);
		sym.max_end = max_end;
		tab->syms[kept++] = sym;
	}
	tab->nr = kept;
}

/* The last of the first @nr symbols that holds @addr. */
static struct sym *find_before(const struct symtab *tab, size_t nr, __u64 addr)
{
	for (int steps = 0; nr-- && steps < MAX_OVERLAP; steps++) {
		struct sym *sym = &tab->syms[nr];

		if (sym->max_end <= addr)
			break;
		if (sym->end > addr)
			return sym;
	}
	return NULL;
}

struct sym *mmap3_symtab_find(const struct symtab *tab, __u64 addr)
{
	return find_before(tab, count_at_most(tab->syms, tab->nr, start, addr), addr);
}

bool mmap3_symtab_is_ambiguous(const struct symtab *tab, const struct sym *found, __u64 addr)
{
	const struct sym *sym = found;

	while ((sym = find_before(tab, sym - tab->syms, addr))) {
		if (strcmp(symtab_name(tab, sym), symtab_name(tab, found)))
			return true;
	}
	return false;
}

bool mmap3_symtab_has(const struct symtab *tab, __u64 addr, const char *name)
{
	const struct sym *sym = mmap3_symtab_find(tab, addr);

	while (sym && strcmp(symtab_name(tab, sym), name))
		sym = find_before(tab, sym - tab->syms, addr);
	return sym;
}

bool mmap3_symtab_equal(const struct symtab *a, const struct symtab *b)
{
	if (a->nr != b->nr)
		return false;
	for (size_t i = 0; i < a->nr; i++) {
		const struct sym *left = &a->syms[i], *right = &b->syms[i];

		if (left->start != right->start || left->end != right->end ||
		    strcmp(symtab_name(a, left), symtab_name(b, right)))
			return false;
	}
	return true;
}

const char *mmap3_symtab_demangle(const struct symtab *tab, struct sym *sym)
{
	const char *name = symtab_name(tab, sym);

	if (!sym->demangled)
		sym->demangled = mmap3_demangle(name, tab->has_ada);
	return sym->demangled ?: name;
}

void mmap3_symtab_release(struct symtab *tab)
{
	for (size_t i = 0; i < tab->nr; i++)
		free(tab->syms[i].demangled);
	free(tab->syms);
	free(tab->names);
	memset(tab, 0, sizeof(*tab));
}
