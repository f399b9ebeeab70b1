/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Keeping the profile's single samples in step with its stacks. */
#ifndef MMAP3_CMD_REPORT_PROFILE_TIMELINE_H
#define MMAP3_CMD_REPORT_PROFILE_TIMELINE_H

#include "profile.h"

/* Append a sample whose stack is not known yet. Returns its index plus 1. */
__u32 timeline_add(struct profile *p, const struct mmap3_record *record, struct mmap3_count count);
/* After the last record: put the samples in order, and drop those that --time leaves out. */
void timeline_finish(struct profile *p);
/* Remove the stacks whose counts have been set to 0, with their samples, and sum up the events anew. */
void profile_drop_empty_stacks(struct profile *p);

/* Have the next profile_drop_empty_stacks() remove @stack, as filtered out. */
static inline void filter_out(struct profile *p, struct stack *stack)
{
	p->filtered += stack->counts.samples;
	stack->counts = (struct counts){};
}

#endif /* MMAP3_CMD_REPORT_PROFILE_TIMELINE_H */
