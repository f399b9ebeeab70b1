// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <dwarf.h>

#include "scopes.h"

/* These bound the recursion, the memory and the time of one search in a hostile file. */
#define MAX_DEPTH	256
#define MAX_SCOPES	(1 << 22)
#define MAX_RANGES	(1 << 25)
#define MAX_OVERLAP	4096

/* The @nr scopes in a parent, from @first on. @parent is the address of its entry, or NULL. */
struct scope_list {
	const void *parent;
	enum scope_depth depth;
	__u32 first, nr;
};

/* @last is the entry that was visited last. */
struct listing {
	struct scopes *scopes;
	enum scope_depth depth;
	const void *last;
};

/* A function that the linker has dropped is still described, near 0, and may seem to reach over real code. */
static void add_ranges(struct scopes *scopes, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while (!scopes->failed && (next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		scopes->failed = ++scopes->ranges_read > MAX_RANGES;
		if (scopes->failed || start < scopes->code_start || end <= start)
			continue;
		scopes->failed = scopes->nr == MAX_SCOPES ||
				 mmap3_grow(&scopes->items, &scopes->capacity, scopes->nr + 1, sizeof(*scopes->items));
		if (!scopes->failed)
			scopes->items[scopes->nr++] = (struct scope){ .start = start, .end = end, .die = *die };
	}
}

static bool has_code(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
	       tag == DW_TAG_try_block || tag == DW_TAG_catch_block || tag == DW_TAG_with_stmt;
}

/* Whether a function may be defined inside such an entry, although that does not contain its code */
static bool may_define_functions(int tag, enum scope_depth depth)
{
	switch (tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return true;
	case DW_TAG_subprogram:
	case DW_TAG_lexical_block:
		return depth == SCOPES_LOCAL;
	default:
		return false;
	}
}

/*
 * Returns where the children of @parent end, or NULL. Going on from there spares libdw a second
 * pass over them, which it needs for an entry that has no link to its sibling.
 */
static unsigned char *add_children(struct listing *listing, Dwarf_Die *parent, int level)
{
	Dwarf_Die child, next;
	int ret;

	if (level > MAX_DEPTH || dwarf_child(parent, &child))
		return NULL;
	/* In a damaged file, a sibling link can lead to entries that were visited already. */
	for (; child.addr > listing->last; child = next) {
		int tag = dwarf_tag(&child);
		unsigned char *end = NULL;

		listing->last = child.addr;
		if (has_code(tag))
			add_ranges(listing->scopes, &child);
		if (may_define_functions(tag, listing->depth))
			end = add_children(listing, &child, level + 1);
		if (end && dwarf_die_addr_die(dwarf_cu_getdwarf(child.cu), end + 1, &next) && next.cu == child.cu)
			ret = !end[1];
		else
			ret = dwarf_siblingof(&child, &next);
		if (ret)
			return ret > 0 ? next.addr : NULL;
	}
	return NULL;
}

static void add_units(struct scopes *scopes, Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
		add_ranges(scopes, &die);
}

static int by_start(const void *left, const void *right)
{
	return compare_numbers(((const struct scope *)left)->start, ((const struct scope *)right)->start);
}

static void fill_list(struct scopes *scopes, Dwarf *dwarf, Dwarf_Die *parent, struct scope_list *list)
{
	__u64 max_end = 0;

	list->first = scopes->nr;
	if (parent)
		add_children(&(struct listing){ .scopes = scopes, .depth = list->depth }, parent, 0);
	else
		add_units(scopes, dwarf);
	list->nr = scopes->nr - list->first;
	if (list->nr)
		qsort(scopes->items + list->first, list->nr, sizeof(*scopes->items), by_start);
	for (size_t i = list->first; i < scopes->nr; i++) {
		max_end = max(max_end, scopes->items[i].end);
		scopes->items[i].max_end = max_end;
	}
}

static bool same_list(const struct scope_list *a, const struct scope_list *b)
{
	return a->parent == b->parent && a->depth == b->depth;
}

/* Without memory it is empty. */
static struct scope_list list_of(struct scopes *scopes, Dwarf *dwarf, Dwarf_Die *parent, enum scope_depth depth)
{
	struct scope_list *known, list = { .parent = parent ? parent->addr : NULL, .depth = depth };

	known = table_find(&scopes->lists, (uintptr_t)list.parent, same_list, &list);
	if (known)
		return *known;
	if (!scopes->failed)
		fill_list(scopes, dwarf, parent, &list);
	if (!table_add(&scopes->lists, (uintptr_t)list.parent, &list))
		scopes->failed = true;
	return list;
}

void mmap3_scopes_for_each(struct scopes *scopes, Dwarf *dwarf, Dwarf_Die *parent, enum scope_depth depth,
			   __u64 addr, scope_fn fn, void *arg)
{
	struct scope_list list = list_of(scopes, dwarf, parent, depth);
	const struct scope *items = list.nr ? scopes->items + list.first : NULL;
	size_t nr = count_at_most(items, list.nr, start, addr);

	for (size_t i = nr; i && nr - i < MAX_OVERLAP && items[--i].max_end > addr;)
		if (items[i].end > addr && !fn(&items[i], arg))
			return;
}

static bool keep_first(const struct scope *scope, void *arg)
{
	struct scope *first = arg;

	if (!first->die.addr || scope->die.addr < first->die.addr)
		*first = *scope;
	return true;
}

bool mmap3_scopes_find(struct scopes *scopes, Dwarf *dwarf, Dwarf_Die *parent, enum scope_depth depth,
		       __u64 addr, struct scope *found)
{
	struct scope first = {};

	mmap3_scopes_for_each(scopes, dwarf, parent, depth, addr, keep_first, &first);
	*found = first;
	return first.die.addr;
}

void mmap3_scopes_release(struct scopes *scopes)
{
	free(scopes->items);
	table_free(&scopes->lists);
}
