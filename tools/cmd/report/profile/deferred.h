/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Joining samples with their deferred call chains. The kernel writes such a chain once, as a
 * thread returns to user space, for all the samples that it has had since it left.
 */
#ifndef MMAP3_CMD_REPORT_PROFILE_DEFERRED_H
#define MMAP3_CMD_REPORT_PROFILE_DEFERRED_H

#include "tally.h"

/* Zero it, and set @tally. */
struct deferred {
	struct tally *tally;

	TABLE(struct waiting_thread) threads;
};

/* These two take the frames of @stack from the tally's room. */
void deferred_add_sample(struct deferred *deferred, const struct mmap3_record *record, const struct stack *stack,
			 __u32 moment);
void deferred_add_chain(struct deferred *deferred, const struct mmap3_record *record, const struct stack *stack);
/* Whether any sample waits for the chain in @record */
bool deferred_wants(const struct deferred *deferred, const struct mmap3_record *record);
/* Count the samples of the thread that still wait, as they are, and forget it. */
void deferred_end_thread(struct deferred *deferred, __u32 tid);
/* The same for all threads */
void deferred_finish(struct deferred *deferred);

#endif /* MMAP3_CMD_REPORT_PROFILE_DEFERRED_H */
