/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* From a sample to the registers of its innermost frame, and from each frame to its caller. */
#ifndef MMAP3_UNWIND_STEP_H
#define MMAP3_UNWIND_STEP_H

#include "state.h"

/* Returns why @sample cannot be unwound, or 0. Its pc may be known even so. @arch may be NULL. */
enum mmap3_stack_end mmap3_state_init(struct unwind_state *state, const struct arch *arch,
				      const struct mmap3_record *sample);
/* Replace the registers by the caller's. Returns why that cannot be done, or 0. */
enum mmap3_stack_end mmap3_state_step(struct unwind_state *state, const struct rule *rule);

/**
 * struct shortcut - what a usual rule says of the three registers that nearly every rule needs
 * @cfa_offset: from @cfa_base, which is the stack pointer or the frame pointer. 0 if the rule is unusual.
 * @pc_slot: the return address is so many bytes below the CFA
 * @fp_slot: the same for the frame pointer, or 0 if that is unchanged
 */
struct shortcut {
	__u16 cfa_offset, pc_slot, fp_slot;
	__u8 cfa_base;
};

struct shortcut mmap3_shortcut_of(const struct arch *arch, const struct rule *rule);

/* Like mmap3_state_step(), but the other registers become unknown. Changes nothing if it returns false. */
static inline bool state_take_shortcut(struct unwind_state *state, struct shortcut shortcut)
{
	const struct arch *arch = state->arch;
	__u64 cfa = state->regs[shortcut.cfa_base] + shortcut.cfa_offset, top = cfa - state->base;
	__u64 needed = REG_BIT(arch->sp) | REG_BIT(arch->fp);

	if (unlikely(!shortcut.cfa_offset || ~state->known & needed || top > state->size ||
		     top < shortcut.pc_slot || top < shortcut.fp_slot || cfa <= state->regs[arch->sp] ||
		     !state->steps_left))
		return false;
	memcpy(&state->regs[arch->pc], state->stack + top - shortcut.pc_slot, sizeof(__u64));
	if (shortcut.fp_slot)
		memcpy(&state->regs[arch->fp], state->stack + top - shortcut.fp_slot, sizeof(__u64));
	state->regs[arch->sp] = cfa;
	state->known = needed | REG_BIT(arch->pc);
	state->interrupted = false;
	state->steps_left--;
	return true;
}

#endif /* MMAP3_UNWIND_STEP_H */
