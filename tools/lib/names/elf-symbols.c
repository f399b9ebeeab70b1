// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <elfutils/libdwelf.h>

#include "base/files.h"
#include "elf-symbols.h"

/* The assembler's local labels, and the mold linker's symbols for PLT entries, which plt.c names */
static bool is_marker(const char *name)
{
	const char *dollar = strrchr(name, '$');

	return name[0] == '$' || starts_with(name, ".L") ||
	       !strcmp(name, "_PROCEDURE_LINKAGE_TABLE_") ||
	       (dollar && (!strcmp(dollar, "$plt") || !strcmp(dollar, "$pltgot")));
}

static int add_symbol(const struct image *image, struct symtab *tab, const GElf_Shdr *table,
		      const GElf_Sym *elf_sym)
{
	int type = GELF_ST_TYPE(elf_sym->st_info), bind = GELF_ST_BIND(elf_sym->st_info);
	struct sym sym = { .start = elf_sym->st_value };
	const char *name;
	GElf_Shdr shdr;

	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
		return 0;
	if (elf_sym->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(image->elf, elf_sym->st_shndx), &shdr) ||
	    !(shdr.sh_flags & SHF_EXECINSTR))
		return 0;
	name = elf_strptr(image->elf, table->sh_link, elf_sym->st_name);
	if (!name || is_marker(name))
		return 0;

	/* Bit 0 marks a Thumb function. */
	if (image->ehdr.e_machine == EM_ARM && type != STT_NOTYPE)
		sym.start &= ~1ULL;
	sym.end = sym.start + elf_sym->st_size;
	if (!elf_sym->st_size) {
		/* It may extend to the next symbol only in a table that lists all functions. */
		if (table->sh_type != SHT_SYMTAB || sym.start < shdr.sh_addr)
			return 0;
		sym.end = shdr.sh_addr + shdr.sh_size;
		sym.unsized = true;
	}
	sym.rank = mmap3_symtab_rank(name, bind == STB_GLOBAL, bind == STB_WEAK);
	return mmap3_symtab_add(tab, sym, name, strcspn(name, "@"));
}

/* Whether the table still has local functions, which "strip -x" takes out. */
static bool has_local_functions(Elf_Data *data)
{
	GElf_Sym sym;

	for (int i = 0; gelf_getsym(data, i, &sym); i++) {
		if (sym.st_info == GELF_ST_INFO(STB_LOCAL, STT_FUNC))
			return true;
	}
	return false;
}

/* With @partial, the tables are known to lack functions. */
static int read_tables(const struct image *image, struct symtab *tab, bool partial)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	int err = 0;

	while (!err && (scn = elf_nextscn(image->elf, scn)) && gelf_getshdr(scn, &shdr)) {
		bool sized_only;
		Elf_Data *data;
		GElf_Sym sym;

		if (shdr.sh_type != SHT_SYMTAB && shdr.sh_type != SHT_DYNSYM)
			continue;
		data = elf_getdata(scn, NULL);
		if (!data)
			continue;
		sized_only = partial || !has_local_functions(data);
		for (int i = 0; !err && gelf_getsym(data, i, &sym); i++) {
			if (sym.st_size || !sized_only)
				err = add_symbol(image, tab, &shdr, &sym);
		}
	}
	return err;
}

int mmap3_elf_read_symbols(const struct image *image, struct symtab *tab)
{
	return read_tables(image, tab, false);
}

int mmap3_elf_read_mini_debuginfo(const struct image *image, struct symtab *tab)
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
		err = read_tables(&mini, tab, true);
	mmap3_image_close(&mini);
	return err;
}

int mmap3_elf_find_symbol(const struct image *image, const char *name, __u64 *addr)
{
	GElf_Shdr shdr;
	Elf_Data *data;
	GElf_Sym sym;

	data = elf_getdata(mmap3_image_section(image, ".symtab", &shdr), NULL);
	for (int i = 0; data && gelf_getsym(data, i, &sym); i++) {
		const char *found = elf_strptr(image->elf, shdr.sh_link, sym.st_name);

		if (found && !strcmp(found, name)) {
			*addr = sym.st_value;
			return 0;
		}
	}
	return -ENOENT;
}
