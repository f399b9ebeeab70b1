// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* arm64: its registers, and what its instructions do with sp, x29 and x30. */
#include "arch.h"

#define INSN_SIZE	4

/* "stp x16, x30, [sp, #-16]!", four instructions before the jump in the PLT's header */
#define PLT_HEADER_PUSH	0xa9bf7bf0
/* "mov x8, #139; svc #0" as one number */
#define SIGRETURN	0xd4000001d2801168ULL

/* How a load or store changes its base register */
enum indexing { INDEX_NONE, INDEX_AFTER, INDEX_BEFORE = 3 };

static __u32 bits(__u32 word, int first, int count)
{
	return word >> first & ((1U << count) - 1);
}

static __s64 signed_bits(__u32 word, int first, int count)
{
	__s64 sign = 1LL << (count - 1);

	return (bits(word, first, count) ^ sign) - sign;
}

/* The number 31 is the stack pointer in some operands, and zero in the others. */
static enum role role_of(__u32 word, int first, bool may_be_sp)
{
	switch (bits(word, first, 5)) {
	case 29:
		return FRAME_POINTER;
	case 30:
		return LINK_REGISTER;
	case 31:
		return may_be_sp ? STACK_POINTER : OTHER_REGISTER;
	default:
		return OTHER_REGISTER;
	}
}

/* One register, or with @pair two, go from or to memory. @whole: they have 64 bits each. */
static void add_transfer(struct insn *insn, __u32 word, bool pair, bool whole, enum indexing indexing,
			 __s64 offset)
{
	bool vector = bits(word, 26, 1), load = bits(word, 22, pair ? 1 : 2);
	enum role base = role_of(word, 5, true);
	__s64 at = indexing == INDEX_AFTER ? 0 : offset;

	for (int i = 0; i < (pair ? 2 : 1) && !vector; i++) {
		enum role reg = role_of(word, 10 * i, false);

		if (whole && base == STACK_POINTER)
			insn_add(insn, load ? EFFECT_LOAD : EFFECT_STORE, reg, base, at + 8 * i);
		else if (load)
			insn_clobber(insn, reg);
	}
	if (indexing == INDEX_AFTER || indexing == INDEX_BEFORE)
		insn_add(insn, EFFECT_SET, base, base, offset);
}

static void add_memory_effects(struct insn *insn, __u32 word)
{
	unsigned int size = bits(word, 30, 2);

	if ((word & 0x3a000000) == 0x28000000)
		add_transfer(insn, word, true, size == 2, bits(word, 23, 2),
			     signed_bits(word, 15, 7) * (4 << (bits(word, 26, 1) ? size : size / 2)));
	else if ((word & 0x3b000000) == 0x39000000)
		add_transfer(insn, word, false, size == 3, INDEX_NONE, bits(word, 10, 12) << size);
	else if ((word & 0x3b200000) == 0x38000000)
		add_transfer(insn, word, false, size == 3, bits(word, 10, 2), signed_bits(word, 12, 9));
	else if ((word & 0x3b200c00) == 0x38200800)
		add_transfer(insn, word, false, false, INDEX_NONE, 0);
}

/* Adding, subtracting and masking can write sp unless they set flags. SVE's addvl can too. */
static bool may_write_sp(__u32 word)
{
	return (word & 0x3f800000) == 0x11000000 || (word & 0x3fe00000) == 0x0b200000 ||
	       ((word & 0x1f800000) == 0x12000000 && bits(word, 29, 2) != 3) ||
	       (word & 0xffa0f800) == 0x04205000;
}

static void add_effects(struct insn *insn, __u32 word)
{
	__s64 amount = bits(word, 10, 12) << 12 * bits(word, 22, 1);

	if ((word & 0xbf800000) == 0x91000000)
		insn_add(insn, EFFECT_SET, role_of(word, 0, true), role_of(word, 5, true),
			 bits(word, 30, 1) ? -amount : amount);
	else if (may_write_sp(word) || (word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
		insn_clobber(insn, role_of(word, 0, may_write_sp(word)));
	else
		add_memory_effects(insn, word);
}

/* A PLT entry ends in "add x16, x16, #N; br x17", and other tail calls in "mov x16, xN; br x16". */
static bool is_tail_call(const struct view *code, __u64 offset, __u32 word)
{
	__u32 before = view_number(code, offset - INSN_SIZE, INSN_SIZE);

	if (word == 0xd61f0200)
		return (before & 0xffe0ffff) == 0xaa0003f0;
	return word == 0xd61f0220 && (before & 0xffc003ff) == 0x91000210 &&
	       view_number(code, offset - 4 * INSN_SIZE, INSN_SIZE) != PLT_HEADER_PUSH;
}

static struct insn branch(enum flow flow, __s64 instructions)
{
	return (struct insn){ .flow = flow, .target = instructions * INSN_SIZE, .size = INSN_SIZE };
}

static struct insn decode(const struct view *code, __u64 offset)
{
	__u32 word = view_number(code, offset, INSN_SIZE);
	struct insn insn = branch(FLOW_NEXT, 0);

	/* ret, also with pointer authentication */
	if (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff || is_tail_call(code, offset, word))
		return branch(FLOW_RETURN, 0);
	/* bl and blr */
	if ((word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000)
		return branch(FLOW_CALL, 0);
	/* b; then b.cond and cbz; then tbz */
	if ((word & 0xfc000000) == 0x14000000)
		return branch(FLOW_JUMP, signed_bits(word, 0, 26));
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
		return branch(FLOW_BRANCH, signed_bits(word, 5, 19));
	if ((word & 0x7e000000) == 0x36000000)
		return branch(FLOW_BRANCH, signed_bits(word, 5, 14));
	/* any other jump to a register, brk, and udf, which is also what lies beyond the code */
	if ((word & 0xfe000000) == 0xd6000000 || (word & 0xffe0001f) == 0xd4200000 || !(word >> 16))
		return branch(FLOW_UNKNOWN, 0);
	add_effects(&insn, word);
	return insn;
}

static bool is_sigreturn(const struct view *code, __u64 offset)
{
	return view_number(code, offset, 8) == SIGRETURN || view_number(code, offset - INSN_SIZE, 8) == SIGRETURN;
}

#define IN_ORDER {							\
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,	\
	17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32	\
}

/* A signal frame has a siginfo, the head of a struct ucontext, the fault's address, and the registers. */
const struct arch mmap3_arch_arm64 = {
	.machine = EM_AARCH64,
	.fp = 29, .lr = 30, .sp = 31, .pc = 32,
	.preserved = REG_BIT(30) - REG_BIT(19),
	.perf_regs = IN_ORDER,
	.signal_slots = IN_ORDER,
	.signal_start = (128 + 176 + 8) / 8,
	.decode = decode,
	.is_sigreturn = is_sigreturn,
};
