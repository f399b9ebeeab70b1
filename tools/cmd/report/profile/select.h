/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The options that choose stacks by the names in them, and so apply once the frames are resolved. */
#ifndef MMAP3_CMD_REPORT_PROFILE_SELECT_H
#define MMAP3_CMD_REPORT_PROFILE_SELECT_H

#include "profile.h"

/*
 * Apply --symbols and --dsos, and find the functions of --callers and --callees. Unless the
 * report is a @table, drop the stacks that lack those. Returns an exit status.
 */
int profile_select(struct profile *p, bool table);
/* For a report of stacks: end each at the function of --callers, or start it at that of --callees. */
void profile_cut_stacks(struct profile *p);

/* A function of a stack: one @part of the frame at @level */
struct position {
	unsigned int level, part;
};

static inline __u32 function_at(const struct profile *p, const struct stack *stack, struct position at)
{
	return frame_part(p, stack_frame(p, stack, at.level), at.part)->function;
}

/* Move @at to its caller, or with CALLEES to what it calls. Returns false if there is none. */
bool position_step(const struct profile *p, const struct stack *stack, enum call_side direction, struct position *at);
/* The end of @stack from which @direction leads through all of it */
struct position position_first(const struct profile *p, const struct stack *stack, enum call_side direction);
/*
 * Where the function that was asked for is in @stack, if it is. If it recurses, that is
 * the call which has all the others in @direction.
 */
bool position_of_focus(const struct profile *p, const struct stack *stack, enum call_side direction,
		       struct position *at);

#endif /* MMAP3_CMD_REPORT_PROFILE_SELECT_H */
