// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <dwarf.h>

#include "debuginfo.h"
#include "demangle.h"

/* This bounds the recursion through the scopes of a hostile file. */
#define MAX_SCOPE_DEPTH	256

/* libdw reads its sections at once, so the descriptor need not stay open. */
void mmap3_debuginfo_adopt(struct debuginfo *info, struct image *image)
{
	if (info->dwarf || !image->elf)
		return;
	info->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	if (!info->dwarf)
		return;
	elf_cntl(image->elf, ELF_C_FDDONE);
	info->elf = image->elf;
	image->elf = NULL;
}

void mmap3_debuginfo_release(struct debuginfo *info)
{
	table_for_each(name, &info->names)
		free(name->plain);
	table_free(&info->names);
	dwarf_end(info->dwarf);
	elf_end(info->elf);
}

static bool find_unit(const struct debuginfo *info, __u64 addr, Dwarf_Die *die)
{
	Dwarf_CU *unit = NULL;

	if (!info->dwarf)
		return false;
	if (dwarf_addrdie(info->dwarf, addr, die) && dwarf_haspc(die, addr) > 0)
		return true;
	/* dwarf_addrdie() needs .debug_aranges, which clang leaves out. */
	while (!dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, die, NULL)) {
		if (dwarf_haspc(die, addr) > 0)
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

/* These have no addresses of their own, but functions may be defined inside them. */
static bool is_container(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

/* Find the function, block or inlined call directly within @scope that contains @addr. */
static bool find_inner_scope(Dwarf_Die scope, __u64 addr, int depth, Dwarf_Die *inner)
{
	Dwarf_Die child;

	if (depth > MAX_SCOPE_DEPTH || dwarf_child(&scope, &child))
		return false;
	do {
		if (dwarf_haspc(&child, addr) > 0) {
			*inner = child;
			return true;
		}
		if (is_container(&child) && find_inner_scope(child, addr, depth + 1, inner))
			return true;
	} while (!dwarf_siblingof(&child, &child));
	return false;
}

static const char *linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute attr;

	if (dwarf_attr_integrate(die, DW_AT_linkage_name, &attr) ||
	    dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attr))
		return dwarf_formstring(&attr);
	return dwarf_diename(die);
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
	Dwarf_Die unit, scope;
	size_t nr = 0;

	if (!find_unit(info, addr, &unit))
		return 0;
	scope = unit;
	for (int depth = 0; nr < MAX_INLINED_CALLS && find_inner_scope(scope, addr, depth, &scope);
	     depth++) {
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
		known->plain = mmap3_demangle(raw_name);
	return known->plain ?: raw_name;
}
