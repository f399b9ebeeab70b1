// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* libdw cuts the section into entries, but leaves the addresses in them encoded. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "eh-frame.h"

#define FORMAT_MASK		0x07
#define APPLICATION_MASK	0xf0

/* In .eh_frame_hdr: the encoding of the address of .eh_frame, and that address */
#define HDR_ENCODING		1
#define HDR_ADDRESS		4

/* A real CIE has a few dozen bytes. It may be parsed again for each of its FDEs. */
#define MAX_CIE_SIZE		1024

/* What a CIE says about its FDEs. @encoding is DW_EH_PE_omit if they cannot be read. */
struct cie {
	Dwarf_Off offset;
	Dwarf_CIE fields;
	__u8 encoding;
	bool signal_frame;
};

static size_t word_size(const struct frame_table *table)
{
	return table->ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

/* The size of an encoded address. It is 0 for the formats of variable size, which no linker uses. */
static size_t encoded_size(const struct frame_table *table, __u8 encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
		return word_size(table);
	case DW_EH_PE_udata2:
		return 2;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		return 0;
	}
}

static bool read_address(const struct frame_table *table, __u64 offset, __u8 encoding, __u64 *addr)
{
	const struct view *view = &table->view;
	size_t size = encoded_size(table, encoding);

	if (!size || !view_has(view, offset, size))
		return false;
	*addr = view_number(view, offset, size);
	if (encoding & DW_EH_PE_signed && size < 8 && *addr >> (8 * size - 1))
		*addr -= 1ULL << 8 * size;
	if ((encoding & APPLICATION_MASK) == DW_EH_PE_pcrel)
		*addr += view->addr + offset;
	else if (encoding & APPLICATION_MASK)
		return false;
	if (word_size(table) == 4)
		*addr = (__u32)*addr;
	return true;
}

/* Each letter of the augmentation string after the "z" may have an operand in the data. */
static __u8 fde_encoding(const struct frame_table *table, const Dwarf_CIE *cie)
{
	size_t at = 0;

	if (cie->augmentation[0] != 'z')
		return cie->augmentation[0] && strcmp(cie->augmentation, "S") ? DW_EH_PE_omit : DW_EH_PE_absptr;
	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (strchr("SBG", *letter))
			continue;
		if (!strchr("RLP", *letter) || at >= cie->augmentation_data_size)
			return DW_EH_PE_omit;
		if (*letter == 'R')
			return cie->augmentation_data[at];
		if (*letter == 'P' && !encoded_size(table, cie->augmentation_data[at]))
			return DW_EH_PE_omit;
		at += 1 + (*letter == 'P' ? encoded_size(table, cie->augmentation_data[at]) : 0);
	}
	return DW_EH_PE_absptr;
}

/* Returns the offset of the entry that follows, or 0 if there is no intact one at @offset. */
static Dwarf_Off read_entry(const struct frame_table *table, Dwarf_Off offset, Dwarf_CFI_Entry *entry)
{
	Elf_Data data = { .d_buf = (void *)table->view.bytes, .d_size = table->view.size };
	Dwarf_Off next;

	if (!view_number(&table->view, offset, 4) ||
	    dwarf_next_cfi(table->ident, &data, table->is_eh, offset, &next, entry) || next <= offset)
		return 0;
	return next;
}

static struct cie read_cie(const struct frame_table *table, Dwarf_Off offset)
{
	struct cie cie = { .offset = offset, .encoding = DW_EH_PE_omit };
	Dwarf_CFI_Entry entry;

	if (view_number(&table->view, offset, 4) > MAX_CIE_SIZE || !read_entry(table, offset, &entry) ||
	    !dwarf_cfi_cie_p(&entry))
		return cie;
	cie.fields = entry.cie;
	cie.encoding = fde_encoding(table, &entry.cie);
	cie.signal_frame = strchr(entry.cie.augmentation, 'S');
	return cie;
}

/* An FDE begins with the function's address and its length. One at 0 was dropped by the linker. */
static int add_fde(const struct frame_table *table, const struct cie *cie, Dwarf_Off offset,
		   const Dwarf_FDE *fde, struct ranges *functions)
{
	struct range range = { .fde = offset, .signal_frame = cie->signal_frame };
	size_t size = encoded_size(table, cie->encoding), at = fde->start - table->view.bytes;

	if (!read_address(table, at, cie->encoding, &range.start) || !range.start)
		return 0;
	range.end = range.start + view_number(&table->view, at + size, size);
	return mmap3_ranges_add(functions, range);
}

/* Without section headers, a segment leads to the table, whose end is marked within it. */
struct frame_table mmap3_eh_frame_of(const struct image *image)
{
	struct frame_table table = { .is_eh = true };
	Elf_Data *data = NULL;
	GElf_Shdr shdr;
	GElf_Phdr phdr;
	__u64 addr = 0;
	Elf_Scn *scn;

	memcpy(table.ident, image->ehdr.e_ident, sizeof(table.ident));
	scn = mmap3_image_section(image, ".eh_frame", &shdr);
	if (scn) {
		addr = shdr.sh_addr;
		data = elf_rawdata(scn, NULL);
	} else if (mmap3_image_segment(image, PT_GNU_EH_FRAME, &phdr)) {
		table.view = view_of(image, mmap3_image_data(image, phdr.p_vaddr, phdr.p_filesz, ELF_T_BYTE),
				     phdr.p_vaddr);
		if (read_address(&table, HDR_ADDRESS, view_number(&table.view, HDR_ENCODING, 1), &addr))
			data = mmap3_image_data(image, addr, REST_OF_SEGMENT, ELF_T_BYTE);
	}
	table.view = view_of(image, data, addr);
	return table;
}

int mmap3_frame_table_index(const struct frame_table *table, struct ranges *functions)
{
	struct cie cie = { .offset = -1, .encoding = DW_EH_PE_omit };
	Dwarf_Off offset = 0, next;
	Dwarf_CFI_Entry entry;
	int err = 0;

	for (; !err && offset <= UINT32_MAX && (next = read_entry(table, offset, &entry)); offset = next) {
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != cie.offset)
			cie = read_cie(table, entry.fde.CIE_pointer);
		err = add_fde(table, &cie, offset, &entry.fde, functions);
	}
	mmap3_ranges_sort(functions);
	return err;
}

static struct view view_between(const __u8 *start, const __u8 *end)
{
	return (struct view){ .bytes = start, .size = start < end ? end - start : 0 };
}

/* With a "z", the FDE's length is followed by the size of some data that is of no use here. */
bool mmap3_frame_table_program(const struct frame_table *table, __u32 fde, struct frame_program *program)
{
	Dwarf_CFI_Entry entry;
	struct view rest;
	struct cie cie;
	__u64 at, skip;

	if (!read_entry(table, fde, &entry) || dwarf_cfi_cie_p(&entry))
		return false;
	cie = read_cie(table, entry.fde.CIE_pointer);
	if (cie.encoding == DW_EH_PE_omit)
		return false;
	rest = view_between(entry.fde.start, entry.fde.end);
	at = 2 * encoded_size(table, cie.encoding);
	skip = cie.fields.augmentation[0] == 'z' ? view_leb128(&rest, &at) : 0;
	if (!view_has(&rest, at, skip))
		return false;

	*program = (struct frame_program){
		.initial = view_between(cie.fields.initial_instructions, cie.fields.initial_instructions_end),
		.own = view_between(rest.bytes + at + skip, entry.fde.end),
		.code_factor = cie.fields.code_alignment_factor,
		.data_factor = cie.fields.data_alignment_factor,
		.return_column = cie.fields.return_address_register,
	};
	return true;
}
