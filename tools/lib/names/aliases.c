// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdio.h>

#include "aliases.h"

static bool is_mangled(const char *name)
{
	return starts_with(name, "_Z") || starts_with(name, "_R");
}

/* A name without its leading underscores, and without what C libraries put around it */
static const char *stem_of(const char *name, size_t *len)
{
	static const char * const prefixes[] = { "_IO_new_", "_IO_", "__GI_", "__EI_" };
	static const char * const suffixes[] = { "_internal", "_impl", "_alias_1", "_alias_2", "64" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(name, prefixes[i]))
			name += strlen(prefixes[i]);
	name += strspn(name, "_");
	*len = strlen(name);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (*len > strlen(suffixes[i]) && starts_with(name + *len - strlen(suffixes[i]), suffixes[i]))
			*len -= strlen(suffixes[i]);
	return name;
}

/*
 * Whether @name is a library's own spelling of @plain, such as __libc_malloc or
 * __pthread_create_2_1. Fortran's names all begin with "__", and may continue each other.
 */
static bool decorates(const char *name, const char *plain)
{
	size_t len, plain_len;
	const char *stem = stem_of(name, &len), *plain_stem = stem_of(plain, &plain_len);
	const char *at = memmem(stem, len, plain_stem, plain_len);

	if (!at || len == plain_len)
		return at;
	if (!starts_with(name, "__") || (at > stem && at[-1] != '_'))
		return false;
	return at + plain_len == stem + len || (at[plain_len] == '_' && !starts_with(plain, "__"));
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
	return decorates(left, right) || decorates(right, left);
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
static void add_symbols(const struct symtab *tab, struct sym *sym, size_t nr, bool demangle,
		      struct alias_list *list)
{
	const char *shown = mmap3_symtab_demangle(tab, sym);

	for (struct sym *other = sym - nr; other < sym; other++) {
		const char *name = mmap3_symtab_demangle(tab, other);

		if (!other->minor && strcmp(name, shown) && !is_respelling(tab, other, sym))
			list->names[list->nr++] = demangle ? name : symtab_name(tab, other);
	}
}

/* DWARF has the name in the source, to which a symbol may add a suffix or C++ mangling. */
static bool is_symbol_of(const char *symbol, const char *name)
{
	char *part;
	bool found;

	if (starts_with(symbol, name) && strchr(".", symbol[strlen(name)]))
		return true;
	if (!is_mangled(symbol) || asprintf(&part, "%zu%s", strlen(name), name) < 0)
		return false;
	found = strstr(symbol, part);
	free(part);
	return found;
}

static bool has_symbol(const struct named_function *function, size_t nr_others, const char *name)
{
	for (size_t i = 1; i <= nr_others; i++)
		if (is_symbol_of(symtab_name(function->tab, function->sym - i), name))
			return true;
	return is_symbol_of(function->raw_name, name);
}

/* A single function in DWARF is the one that has the symbol, however the two spell its name. */
static int add_from_dwarf(const struct named_function *function, size_t nr_others, bool demangle,
			  struct alias_list *list)
{
	const char *names[MAX_FOLDED];
	size_t nr = mmap3_debuginfo_folded(function->info, function->start, names);

	for (size_t i = 0; nr > 1 && i < nr; i++) {
		if (has_symbol(function, nr_others, names[i]))
			continue;
		list->names[list->nr] = demangle ? mmap3_debuginfo_demangle(function->info, names[i]) : names[i];
		if (!list->names[list->nr++])
			return -ENOMEM;
	}
	return 0;
}

static bool is_same_list(const struct alias_list *a, const struct alias_list *b)
{
	return a->of == b->of && a->start == b->start;
}

int mmap3_aliases_find(struct aliases *aliases, const struct named_function *function, bool demangle,
		       struct alias_list *list)
{
	const struct alias_list key = { .of = function->raw_name, .start = function->start };
	const struct alias_list *known = table_find(&aliases->lists, key.start, is_same_list, &key);
	size_t nr = known || !function->sym ? 0 : count_equal_ranges(function->tab, function->sym);
	int err = 0;

	*list = known ? *known : key;
	if (known || (!nr && !function->info))
		return 0;
	list->names = calloc(nr + (function->info ? MAX_FOLDED : 0), sizeof(*list->names));
	if (!list->names)
		return -ENOMEM;
	if (nr)
		add_symbols(function->tab, function->sym, nr, demangle, list);
	if (function->info)
		err = add_from_dwarf(function, nr, demangle, list);
	sort_and_drop_repeats(list);
	if (!err && table_add(&aliases->lists, key.start, list))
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
