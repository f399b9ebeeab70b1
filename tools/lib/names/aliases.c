// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "aliases.h"

static bool is_mangled(const char *name)
{
	return starts_with(name, "_Z") || starts_with(name, "_R");
}

/* Libraries export a function under several names: malloc and __libc_malloc, open and open64. */
static bool is_respelling(const struct symtab *tab, const struct sym *a, const struct sym *b)
{
	const char *left = symtab_name(tab, a), *right = symtab_name(tab, b);
	bool on_purpose = left[0] == '_' || right[0] == '_' || a->weak || b->weak;

	if (strstr(left, ".localalias"))
		return true;
	if (!on_purpose || is_mangled(left) || is_mangled(right))
		return false;
	return strstr(left, right + strspn(right, "_")) || strstr(right, left + strspn(left, "_"));
}

/* How many symbols before @sym have its range */
static size_t count_equal_ranges(const struct symtab *tab, const struct sym *sym)
{
	const struct sym *first = sym;

	while (first > tab->syms && first[-1].start == sym->start && first[-1].end == sym->end)
		first--;
	return sym - first;
}

static int alphabetically(const void *left, const void *right)
{
	return strcmp(*(const char * const *)left, *(const char * const *)right);
}

static void sort_and_drop_repeats(struct alias_list *list)
{
	size_t kept = 0;

	qsort(list->names, list->nr, sizeof(*list->names), alphabetically);
	for (size_t i = 0; i < list->nr; i++)
		if (!kept || strcmp(list->names[kept - 1], list->names[i]))
			list->names[kept++] = list->names[i];
	list->nr = kept;
}

/* The variants of a C++ constructor have different symbols, but one name for people. */
static void fill_list(const struct symtab *tab, struct sym *sym, size_t nr, bool demangle,
		      struct alias_list *list)
{
	const char *shown = mmap3_symtab_demangle(tab, sym);

	for (struct sym *other = sym - nr; other < sym; other++) {
		const char *name = mmap3_symtab_demangle(tab, other);

		if (!other->minor && strcmp(name, shown) && !is_respelling(tab, other, sym))
			list->names[list->nr++] = demangle ? name : symtab_name(tab, other);
	}
	sort_and_drop_repeats(list);
}

static bool is_list_of(const struct alias_list *list, const struct sym *sym)
{
	return list->of == sym;
}

int mmap3_aliases_find(struct aliases *aliases, const struct symtab *tab, struct sym *sym,
		       bool demangle, struct alias_list *list)
{
	const struct alias_list *known = table_find(&aliases->lists, sym->start, is_list_of, sym);
	size_t nr = known ? 0 : count_equal_ranges(tab, sym);

	*list = known ? *known : (struct alias_list){ .of = sym };
	if (!nr)
		return 0;
	list->names = calloc(nr, sizeof(*list->names));
	if (!list->names)
		return -ENOMEM;
	fill_list(tab, sym, nr, demangle, list);
	if (table_add(&aliases->lists, sym->start, list))
		return 0;
	free(list->names);
	return -ENOMEM;
}

void mmap3_aliases_release(struct aliases *aliases)
{
	table_for_each(list, &aliases->lists)
		free(list->names);
	table_free(&aliases->lists);
}
