// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <dwarf.h>

#include "fde.h"

/* arm64's vector registers have the highest numbers, up to 127. */
#define MAX_REGISTER		160
#define MAX_REMEMBERED		32
#define MAX_EXPRESSION		256

/* To remember a state, libdw copies the rules of all registers. */
#define WORK_TO_REMEMBER	32

#define PRIMARY_MASK		0xc0

/* The operands of each instruction: a register, a LEB128 number, an expression, or so many bytes */
static const char *operands_of(__u8 opcode)
{
	static const char * const extended[] = {
		[DW_CFA_nop] = "", [DW_CFA_advance_loc1] = "1", [DW_CFA_advance_loc2] = "2",
		[DW_CFA_advance_loc4] = "4", [DW_CFA_offset_extended] = "rn", [DW_CFA_restore_extended] = "r",
		[DW_CFA_undefined] = "r", [DW_CFA_same_value] = "r", [DW_CFA_register] = "rr",
		[DW_CFA_remember_state] = "", [DW_CFA_restore_state] = "", [DW_CFA_def_cfa] = "rn",
		[DW_CFA_def_cfa_register] = "r", [DW_CFA_def_cfa_offset] = "n",
		[DW_CFA_def_cfa_expression] = "e", [DW_CFA_expression] = "re",
		[DW_CFA_offset_extended_sf] = "rn", [DW_CFA_def_cfa_sf] = "rn",
		[DW_CFA_def_cfa_offset_sf] = "n", [DW_CFA_val_offset] = "rn", [DW_CFA_val_offset_sf] = "rn",
		[DW_CFA_val_expression] = "re", [DW_CFA_AARCH64_negate_ra_state] = "",
		[DW_CFA_GNU_args_size] = "n", [DW_CFA_GNU_negative_offset_extended] = "rn",
	};

	if (opcode & PRIMARY_MASK)
		return (opcode & PRIMARY_MASK) == DW_CFA_offset ? "n" : "";
	return opcode < ARRAY_SIZE(extended) ? extended[opcode] : NULL;
}

static bool check_operand(const struct view *program, __u64 *at, char kind)
{
	__u64 value = kind > '9' ? view_leb128(program, at) : (__u64)kind - '0';

	if (kind == 'r' || kind == 'n')
		return *at <= program->size && (kind == 'n' || value <= MAX_REGISTER);
	if (value > MAX_EXPRESSION || !view_has(program, *at, value))
		return false;
	*at += value;
	return true;
}

static bool check_instructions(const struct view *program, __u64 *work)
{
	int remembered = 0;

	*work += program->size;
	for (__u64 at = 0; at < program->size;) {
		__u8 opcode = program->bytes[at++];
		const char *operand = operands_of(opcode);

		remembered += (opcode == DW_CFA_remember_state) - (opcode == DW_CFA_restore_state);
		*work += opcode == DW_CFA_remember_state ? WORK_TO_REMEMBER : 0;
		if (!operand || remembered > MAX_REMEMBERED)
			return false;
		for (; *operand; operand++)
			if (!check_operand(program, &at, *operand))
				return false;
	}
	return true;
}

static void put_number(struct bytes *out, __u64 value, size_t size)
{
	value = htole64(value);
	bytes_add(out, &value, size);
}

/* Three bytes of LEB128, which hold any real factor whether it is read as signed or not */
static void put_leb128(struct bytes *out, __u64 value)
{
	put_number(out, (value & 0x7f) | (value << 1 & 0x7f00) | (value << 2 & 0x7f0000) | 0x8080, 3);
}

/*
 * The CIE begins by saying that the preserved registers keep their values. libdw should know
 * that, but leaves out %rbx.
 */
static void put_table(struct bytes *out, const struct arch *arch, const struct frame_program *program,
		      __u64 function_size)
{
	size_t start = out->size;

	put_number(out, 4 + 2 + 3 * 3 + 2 * __builtin_popcountll(arch->preserved) + program->initial.size, 4);
	/* The ID of a CIE, its version, and an empty augmentation */
	bytes_add(out, "\0\0\0\0\3", 4 + 2);
	put_leb128(out, program->code_factor);
	put_leb128(out, program->data_factor);
	put_leb128(out, program->return_column);
	for (unsigned int reg = 0; reg < NR_REGS; reg++)
		if (arch->preserved & REG_BIT(reg))
			put_number(out, DW_CFA_same_value | reg << 8, 2);
	bytes_add(out, program->initial.bytes, program->initial.size);

	put_number(out, 4 + 2 * 8 + program->own.size, 4);
	put_number(out, out->size - start, 4);
	put_number(out, 0, 8);
	put_number(out, function_size, 8);
	bytes_add(out, program->own.bytes, program->own.size);
	put_number(out, 0, 4);
}

/* All that precedes the table in the file */
struct head {
	Elf64_Ehdr ehdr;
	Elf64_Shdr none, names, table;
	char strings[16];
};

static struct head make_head(const struct arch *arch, size_t table_size)
{
	return (struct head){
		.ehdr = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			.e_machine = htole16(arch->machine),
			.e_shoff = htole64(offsetof(struct head, none)),
			.e_shentsize = htole16(sizeof(Elf64_Shdr)),
			.e_shnum = htole16(3),
			.e_shstrndx = htole16(1),
		},
		.names = {
			.sh_type = htole32(SHT_STRTAB),
			.sh_offset = htole64(offsetof(struct head, strings)),
			.sh_size = htole64(sizeof(((struct head *)NULL)->strings)),
		},
		.table = {
			.sh_name = htole32(1),
			.sh_type = htole32(SHT_PROGBITS),
			.sh_offset = htole64(sizeof(struct head)),
			.sh_size = htole64(table_size),
		},
		.strings = "\0.eh_frame",
	};
}

int mmap3_fde_open(struct fde *fde, const struct arch *arch, const struct frame_program *program,
		   __u64 function_size)
{
	*fde = (struct fde){};
	if (program->return_column >= NR_REGS || program->code_factor > 8 || program->data_factor < -8 ||
	    program->data_factor > 8 || !check_instructions(&program->initial, &fde->work) ||
	    !check_instructions(&program->own, &fde->work))
		return -EBADMSG;

	bytes_add(&fde->file, NULL, sizeof(struct head));
	put_table(&fde->file, arch, program, function_size);
	if (fde->file.failed)
		return -ENOMEM;
	*(struct head *)fde->file.data = make_head(arch, fde->file.size - sizeof(struct head));
	fde->elf = elf_memory(fde->file.data, fde->file.size);
	fde->cfi = fde->elf ? dwarf_getcfi_elf(fde->elf) : NULL;
	return fde->cfi ? 0 : -ENOMEM;
}

void mmap3_fde_close(struct fde *fde)
{
	if (fde->cfi)
		dwarf_cfi_end(fde->cfi);
	elf_end(fde->elf);
	free(fde->file.data);
}
