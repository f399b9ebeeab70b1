// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* libdw cuts the section into entries, but leaves the addresses in them encoded. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "eh-frame.h"
#include "view.h"

#define FORMAT_MASK		0x07
#define APPLICATION_MASK	0xf0

/* In .eh_frame_hdr: the encoding of the address of .eh_frame, and that address */
#define HDR_ENCODING		1
#define HDR_ADDRESS		4

/* What a CIE says about its FDEs. @encoding is DW_EH_PE_omit if they cannot be read. */
struct cie {
	Dwarf_Off offset;
	__u8 encoding;
	bool signal_frame;
};

/* The size of an encoded address. It is 0 for the formats of variable size, which no linker uses. */
static size_t encoded_size(const struct image *image, __u8 encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
		return image_word_size(image);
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

static bool read_address(const struct image *image, const struct view *view, __u64 offset,
			 __u8 encoding, __u64 *addr)
{
	size_t size = encoded_size(image, encoding);

	if (!size || !view_has(view, offset, size))
		return false;
	*addr = view_number(view, offset, size);
	if (encoding & DW_EH_PE_signed && size < 8 && *addr >> (8 * size - 1))
		*addr -= 1ULL << 8 * size;
	if ((encoding & APPLICATION_MASK) == DW_EH_PE_pcrel)
		*addr += view->addr + offset;
	else if (encoding & APPLICATION_MASK)
		return false;
	if (image_word_size(image) == 4)
		*addr = (__u32)*addr;
	return true;
}

/* Each letter of the augmentation string after the "z" may have an operand in the data. */
static __u8 fde_encoding(const struct image *image, const Dwarf_CIE *cie)
{
	size_t at = 0;

	if (cie->augmentation[0] != 'z')
		return cie->augmentation[0] ? DW_EH_PE_omit : DW_EH_PE_absptr;
	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (strchr("SBG", *letter))
			continue;
		if (!strchr("RLP", *letter) || at >= cie->augmentation_data_size)
			return DW_EH_PE_omit;
		if (*letter == 'R')
			return cie->augmentation_data[at];
		if (*letter == 'P' && !encoded_size(image, cie->augmentation_data[at]))
			return DW_EH_PE_omit;
		at += 1 + (*letter == 'P' ? encoded_size(image, cie->augmentation_data[at]) : 0);
	}
	return DW_EH_PE_absptr;
}

static struct cie read_cie(const struct image *image, Elf_Data *data, Dwarf_Off offset)
{
	struct cie cie = { .offset = offset, .encoding = DW_EH_PE_omit };
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (offset >= data->d_size ||
	    dwarf_next_cfi(image->ehdr.e_ident, data, true, offset, &next, &entry) ||
	    !dwarf_cfi_cie_p(&entry))
		return cie;
	cie.encoding = fde_encoding(image, &entry.cie);
	cie.signal_frame = strchr(entry.cie.augmentation, 'S');
	return cie;
}

/* An FDE begins with the function's address and its length. */
static int add_fde(const struct image *image, const struct view *view, const struct cie *cie,
		   const Dwarf_FDE *fde, struct ranges *functions)
{
	struct range range = { .signal_frame = cie->signal_frame };
	size_t size = encoded_size(image, cie->encoding), at = fde->start - view->bytes;

	if (!read_address(image, view, at, cie->encoding, &range.start) || !range.start)
		return 0;
	range.end = range.start + view_number(view, at + size, size);
	return mmap3_ranges_add(functions, range);
}

/* Without section headers, a segment leads to the table, whose end is marked within it. */
static Elf_Data *find_table(const struct image *image, __u64 *addr)
{
	GElf_Shdr shdr;
	GElf_Phdr phdr;
	struct view hdr;
	Elf_Scn *scn;

	scn = mmap3_image_section(image, ".eh_frame", &shdr);
	if (scn) {
		*addr = shdr.sh_addr;
		return elf_rawdata(scn, NULL);
	}
	if (!mmap3_image_segment(image, PT_GNU_EH_FRAME, &phdr))
		return NULL;
	hdr = view_of(image, mmap3_image_data(image, phdr.p_vaddr, phdr.p_filesz, ELF_T_BYTE),
		      phdr.p_vaddr);
	if (!read_address(image, &hdr, HDR_ADDRESS, view_number(&hdr, HDR_ENCODING, 1), addr))
		return NULL;
	return mmap3_image_data(image, *addr, REST_OF_SEGMENT, ELF_T_BYTE);
}

int mmap3_eh_frame_read(const struct image *image, struct ranges *functions)
{
	struct cie cie = { .offset = -1, .encoding = DW_EH_PE_omit };
	Dwarf_Off offset = 0, next;
	Dwarf_CFI_Entry entry;
	struct view view;
	Elf_Data *data;
	__u64 addr = 0;
	int err = 0;

	data = find_table(image, &addr);
	view = view_of(image, data, addr);
	while (!err && view_number(&view, offset, 4) &&
	       !dwarf_next_cfi(image->ehdr.e_ident, data, true, offset, &next, &entry) &&
	       next > offset) {
		offset = next;
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != cie.offset)
			cie = read_cie(image, data, entry.fde.CIE_pointer);
		err = add_fde(image, &view, &cie, &entry.fde, functions);
	}
	mmap3_ranges_sort(functions);
	return err;
}
