// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keeps libiberty.h from declaring its own. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "symtab.h"

/* How many enclosing or overlapping symbols one look-up steps over. */
#define MAX_OVERLAP	65536

static int reserve(struct symtab *tab, size_t name_size)
{
	if (tab->nr == tab->alloc) {
		size_t alloc = tab->alloc * 2 + 64;
		struct sym *syms = reallocarray(tab->syms, alloc, sizeof(*syms));

		if (!syms)
			return -ENOMEM;
		tab->syms = syms;
		tab->alloc = alloc;
	}
	if (name_size > INT32_MAX - tab->names_len)
		return -ENOMEM;
	if (tab->names_len + name_size > tab->names_alloc) {
		size_t alloc = (tab->names_len + name_size) * 2;
		char *names = realloc(tab->names, alloc);

		if (!names)
			return -ENOMEM;
		tab->names = names;
		tab->names_alloc = alloc;
	}
	return 0;
}

/* Empty ranges, those that wrap and those without a name are dropped. */
int mmap3_symtab_add(struct symtab *tab, struct sym sym, const char *name, size_t len)
{
	int err;

	if (sym.end <= sym.start || !len)
		return 0;
	err = reserve(tab, len + 1);
	if (err)
		return err;

	sym.name = tab->names_len;
	memcpy(tab->names + sym.name, name, len);
	tab->names[sym.name + len] = '\0';
	tab->names_len += len + 1;
	tab->syms[tab->nr++] = sym;
	return 0;
}

/* Prefers the name that a programmer would have written: malloc to __libc_malloc. */
__u8 mmap3_symtab_rank(const char *name, bool global, bool weak)
{
	size_t underscores = strspn(name, "_");

	return (global || weak) * 8 + (underscores < 3 ? 3 - underscores : 0) * 2 + global;
}

/* Look-ups walk backwards, so the best name for an address sorts last. */
static int compare(const void *left, const void *right)
{
	const struct sym *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->unsized != b->unsized)
		return a->unsized ? -1 : 1;
	if (a->end != b->end)
		return a->end > b->end ? -1 : 1;
	if (a->rank != b->rank)
		return a->rank - b->rank;
	return a->name > b->name ? -1 : 1;
}

/* Ends each unsized symbol at the next one. A sized alias leaves it nothing. */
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
	__u64 reach = 0;
	size_t kept = 0;

	if (!tab->nr)
		return;
	qsort(tab->syms, tab->nr, sizeof(*tab->syms), compare);
	close_unsized(tab);

	for (size_t i = 0; i < tab->nr; i++) {
		struct sym sym = tab->syms[i];

		/* A label inside a function is not a function. */
		if (sym.unsized && (sym.start < reach || sym.start == sym.end))
			continue;
		if (sym.end > reach)
			reach = sym.end;
		sym.reach = reach;
		tab->syms[kept++] = sym;
	}
	tab->nr = kept;
}

/* The last of the first @nr symbols that holds @addr. */
static struct sym *find_before(const struct symtab *tab, size_t nr, __u64 addr)
{
	for (int steps = 0; nr-- && steps < MAX_OVERLAP; steps++) {
		struct sym *sym = &tab->syms[nr];

		if (sym->reach <= addr)
			break;
		if (sym->end > addr)
			return sym;
	}
	return NULL;
}

/* The innermost symbol that holds @addr. The nearest one is never a substitute. */
struct sym *mmap3_symtab_find(const struct symtab *tab, __u64 addr)
{
	size_t low = 0, high = tab->nr;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (tab->syms[mid].start <= addr)
			low = mid + 1;
		else
			high = mid;
	}
	return find_before(tab, low, addr);
}

/* Whether a symbol with another name than @found holds @addr too. */
bool mmap3_symtab_disputed(const struct symtab *tab, const struct sym *found, __u64 addr)
{
	const struct sym *sym = found;

	while ((sym = find_before(tab, sym - tab->syms, addr))) {
		if (strcmp(symtab_name(tab, sym), symtab_name(tab, found)))
			return true;
	}
	return false;
}

/* Keeps a suffix such as @plt, which the demanglers would choke on. */
static char *demangle(const char *name)
{
	const char *suffix = name + strcspn(name, "@");
	char *base, *plain, *whole;

	base = strndup(name, suffix - name);
	if (!base)
		return NULL;
	/* Rust's older scheme is valid C++ mangling too, so it goes first. */
	plain = rust_demangle(base, DMGL_NO_OPTS);
	if (!plain)
		plain = cplus_demangle_v3(base, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
	if (!plain || asprintf(&whole, "%s%s", plain, suffix) < 0)
		whole = NULL;
	free(plain);
	free(base);
	return whole;
}

const char *mmap3_symtab_demangle(const struct symtab *tab, struct sym *sym)
{
	const char *name = symtab_name(tab, sym);

	if (!sym->pretty && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R'))
		sym->pretty = demangle(name);
	return sym->pretty ?: name;
}

void mmap3_symtab_release(struct symtab *tab)
{
	for (size_t i = 0; i < tab->nr; i++)
		free(tab->syms[i].pretty);
	free(tab->syms);
	free(tab->names);
	memset(tab, 0, sizeof(*tab));
}
