/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The registers of one frame, and the dump of the stack that they refer to. */
#ifndef MMAP3_UNWIND_STATE_H
#define MMAP3_UNWIND_STATE_H

#include "rule.h"

/**
 * struct unwind_state
 * @regs: those with a bit in @known. The last is the CFA, while a rule is being applied.
 * @stack: a copy of the @size bytes at the address @base
 * @full: the dump had no room for more
 * @interrupted: the pc is that of the next instruction to run, and no return address
 * @missed: the address outside the dump that was last asked for
 * @steps_left: each frame takes a word of the stack, which bounds their number
 */
struct unwind_state {
	const struct arch *arch;
	__u64 regs[NR_REGS + 1], known;
	const char *stack;
	__u64 base, size, missed;
	bool full, interrupted;
	unsigned int steps_left;
};

/* Why a value could not be worked out */
enum lack { LACKS_NOTHING, LACKS_REGISTER, LACKS_MEMORY, LACKS_SENSE };

static inline enum lack state_register(const struct unwind_state *state, __u64 reg, __u64 *value)
{
	if (unlikely(reg > BASE_CFA || !(state->known & REG_BIT(reg))))
		return LACKS_REGISTER;
	*value = state->regs[reg];
	return LACKS_NOTHING;
}

static inline enum lack state_read(struct unwind_state *state, __u64 addr, __u64 *value)
{
	__u64 offset = addr - state->base;

	if (unlikely(offset >= state->size || state->size - offset < sizeof(*value))) {
		state->missed = addr;
		return LACKS_MEMORY;
	}
	memcpy(value, state->stack + offset, sizeof(*value));
	return LACKS_NOTHING;
}

#endif /* MMAP3_UNWIND_STATE_H */
