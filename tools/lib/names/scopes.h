/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Which unit, function, block or inlined call of a file's DWARF has an address. DWARF has no
 * index of these, so the scopes right within each one are sorted when it is first searched.
 */
#ifndef MMAP3_NAMES_SCOPES_H
#define MMAP3_NAMES_SCOPES_H

#include <elfutils/libdw.h>

#include "table.h"

/* One of the address ranges of @die. @max_end is the highest end up to here in its list. */
struct scope {
	__u64 start, end, max_end;
	Dwarf_Die die;
};

/* A zeroed one is empty. No code lies below @code_start. */
struct scopes {
	__u64 code_start;
	struct scope *items;
	size_t nr, capacity, ranges_read;

	TABLE(struct scope_list) lists;
	bool failed;
};

/* Which scopes within a parent are meant */
enum scope_depth {
	/* Its children, and those of its namespaces and classes */
	SCOPES_DIRECT,
	/* Also the functions that are defined inside functions, such as GCC's lambdas */
	SCOPES_LOCAL,
};

/* Returns false to end the search. It must not search itself. */
typedef bool (*scope_fn)(const struct scope *scope, void *arg);

/* Visit the scopes in @parent that contain @addr. If that is NULL, they are the units of @dwarf. */
void mmap3_scopes_for_each(struct scopes *scopes, Dwarf *dwarf, Dwarf_Die *parent, enum scope_depth depth,
			   __u64 addr, scope_fn fn, void *arg);
/* Find the first of those in the file. */
bool mmap3_scopes_find(struct scopes *scopes, Dwarf *dwarf, Dwarf_Die *parent, enum scope_depth depth,
		       __u64 addr, struct scope *found);
void mmap3_scopes_release(struct scopes *scopes);

#endif /* MMAP3_NAMES_SCOPES_H */
