// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Linkers differ in the order, size and section of PLT entries, so each entry is
 * decoded. It jumps through a GOT slot, and that slot's relocation names the target.
 */
#include <stdio.h>

#include "plt.h"
#include "view.h"

#define ENTRY_SIZE	16
#define X86_JUMP_SIZE	6
#define X86_SHORT_ENTRY	8

struct slot {
	__u64 addr;
	const char *name;
};

struct plt {
	const struct image *image;
	struct elf_names *names;
	struct slot *slots;
	size_t nr_slots;
	/* What i386 position-independent code keeps in %ebx. */
	__u64 got;
};

static int compare_slots(const void *left, const void *right)
{
	const struct slot *a = left, *b = right;

	return compare_numbers(a->addr, b->addr);
}

static bool get_relocation(Elf_Data *data, const GElf_Shdr *shdr, int i, GElf_Rela *rela)
{
	GElf_Rel rel;

	if (shdr->sh_type == SHT_RELA)
		return gelf_getrela(data, i, rela);
	if (!gelf_getrel(data, i, &rel))
		return false;
	*rela = (GElf_Rela){ .r_offset = rel.r_offset, .r_info = rel.r_info };
	return true;
}

static bool is_irelative(const struct image *image, const GElf_Rela *rela)
{
	switch (image->ehdr.e_machine) {
	case EM_386:
		return GELF_R_TYPE(rela->r_info) == R_386_IRELATIVE;
	case EM_X86_64:
		return GELF_R_TYPE(rela->r_info) == R_X86_64_IRELATIVE;
	case EM_AARCH64:
		return GELF_R_TYPE(rela->r_info) == R_AARCH64_IRELATIVE;
	default:
		return false;
	}
}

/* The relocation of a file's own IFUNC has no symbol. Its addend is the resolver's address. */
static const char *name_of_ifunc(const struct plt *plt, const GElf_Shdr *shdr, const GElf_Rela *rela)
{
	const struct image *image = plt->image;
	const struct symtab *ifuncs = &plt->names->ifuncs;
	__u64 resolver = rela->r_addend;
	const struct sym *sym;

	if (shdr->sh_type == SHT_REL) {
		size_t size = image_word_size(image);
		struct view slot = view_of(image, mmap3_image_data(image, rela->r_offset, size,
								   ELF_T_BYTE), 0);

		resolver = view_number(&slot, 0, size);
	}
	sym = mmap3_symtab_find(ifuncs, resolver);
	return sym ? symtab_name(ifuncs, sym) : NULL;
}

static int read_relocations(struct plt *plt, Elf_Scn *scn, const GElf_Shdr *shdr)
{
	Elf *elf = plt->image->elf;
	Elf_Scn *symbols = elf_getscn(elf, shdr->sh_link);
	Elf_Data *data = elf_getdata(scn, NULL);
	Elf_Data *table = elf_getdata(symbols, NULL);
	GElf_Shdr table_shdr = {};
	struct slot *slots;
	GElf_Rela rela;

	if (!data)
		return 0;
	gelf_getshdr(symbols, &table_shdr);
	slots = reallocarray(plt->slots, plt->nr_slots + data->d_size / sizeof(Elf32_Rel) + 1,
			     sizeof(*slots));
	if (!slots)
		return -ENOMEM;
	plt->slots = slots;

	for (int i = 0; get_relocation(data, shdr, i, &rela); i++) {
		const char *name = NULL;
		GElf_Sym sym;

		if (is_irelative(plt->image, &rela))
			name = name_of_ifunc(plt, shdr, &rela);
		else if (GELF_R_SYM(rela.r_info) && gelf_getsym(table, GELF_R_SYM(rela.r_info), &sym))
			name = elf_strptr(elf, table_shdr.sh_link, sym.st_name);
		if (name && *name)
			slots[plt->nr_slots++] = (struct slot){ rela.r_offset, name };
	}
	return 0;
}

static int read_slots(struct plt *plt)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	int err = 0;

	while (!err && (scn = elf_nextscn(plt->image->elf, scn)) && gelf_getshdr(scn, &shdr)) {
		if ((shdr.sh_type == SHT_RELA || shdr.sh_type == SHT_REL) &&
		    (shdr.sh_flags & SHF_ALLOC))
			err = read_relocations(plt, scn, &shdr);
	}
	if (plt->nr_slots)
		qsort(plt->slots, plt->nr_slots, sizeof(*plt->slots), compare_slots);
	if (mmap3_image_section(plt->image, ".got.plt", &shdr) ||
	    mmap3_image_section(plt->image, ".got", &shdr))
		plt->got = shdr.sh_addr;
	return err;
}

static int add_entry(struct plt *plt, __u64 start, __u64 size, __u64 slot_addr)
{
	struct sym sym = { .start = start, .end = start + size, .rank = 1 };
	const struct slot *slot, key = { .addr = slot_addr };
	char *name;
	int ret;

	if (!plt->nr_slots)
		return 0;
	slot = bsearch(&key, plt->slots, plt->nr_slots, sizeof(key), compare_slots);
	if (!slot)
		return 0;
	ret = asprintf(&name, "%s@plt", slot->name);
	if (ret < 0)
		return -ENOMEM;
	ret = mmap3_symtab_add(plt->names->tab, sym, name, ret);
	free(name);
	return ret;
}

static __u32 le32(const __u8 *p)
{
	return p[0] | p[1] << 8 | p[2] << 16 | (__u32)p[3] << 24;
}

/* jmp *disp(%rip), and on i386 jmp *addr or jmp *disp(%ebx). */
static int decode_x86(struct plt *plt, const __u8 *code, size_t size, __u64 addr, size_t entry)
{
	bool is_64 = plt->image->ehdr.e_machine == EM_X86_64;
	int err = 0;

	for (size_t i = 0; !err && i + X86_JUMP_SIZE <= size; i++) {
		__u64 slot = (__s32)le32(code + i + 2);

		if (code[i] != 0xff)
			continue;
		if (code[i + 1] == 0x25)
			slot = is_64 ? slot + addr + i + X86_JUMP_SIZE : (__u32)slot;
		else if (code[i + 1] == 0xa3 && !is_64)
			slot += plt->got;
		else
			continue;
		err = add_entry(plt, addr + i - i % entry, entry, slot);
	}
	return err;
}

/* adrp x16, page; ldr x17, [x16, #offset] */
static int decode_arm64(struct plt *plt, const __u8 *code, size_t size, __u64 addr)
{
	int err = 0;

	for (size_t i = 0; !err && i + ENTRY_SIZE <= size; i += 4) {
		__u32 adrp = le32(code + i), ldr = le32(code + i + 4);
		__s64 pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

		if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
			continue;
		if (pages & 1 << 20)
			pages -= 1 << 21;
		err = add_entry(plt, addr + i, ENTRY_SIZE,
				((addr + i) & ~0xfffULL) + pages * 4096 + (ldr >> 10 & 0xfff) * 8);
	}
	return err;
}

/* Entries that are never lazy hold the jump alone, unless endbr precedes it. */
static size_t x86_entry_size(const __u8 *code, size_t size)
{
	if (size >= X86_JUMP_SIZE && code[0] == 0xff && (code[1] == 0x25 || code[1] == 0xa3) &&
	    (size < ENTRY_SIZE || code[X86_SHORT_ENTRY] == 0xff))
		return X86_SHORT_ENTRY;
	return ENTRY_SIZE;
}

static int read_section(struct plt *plt, const char *name)
{
	struct sym whole = { .minor = true };
	Elf_Data *data;
	GElf_Shdr shdr;
	int err;

	data = elf_getdata(mmap3_image_section(plt->image, name, &shdr), NULL);
	if (!data || !data->d_buf)
		return 0;

	/* The header and the stubs for lazy binding are no entries. They get the section's name. */
	whole.start = shdr.sh_addr;
	whole.end = shdr.sh_addr + data->d_size;
	err = mmap3_symtab_add(plt->names->tab, whole, name, strlen(name));
	if (err)
		return err;

	switch (plt->image->ehdr.e_machine) {
	case EM_386:
	case EM_X86_64:
		return decode_x86(plt, data->d_buf, data->d_size, shdr.sh_addr,
				  x86_entry_size(data->d_buf, data->d_size));
	case EM_AARCH64:
		return decode_arm64(plt, data->d_buf, data->d_size, shdr.sh_addr);
	default:
		return 0;
	}
}

int mmap3_plt_read(const struct image *image, struct elf_names *names)
{
	static const char * const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt", NULL };
	struct plt plt = { .image = image, .names = names };
	int err = read_slots(&plt);

	for (int i = 0; !err && sections[i]; i++)
		err = read_section(&plt, sections[i]);
	free(plt.slots);
	return err;
}
