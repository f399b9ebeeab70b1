// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <dwarf.h>

#include "base/files.h"
#include "debuginfo.h"
#include "demangle.h"

/* This bounds the blocks and inlined calls that lie within one another. */
#define MAX_SCOPE_DEPTH	256

bool mmap3_debuginfo_adopt(struct debuginfo *info, struct image *image, __u64 code_start)
{
	if (info->image.elf || !image->elf || !mmap3_image_has_dwarf(image))
		return false;
	info->image = *image;
	info->scopes.code_start = code_start;
	*image = IMAGE_CLOSED;
	return true;
}

static void hide_section(const struct image *image, const char *name)
{
	GElf_Shdr shdr;
	Elf_Scn *scn = mmap3_image_section(image, name, &shdr);

	if (!scn)
		return;
	shdr.sh_type = SHT_NOBITS;
	shdr.sh_flags = 0;
	gelf_update_shdr(scn, &shdr);
}

/* libdw reads and unpacks every section that it knows. These are a large part, and say nothing of code. */
static void hide_unused_sections(const struct image *image)
{
	static const char * const names[] = {
		".debug_loc", ".debug_loclists", ".debug_macro", ".debug_macinfo", ".debug_pubnames",
		".debug_frame", ".debug_aranges",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		hide_section(image, names[i]);
}

/* libdw reads its sections at once, so the descriptor need not stay open. */
void mmap3_debuginfo_load(struct debuginfo *info)
{
	if (!info->image.elf || info->image.fd < 0)
		return;
	hide_unused_sections(&info->image);
	/* libdw would follow the link itself, and take the file there whatever its build ID. */
	hide_section(&info->image, ".gnu_debugaltlink");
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
	mmap3_scopes_release(&info->scopes);
	dwarf_end(info->dwarf);
	dwarf_end(info->supplement_dwarf);
	if (info->image.elf)
		mmap3_image_close(&info->image);
	if (info->supplement.elf)
		mmap3_image_close(&info->supplement);
	mmap3_zstd_release(&info->unpacked);
}

static bool find_scope(struct debuginfo *info, Dwarf_Die *parent, enum scope_depth depth, __u64 addr,
		       struct scope *found)
{
	return info->dwarf && mmap3_scopes_find(&info->scopes, info->dwarf, parent, depth, addr, found);
}

static bool find_unit(struct debuginfo *info, __u64 addr, Dwarf_Die *die)
{
	struct scope unit;

	if (!find_scope(info, NULL, SCOPES_DIRECT, addr, &unit))
		return false;
	*die = unit.die;
	return true;
}

static struct source_line known_line(const char *file, long long line)
{
	if (!file || line <= 0 || line > UINT32_MAX)
		return (struct source_line){};
	return (struct source_line){ file, line };
}

struct source_line mmap3_debuginfo_line(struct debuginfo *info, __u64 addr)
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

static const char *linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute attr;

	if (dwarf_attr_integrate(die, DW_AT_linkage_name, &attr) ||
	    dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attr))
		return dwarf_formstring(&attr);
	return dwarf_diename(die);
}

/* With -gsplit-dwarf the functions are in a .dwo file, which libdw finds and verifies. */
static Dwarf_Die unit_with_functions(struct debuginfo *info, Dwarf_Die unit)
{
	Dwarf_Die split;
	__u8 type;

	if (dwarf_cu_info(unit.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) || type != DW_UT_skeleton)
		return unit;
	info->is_split = true;
	return split.cu ? split : unit;
}

/*
 * GCC describes a lambda, a method of a local class and an OpenMP region inside the function
 * that defines it. Looking there means visiting most of the unit, so it is tried second.
 */
static bool find_function(struct debuginfo *info, Dwarf_Die unit, __u64 addr, struct scope *function)
{
	unit = unit_with_functions(info, unit);
	return find_scope(info, &unit, SCOPES_DIRECT, addr, function) ||
	       find_scope(info, &unit, SCOPES_LOCAL, addr, function);
}

/* The entries that have some address, or with @start only those that begin there */
struct matches {
	Dwarf_Die dies[MAX_FOLDED];
	size_t nr;
	__u64 start;
};

static bool add_match(const struct scope *scope, void *arg)
{
	struct matches *matches = arg;

	if (!matches->start || scope->start == matches->start)
		matches->dies[matches->nr++] = scope->die;
	return matches->nr < MAX_FOLDED;
}

static size_t add_name(const char *names[MAX_FOLDED], size_t nr, Dwarf_Die *die)
{
	const char *name = dwarf_tag(die) == DW_TAG_subprogram ? linkage_name(die) : NULL;

	for (size_t i = 0; name && i < nr; i++)
		if (!strcmp(names[i], name))
			return nr;
	if (name && nr < MAX_FOLDED)
		names[nr++] = name;
	return nr;
}

size_t mmap3_debuginfo_folded(struct debuginfo *info, __u64 start, const char *names[MAX_FOLDED])
{
	struct matches units = {};
	size_t nr = 0;

	if (info->dwarf)
		mmap3_scopes_for_each(&info->scopes, info->dwarf, NULL, SCOPES_DIRECT, start, add_match, &units);
	while (units.nr--) {
		Dwarf_Die unit = unit_with_functions(info, units.dies[units.nr]);
		struct matches functions = { .start = start };

		mmap3_scopes_for_each(&info->scopes, info->dwarf, &unit, SCOPES_LOCAL, start, add_match, &functions);
		while (functions.nr--)
			nr = add_name(names, nr, &functions.dies[functions.nr]);
	}
	return nr;
}

const char *mmap3_debuginfo_function(struct debuginfo *info, __u64 addr, __u64 *start)
{
	struct scope function;
	Dwarf_Die unit;

	if (!find_unit(info, addr, &unit) || !find_function(info, unit, addr, &function) ||
	    dwarf_tag(&function.die) != DW_TAG_subprogram)
		return NULL;
	*start = function.start;
	return linkage_name(&function.die);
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

size_t mmap3_debuginfo_inlined(struct debuginfo *info, __u64 addr, struct inlined_call calls[MAX_INLINED_CALLS])
{
	struct scope scope;
	Dwarf_Die unit;
	size_t nr = 0;

	if (!find_unit(info, addr, &unit) || !find_function(info, unit, addr, &scope))
		return 0;
	for (int depth = 0; depth < MAX_SCOPE_DEPTH && nr < MAX_INLINED_CALLS; depth++) {
		if (!find_scope(info, &scope.die, SCOPES_DIRECT, addr, &scope))
			break;
		if (dwarf_tag(&scope.die) == DW_TAG_inlined_subroutine)
			calls[nr++] = (struct inlined_call){ linkage_name(&scope.die), call_site(&unit, &scope.die) };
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
