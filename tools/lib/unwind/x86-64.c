// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* x86-64: its registers, and what its instructions do with %rsp and %rbp. */
#include "arch.h"
#include "x86-insn.h"

/* As instructions number them */
#define RSP	4
#define RBP	5

#define PUSH_RIP_RELATIVE	0x35ff
#define PUSH_RIP_RELATIVE_SIZE	6

static enum role role_of(unsigned int reg)
{
	if (reg == RSP)
		return STACK_POINTER;
	return reg == RBP ? FRAME_POINTER : OTHER_REGISTER;
}

static void push(struct insn *insn, enum role reg)
{
	insn_add(insn, EFFECT_SET, STACK_POINTER, STACK_POINTER, -8);
	insn_add(insn, EFFECT_STORE, reg, STACK_POINTER, 0);
}

static void pop(struct insn *insn, enum role reg)
{
	insn_add(insn, EFFECT_LOAD, reg, STACK_POINTER, 0);
	insn_add(insn, EFFECT_SET, STACK_POINTER, STACK_POINTER, 8);
}

/* mov and lea of 64 bits, and adding a constant. Returns false for any other instruction. */
static bool add_move(struct insn *insn, const struct x86_insn *x)
{
	enum role reg = role_of(x->reg), rm = role_of(x->rm), base = role_of(x->base);
	bool adds = (x->opcode == 0x81 || x->opcode == 0x83) && x->rm != X86_NO_REG;

	if (!x->wide)
		return false;
	if (x->opcode == 0x89 && x->rm != X86_NO_REG)
		insn_add(insn, EFFECT_SET, rm, reg, 0);
	else if (x->opcode == 0x89 && reg == FRAME_POINTER)
		insn_add(insn, EFFECT_STORE, reg, base, x->displacement);
	else if (x->opcode == 0x8b && x->rm != X86_NO_REG)
		insn_add(insn, EFFECT_SET, reg, rm, 0);
	else if (x->opcode == 0x8b)
		insn_add(insn, EFFECT_LOAD, reg, base == STACK_POINTER ? base : OTHER_REGISTER, x->displacement);
	else if (x->opcode == 0x8d)
		insn_add(insn, EFFECT_SET, reg, base, x->displacement);
	else if (adds && (x->reg % 8 == 0 || x->reg % 8 == 5))
		insn_add(insn, EFFECT_SET, rm, rm, x->reg % 8 ? -x->immediate : x->immediate);
	return insn->nr_effects;
}

/*
 * The register that an integer instruction writes, or X86_NO_REG. Those that write single
 * bytes are left out, as is any that a compiler would not use on %rsp or to restore %rbp.
 */
static unsigned int destination(const struct x86_insn *x)
{
	/* The arithmetic instructions. Those from 0x38 on only compare. */
	if (x->opcode < 0x38 && (x->opcode % 8 == 1 || x->opcode % 8 == 3))
		return x->opcode % 8 == 1 ? x->rm : x->reg;

	switch (x->opcode) {
	case 0x63: case 0x69: case 0x6b: case 0x8b: case 0x8d:
	case 0x140 ... 0x14f: case 0x1af: case 0x1b6 ... 0x1b8: case 0x1bc ... 0x1bf:
		return x->reg;
	case 0x89: case 0xc1: case 0xc7: case 0xd1: case 0xd3:
		return x->rm;
	case 0x87:
		return role_of(x->reg) == OTHER_REGISTER ? x->rm : x->reg;
	case 0x81: case 0x83:
		return x->reg % 8 == 7 ? X86_NO_REG : x->rm;
	case 0xf7:
		return x->reg % 8 == 2 || x->reg % 8 == 3 ? x->rm : X86_NO_REG;
	case 0xff:
		return x->reg % 8 < 2 ? x->rm : X86_NO_REG;
	case 0x91 ... 0x97: case 0xb8 ... 0xbf:
		return x->opcode_reg;
	default:
		return X86_NO_REG;
	}
}

static void add_effects(struct insn *insn, const struct x86_insn *x)
{
	if (x->opcode >= 0x50 && x->opcode <= 0x57) {
		push(insn, role_of(x->opcode_reg));
	} else if (x->opcode >= 0x58 && x->opcode <= 0x5f) {
		pop(insn, role_of(x->opcode_reg));
	} else if (x->opcode == 0x68 || x->opcode == 0x6a || x->opcode == 0x9c ||
		   (x->opcode == 0xff && x->reg % 8 == 6)) {
		push(insn, OTHER_REGISTER);
	} else if (x->opcode == 0x8f || x->opcode == 0x9d) {
		pop(insn, OTHER_REGISTER);
	} else if (x->opcode == 0xc9) {
		insn_add(insn, EFFECT_SET, STACK_POINTER, FRAME_POINTER, 0);
		pop(insn, FRAME_POINTER);
	} else if (!add_move(insn, x)) {
		insn_clobber(insn, role_of(destination(x)));
	}
}

/* A jump through the GOT is a tail call, except in the PLT's header, which pushes first. */
static enum flow indirect_jump(const struct x86_insn *x, const struct view *code, __u64 offset)
{
	if (!x->rip_relative || view_number(code, offset - PUSH_RIP_RELATIVE_SIZE, 2) == PUSH_RIP_RELATIVE)
		return FLOW_UNKNOWN;
	return FLOW_RETURN;
}

static enum flow flow_of(const struct x86_insn *x, const struct view *code, __u64 offset)
{
	switch (x->opcode) {
	case 0x70 ... 0x7f: case 0xe0 ... 0xe3: case 0x180 ... 0x18f:
		return FLOW_BRANCH;
	case 0xe9: case 0xeb:
		return FLOW_JUMP;
	case 0xe8:
		return FLOW_CALL;
	case 0xc2: case 0xc3:
		return FLOW_RETURN;
	case 0x90:
		return x->size == 2 && code->bytes[offset] == 0x66 ? FLOW_PADDING : FLOW_NEXT;
	case 0x11f:
		return FLOW_PADDING;
	case 0xff:
		if (x->reg % 8 == 2)
			return FLOW_CALL;
		if (x->reg % 8 == 4)
			return indirect_jump(x, code, offset);
		return x->reg % 8 == 3 || x->reg % 8 == 5 ? FLOW_UNKNOWN : FLOW_NEXT;
	default:
		return FLOW_NEXT;
	}
}

static struct insn decode(const struct view *code, __u64 offset)
{
	struct insn insn = { .flow = FLOW_UNKNOWN };
	struct x86_insn x;

	if (!mmap3_x86_parse(code, offset, &x))
		return insn;
	insn.size = x.size;
	insn.flow = flow_of(&x, code, offset);
	insn.target = x.size + x.immediate;
	insn.arguments = x.opcode == 0xc2 ? (__u16)x.immediate : 0;
	add_effects(&insn, &x);
	return insn;
}

static bool has_bytes(const struct view *code, __u64 offset, const char *bytes, size_t size)
{
	return view_has(code, offset, size) && !memcmp(code->bytes + offset, bytes, size);
}

/* "mov $15, %eax; syscall", with the mov in either of its sizes */
static bool is_sigreturn(const struct view *code, __u64 offset)
{
	static const char narrow[] = "\xb8\x0f\0\0\0\x0f\x05", wide[] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05";

	return has_bytes(code, offset, narrow, 7) || has_bytes(code, offset - 5, narrow, 7) ||
	       has_bytes(code, offset, wide, 9) || has_bytes(code, offset - 7, wide, 9);
}

/* A signal frame is a struct ucontext, with the registers in the order of struct sigcontext. */
const struct arch mmap3_arch_x86_64 = {
	.machine = EM_X86_64,
	.fp = 6, .sp = 7, .lr = 16, .pc = 16,
	.preserved = REG_BIT(3) | REG_BIT(6) | REG_BIT(12) | REG_BIT(13) | REG_BIT(14) | REG_BIT(15),
	/* rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip */
	.perf_regs = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	.signal_slots = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 },
	.signal_start = 5,
	.decode = decode,
	.is_sigreturn = is_sigreturn,
};
