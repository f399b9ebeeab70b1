/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Cutting an x86-64 instruction into its fields. */
#ifndef MMAP3_UNWIND_X86_INSN_H
#define MMAP3_UNWIND_X86_INSN_H

#include "names/view.h"

#define X86_NO_REG	16

/**
 * struct x86_insn
 * @opcode: plus 0x100 after the escape 0f. Any of a further map, or with VEX or EVEX, is 0x200.
 * @opcode_reg: the register in the low bits of the opcode, for those that have one there
 * @reg: that field of the ModRM byte
 * @rm: the other operand if it is a register, or else X86_NO_REG
 * @base: if that operand is the memory at a register plus @displacement, the register; or X86_NO_REG
 * @wide: the operands have 64 bits
 */
struct x86_insn {
	unsigned int size, opcode, opcode_reg, reg, rm, base;
	__s64 displacement, immediate;
	bool wide, rip_relative;
};

/* Returns false if the bytes are no instruction, or one that stops the program, such as ud2. */
bool mmap3_x86_parse(const struct view *code, __u64 offset, struct x86_insn *insn);

#endif /* MMAP3_UNWIND_X86_INSN_H */
