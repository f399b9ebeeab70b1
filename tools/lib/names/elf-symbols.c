// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <elfutils/libdwelf.h>

#include "base/files.h"
#include "elf-symbols.h"
#include "elf-tables.h"
#include "table.h"

/* In .gnu.version: the symbol is only for programs that were linked against an old release. */
#define VERSION_HIDDEN		0x8000

/* No machine has a shorter frame_dummy(). */
#define FRAME_DUMMY_SIZE	4

/* @full: the table lists all functions, so one without a size reaches to the next. */
struct table_reader {
	const struct image *image;
	struct elf_table table;
	struct elf_names *names;
	bool full;
};

/* Arm and RISC-V mark code and data with $a, $d, $t and $x. Swift's names begin with $ too. */
static bool is_mapping_symbol(const struct image *image, const char *name)
{
	return name[0] == '$' && name[1] && strchr("adtx", name[1]) &&
	       (!name[2] || name[2] == '.' || image->ehdr.e_machine == EM_RISCV);
}

/* What assemblers and linkers add for their own purposes. plt.c names mold's PLT entries. */
static bool is_marker(const struct image *image, const GElf_Sym *sym, const char *name)
{
	const char *dollar = strrchr(name, '$');

	if (sym->st_size)
		return false;
	if (GELF_ST_TYPE(sym->st_info) == STT_NOTYPE &&
	    (starts_with(name, "__start_") || starts_with(name, "__stop_")))
		return true;
	return is_mapping_symbol(image, name) || starts_with(name, ".L") ||
	       !strcmp(name, "_PROCEDURE_LINKAGE_TABLE_") ||
	       (dollar && (!strcmp(dollar, "$plt") || !strcmp(dollar, "$pltgot")));
}

/* If the symbol's section is not known, the caller has to go by its address. */
static bool may_be_in_code(const struct image *image, const GElf_Sym *sym)
{
	GElf_Shdr shdr;

	if (sym->st_shndx == SHN_XINDEX)
		return true;
	if (sym->st_shndx == SHN_UNDEF || sym->st_shndx >= SHN_LORESERVE)
		return false;
	return !gelf_getshdr(elf_getscn(image->elf, sym->st_shndx), &shdr) ||
	       shdr.sh_flags & SHF_EXECINSTR;
}

/* The name of a symbol that may stand for code, or NULL. Some compilers type code as an object. */
static const char *name_of_code(const struct image *image, const struct elf_table *table,
				const GElf_Sym *sym)
{
	int type = GELF_ST_TYPE(sym->st_info);
	const char *name;

	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE && type != STT_OBJECT)
		return NULL;
	if (!may_be_in_code(image, sym))
		return NULL;
	name = view_string(&table->strings, sym->st_name);
	return name && *name && !is_marker(image, sym, name) ? name : NULL;
}

/* How far a symbol without a size can reach at most. @start means that nothing shows it. */
static __u64 limit_of_unsized(const struct table_reader *r, const char *name, __u64 start,
			      const struct range *section)
{
	const struct range *function = mmap3_ranges_find(r->names->functions, start);

	/* The FDE of a signal trampoline starts one byte early, for unwinders' sake. */
	if (function && (r->full || start - function->start <= function->signal_frame))
		return min(function->end, section->end);
	if (!r->full)
		return start;
	/* This ends the C runtime's start-up code. What follows may have lost its symbols. */
	if (!strcmp(name, "frame_dummy"))
		return start + FRAME_DUMMY_SIZE;
	return min(mmap3_ranges_next_start(r->names->functions, start), section->end);
}

/* .symtab writes an old version as "name@VERSION", and the present one with "@@". */
static bool is_old_version(const struct table_reader *r, int index, const char *name)
{
	const char *at = strchr(name, '@');

	return (at && at[1] != '@') || view_number(&r->table.versions, 2ULL * index, 2) & VERSION_HIDDEN;
}

static int add_symbol(const struct table_reader *r, int index, const GElf_Sym *elf_sym)
{
	int type = GELF_ST_TYPE(elf_sym->st_info), bind = GELF_ST_BIND(elf_sym->st_info);
	const char *name = name_of_code(r->image, &r->table, elf_sym);
	struct sym sym = { .start = elf_sym->st_value, .weak = bind == STB_WEAK };
	const struct range *section;

	/* Bit 0 marks a Thumb function. */
	if (r->image->ehdr.e_machine == EM_ARM && (type == STT_FUNC || type == STT_GNU_IFUNC))
		sym.start &= ~1ULL;
	section = name ? mmap3_ranges_find(&r->names->code, sym.start) : NULL;
	if (!section)
		return 0;
	sym.rank = mmap3_symtab_rank(name, bind == STB_GLOBAL, sym.weak);
	sym.minor = is_old_version(r, index, name);

	/* An IFUNC symbol has the address of its resolver, which is another function. */
	if (type == STT_GNU_IFUNC) {
		sym.end = sym.start + 1;
		if (mmap3_symtab_add(&r->names->ifuncs, sym, name, strcspn(name, "@")))
			return -ENOMEM;
	}
	sym.minor |= type == STT_GNU_IFUNC || type == STT_OBJECT;

	sym.unsized = !elf_sym->st_size;
	sym.end = sym.start + elf_sym->st_size;
	if (sym.unsized && type != STT_OBJECT)
		sym.end = limit_of_unsized(r, name, sym.start, section);
	if (sym.end == sym.start)
		return mmap3_symtab_add_boundary(r->names->tab, sym.start);
	return mmap3_symtab_add(r->names->tab, sym, name, strcspn(name, "@"));
}

/* The GNAT runtime's symbols show that names with "__" in them are Ada's. */
static bool is_of_gnat(const struct elf_table *table, const GElf_Sym *sym)
{
	static const char prefix[] = "__gnat_";

	return view_has(&table->strings, sym->st_name, strlen(prefix)) &&
	       !memcmp(table->strings.bytes + sym->st_name, prefix, strlen(prefix));
}

static int read_table(const struct image *image, __u32 type, bool full, struct elf_names *names)
{
	struct table_reader r = { .image = image, .names = names, .full = full };
	GElf_Sym sym;
	int err = 0;

	if (!mmap3_elf_find_table(image, type, &r.table))
		return 0;
	for (int i = 0; !err && gelf_getsym(r.table.symbols, i, &sym); i++) {
		names->tab->has_ada |= is_of_gnat(&r.table, &sym);
		err = add_symbol(&r, i, &sym);
	}
	return err;
}

bool mmap3_elf_has_full_symtab(const struct image *image)
{
	struct elf_table table;
	GElf_Sym sym;

	if (!image->elf || !mmap3_elf_find_table(image, SHT_SYMTAB, &table))
		return false;
	for (int i = 0; gelf_getsym(table.symbols, i, &sym); i++)
		if (GELF_ST_BIND(sym.st_info) == STB_LOCAL && GELF_ST_TYPE(sym.st_info) != STT_OBJECT &&
		    name_of_code(image, &table, &sym))
			return true;
	return false;
}

int mmap3_elf_read_symbols(const struct image *image, struct elf_names *names)
{
	int err = read_table(image, SHT_SYMTAB, mmap3_elf_has_full_symtab(image), names);

	if (err)
		return err;
	return read_table(image, SHT_DYNSYM, false, names);
}

int mmap3_elf_read_mini_debuginfo(const struct image *image, struct elf_names *names)
{
	struct image mini = IMAGE_CLOSED;
	Elf_Data *data;
	GElf_Shdr shdr;
	int err = 0;

	data = elf_getdata(mmap3_image_section(image, ".gnu_debugdata", &shdr), NULL);
	if (!data || !data->d_buf)
		return 0;
	mini.fd = mmap3_memory_file(data->d_buf, data->d_size);
	if (mini.fd < 0)
		return 0;
	mini.elf = dwelf_elf_begin(mini.fd);
	if (mini.elf && gelf_getehdr(mini.elf, &mini.ehdr))
		err = read_table(&mini, SHT_SYMTAB, false, names);
	mmap3_image_close(&mini);
	return err;
}

/* Returns the number of functions. *@sum does not depend on their order. */
static size_t sum_functions(const struct image *image, __u64 *sum)
{
	struct elf_table table;
	size_t nr = 0;
	GElf_Sym sym;

	*sum = 0;
	if (!mmap3_elf_find_table(image, SHT_SYMTAB, &table))
		return 0;
	for (int i = 0; gelf_getsym(table.symbols, i, &sym); i++) {
		const char *name = name_of_code(image, &table, &sym);

		if (!name || GELF_ST_TYPE(sym.st_info) != STT_FUNC)
			continue;
		*sum += hash_add(hash_string(0, name), sym.st_value);
		nr++;
	}
	return nr;
}

bool mmap3_elf_symbols_conflict(const struct image *a, const struct image *b)
{
	__u64 a_sum, b_sum;
	size_t nr = sum_functions(a, &a_sum);

	return nr && nr == sum_functions(b, &b_sum) && a_sum != b_sum;
}

int mmap3_elf_find_symbol(const struct image *image, const char *name, __u64 *addr)
{
	struct elf_table table;
	GElf_Sym sym;

	if (!mmap3_elf_find_table(image, SHT_SYMTAB, &table))
		return -ENOENT;
	for (int i = 0; gelf_getsym(table.symbols, i, &sym); i++) {
		const char *found = view_string(&table.strings, sym.st_name);

		if (found && !strcmp(found, name)) {
			*addr = sym.st_value;
			return 0;
		}
	}
	return -ENOENT;
}
