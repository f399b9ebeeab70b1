/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Counting equal stacks. Samples are counted several at a time, so that their cache misses overlap. */
#ifndef MMAP3_CMD_REPORT_PROFILE_TALLY_H
#define MMAP3_CMD_REPORT_PROFILE_TALLY_H

#include "profile.h"

#define BATCH_SIZE	32

/* A record's 16-bit size leaves room for fewer than half of these. A sample may be joined with another. */
#define MAX_DEPTH	16384

/*
 * A sample that is not counted yet. Its frames are at @frames, and @stack has its counts.
 * @moment is the result of timeline_add().
 */
struct sample {
	struct stack stack;
	const __u32 *frames;
	__u64 hash;
	__u32 moment;
};

/* Zero it, and set @p. */
struct tally {
	struct profile *p;
	struct sample batch[BATCH_SIZE];
	__u32 frames[2 * MAX_DEPTH];
	size_t nr_batched, nr_frames;
};

/* Where the frames of the next sample go. There is room for MAX_DEPTH. */
static inline __u32 *tally_room(struct tally *tally)
{
	return tally->frames + tally->nr_frames;
}

/* Count @stack, whose frames are in that room. */
void tally_add(struct tally *tally, const struct stack *stack, __u32 moment);
/* Call this before the profile's stacks are used. */
void tally_flush(struct tally *tally);

#endif /* MMAP3_CMD_REPORT_PROFILE_TALLY_H */
