/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What unwinding needs to know of an architecture. Registers have their DWARF numbers. */
#ifndef MMAP3_UNWIND_ARCH_H
#define MMAP3_UNWIND_ARCH_H

#include "names/view.h"

/* arm64 has the most: x0 to x30, sp and pc. */
#define NR_REGS		33
#define REG_BIT(reg)	(1ULL << (reg))

/* The registers that lead to a caller. Only arm64 has a link register. */
enum role { STACK_POINTER, FRAME_POINTER, LINK_REGISTER, OTHER_REGISTER };

/* What an instruction does with such a register */
struct effect {
	enum {
		/* @reg = @base + @offset */
		EFFECT_SET,
		/* @reg = the word at @base + @offset */
		EFFECT_LOAD,
		/* The word at @base + @offset = @reg */
		EFFECT_STORE,
	} kind;
	enum role reg, base;
	__s64 offset;
};

/* Where execution goes on */
enum flow {
	FLOW_NEXT,
	/* With the next instruction too, which only aligns what follows */
	FLOW_PADDING,
	FLOW_CALL,
	/* At the target, or with the next instruction */
	FLOW_BRANCH,
	FLOW_JUMP,
	/* In the caller, either at once or after a tail call */
	FLOW_RETURN,
	/* Nowhere, or in a place that the instruction does not tell */
	FLOW_UNKNOWN,
};

/* @target is relative to the instruction's own address. A return also pops @arguments bytes. */
struct insn {
	enum flow flow;
	__s64 target;
	struct effect effects[4];
	unsigned int size, nr_effects, arguments;
};

static inline void insn_add(struct insn *insn, int kind, enum role reg, enum role base, __s64 offset)
{
	insn->effects[insn->nr_effects++] = (struct effect){ kind, reg, base, offset };
}

/* @reg gets a value that is not followed. */
static inline void insn_clobber(struct insn *insn, enum role reg)
{
	insn_add(insn, EFFECT_SET, reg, OTHER_REGISTER, 0);
}

/**
 * struct arch
 * @machine: as in an ELF header
 * @lr: the link register, or @pc if a call pushes its return address
 * @preserved: a bit for each register that a function keeps for its caller
 * @perf_regs: perf's number for each register up to @pc
 * @signal_slots: for each register, the word of the kernel's signal frame that has it
 * @signal_start: how many words lie between the start of that frame and slot 0
 * @decode: describe the instruction at @offset of @code
 * @is_sigreturn: whether @offset of @code is in the trampoline to which a signal handler returns
 */
struct arch {
	__u16 machine;
	__u8 sp, fp, lr, pc;
	__u64 preserved;
	__u8 perf_regs[NR_REGS], signal_slots[NR_REGS];
	unsigned int signal_start;
	struct insn (*decode)(const struct view *code, __u64 offset);
	bool (*is_sigreturn)(const struct view *code, __u64 offset);
};

extern const struct arch mmap3_arch_x86_64, mmap3_arch_arm64;

static inline bool has_link_register(const struct arch *arch)
{
	return arch->lr != arch->pc;
}

/* NULL if there is no such one */
static inline const struct arch *arch_of_machine(unsigned int machine)
{
	if (machine == EM_X86_64)
		return &mmap3_arch_x86_64;
	return machine == EM_AARCH64 ? &mmap3_arch_arm64 : NULL;
}

#endif /* MMAP3_UNWIND_ARCH_H */
