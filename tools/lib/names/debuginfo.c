// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <dwarf.h>

#include "base/files.h"
#include "debuginfo.h"
#include "demangle.h"

/* This bounds the recursion through the scopes of a hostile file. */
#define MAX_SCOPE_DEPTH	256

bool mmap3_debuginfo_adopt(struct debuginfo *info, struct image *image, __u64 code_start)
{
	if (info->image.elf || !image->elf || !mmap3_image_has_dwarf(image))
		return false;
	info->image = *image;
	info->code_start = code_start;
	*image = IMAGE_CLOSED;
	return true;
}

/* libdw reads its sections at once, so the descriptor need not stay open. */
void mmap3_debuginfo_load(struct debuginfo *info)
{
	if (!info->image.elf || info->image.fd < 0)
		return;
	mmap3_zstd_unpack_sections(&info->image, &info->unpacked);
	info->dwarf = dwarf_begin_elf(info->image.elf, DWARF_C_READ, NULL);
	elf_cntl(info->image.elf, ELF_C_FDDONE);
	close_fd(&info->image.fd);
	if (!info->supplement.elf)
		return;
	info->supplement_dwarf = dwarf_begin_elf(info->supplement.elf, DWARF_C_READ, NULL);
	if (info->dwarf && info->supplement_dwarf)
		dwarf_setalt(info->dwarf, info->supplement_dwarf);
	elf_cntl(info->supplement.elf, ELF_C_FDDONE);
	close_fd(&info->supplement.fd);
}

void mmap3_debuginfo_release(struct debuginfo *info)
{
	table_for_each(name, &info->names)
		free(name->plain);
	table_free(&info->names);
	dwarf_end(info->dwarf);
	dwarf_end(info->supplement_dwarf);
	if (info->image.elf)
		mmap3_image_close(&info->image);
	if (info->supplement.elf)
		mmap3_image_close(&info->supplement);
	mmap3_zstd_release(&info->unpacked);
}

/*
 * The start of the range of @die that contains @addr, or 0. A function that the linker has
 * dropped is still described, at an address near 0, and may seem to reach over real code.
 */
static __u64 start_of_range(const struct debuginfo *info, Dwarf_Die *die, __u64 addr)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0)
		if (start >= info->code_start && start <= addr && addr < end)
			return start;
	return 0;
}

static bool find_unit(const struct debuginfo *info, __u64 addr, Dwarf_Die *die)
{
	Dwarf_CU *unit = NULL;

	if (!info->dwarf)
		return false;
	if (dwarf_addrdie(info->dwarf, addr, die) && start_of_range(info, die, addr))
		return true;
	/* dwarf_addrdie() needs .debug_aranges, which clang leaves out. */
	while (!dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, die, NULL)) {
		if (start_of_range(info, die, addr))
			return true;
	}
	return false;
}

static struct source_line known_line(const char *file, long long line)
{
	if (!file || line <= 0 || line > UINT32_MAX)
		return (struct source_line){};
	return (struct source_line){ file, line };
}

struct source_line mmap3_debuginfo_line(const struct debuginfo *info, __u64 addr)
{
	Dwarf_Line *line = NULL;
	Dwarf_Die unit;
	int number;

	if (find_unit(info, addr, &unit))
		line = dwarf_getsrc_die(&unit, addr);
	if (!line || dwarf_lineno(line, &number))
		return (struct source_line){};
	return known_line(dwarf_linesrc(line, NULL, NULL), number);
}

/**
 * struct scope_search - a walk through the entries of one unit, in the order of the file
 * @last: the offset of the last entry that was visited
 * @local_functions: also look inside the functions that do not contain @addr
 * @folded: if it is not NULL, it collects the names of all matches, and none ends the walk
 */
struct scope_search {
	const struct debuginfo *info;
	__u64 addr;
	Dwarf_Off last;
	bool local_functions;
	const char **folded;
	size_t nr_folded;
};

static const char *linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute attr;

	if (dwarf_attr_integrate(die, DW_AT_linkage_name, &attr) ||
	    dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attr))
		return dwarf_formstring(&attr);
	return dwarf_diename(die);
}

static void collect_folded(struct scope_search *search, Dwarf_Die *die)
{
	const char *name = dwarf_tag(die) == DW_TAG_subprogram ? linkage_name(die) : NULL;

	for (size_t i = 0; name && i < search->nr_folded; i++)
		if (!strcmp(search->folded[i], name))
			return;
	if (name && search->nr_folded < MAX_FOLDED)
		search->folded[search->nr_folded++] = name;
}

/* Whether a function may be defined inside @die, although @die does not contain its code */
static bool may_define_functions(const struct scope_search *search, Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return true;
	case DW_TAG_subprogram:
	case DW_TAG_lexical_block:
		return search->local_functions;
	default:
		return false;
	}
}

/* Find the outermost function, block or inlined call within @scope that contains the address. */
static bool find_inner_scope(struct scope_search *search, Dwarf_Die scope, int depth,
			     Dwarf_Die *inner)
{
	Dwarf_Die child;

	if (depth > MAX_SCOPE_DEPTH || dwarf_child(&scope, &child))
		return false;
	do {
		/* In a damaged file, a sibling link can lead to entries that were visited already. */
		if (dwarf_dieoffset(&child) <= search->last)
			return false;
		search->last = dwarf_dieoffset(&child);
		if (search->folded) {
			if (start_of_range(search->info, &child, search->addr) == search->addr)
				collect_folded(search, &child);
		} else if (start_of_range(search->info, &child, search->addr)) {
			*inner = child;
			return true;
		}
		if (may_define_functions(search, &child) &&
		    find_inner_scope(search, child, depth + 1, inner))
			return true;
	} while (!dwarf_siblingof(&child, &child));
	return false;
}

/*
 * GCC describes a lambda, a method of a local class and an OpenMP region inside the function
 * that defines it. Looking there means visiting most of the unit, so it is tried second.
 */
static bool find_function(struct scope_search *search, Dwarf_Die unit, Dwarf_Die *function)
{
	Dwarf_Die split;
	__u8 type;

	/* With -gsplit-dwarf the functions are in a .dwo file, which libdw finds and verifies. */
	if (!dwarf_cu_info(unit.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton && split.cu)
		unit = split;
	search->last = 0;
	if (find_inner_scope(search, unit, 0, function))
		return true;
	search->last = 0;
	search->local_functions = true;
	return find_inner_scope(search, unit, 0, function);
}

size_t mmap3_debuginfo_folded(const struct debuginfo *info, __u64 start, const char *names[MAX_FOLDED])
{
	struct scope_search search = { .info = info, .addr = start, .folded = names };
	Dwarf_CU *unit = NULL;
	Dwarf_Die die, none;

	while (info->dwarf && !dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &die, NULL))
		if (start_of_range(info, &die, start))
			find_function(&search, die, &none);
	return search.nr_folded;
}

const char *mmap3_debuginfo_function(const struct debuginfo *info, __u64 addr, __u64 *start)
{
	struct scope_search search = { .info = info, .addr = addr };
	Dwarf_Die unit, function;

	if (!find_unit(info, addr, &unit) || !find_function(&search, unit, &function) ||
	    dwarf_tag(&function) != DW_TAG_subprogram)
		return NULL;
	*start = start_of_range(info, &function, addr);
	return linkage_name(&function);
}

static struct source_line call_site(Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Word file, line;
	Dwarf_Attribute attr;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attr), &file) ||
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attr), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return (struct source_line){};
	return known_line(dwarf_filesrc(files, file, NULL, NULL), line);
}

size_t mmap3_debuginfo_inlined(const struct debuginfo *info, __u64 addr,
			       struct inlined_call calls[MAX_INLINED_CALLS])
{
	struct scope_search search = { .info = info, .addr = addr };
	Dwarf_Die unit, scope;
	size_t nr = 0;

	if (!find_unit(info, addr, &unit) || !find_function(&search, unit, &scope))
		return 0;
	while (nr < MAX_INLINED_CALLS && find_inner_scope(&search, scope, 0, &scope)) {
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			calls[nr++] = (struct inlined_call){
				linkage_name(&scope), call_site(&unit, &scope),
			};
	}
	return nr;
}

static bool has_raw_name(const struct demangled_name *a, const struct demangled_name *b)
{
	return a->raw == b->raw;
}

const char *mmap3_debuginfo_demangle(struct debuginfo *info, const char *raw_name)
{
	struct demangled_name *known, key = { .raw = raw_name };

	known = table_intern(&info->names, (uintptr_t)raw_name, has_raw_name, &key);
	if (!known)
		return NULL;
	if (!known->plain)
		known->plain = mmap3_demangle(raw_name, info->has_ada);
	return known->plain ?: raw_name;
}
