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

#endif /* MMAP3_UNWIND_STEP_H */
