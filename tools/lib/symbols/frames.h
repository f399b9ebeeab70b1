/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Walking the addresses of a sample, from the one that was running to its outermost caller. */
#ifndef MMAP3_FRAMES_H
#define MMAP3_FRAMES_H

#include <mmap3/reader.h>

/* As an address space: a hypervisor's or a guest's, of which nothing is recorded. */
#define SPACE_ELSEWHERE		((__u32)-2)

/* Followed by a cookie in place of the user's frames. Older headers lack it. */
#define CONTEXT_USER_DEFERRED	((__u64)-640)

/**
 * struct frame_walk - a position in a sample
 * @space: the pid to look @addr up with
 * @addr: within the instruction; for a caller, within the call
 */
struct frame_walk {
	__u32 space;
	__u64 addr;

	const __u64 *next, *end;
	__u32 pid;
	bool at_leaf, interrupted;
};

static inline void frame_walk_start(struct frame_walk *walk, const struct mmap3_record *record)
{
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	*walk = (struct frame_walk){
		.space = SPACE_ELSEWHERE,
		.addr = record->sample.ip,
		.next = record->sample.callchain,
		.end = record->sample.callchain + record->sample.nr_callchain,
		.pid = record->pid,
		.at_leaf = true,
	};
	if (mode == PERF_RECORD_MISC_KERNEL)
		walk->space = MMAP3_KERNEL;
	else if (mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
		walk->space = record->pid;
}

/* Steps to the caller. False if there is none. */
static inline bool frame_walk_next(struct frame_walk *walk)
{
	while (walk->next < walk->end) {
		__u64 entry = *walk->next++;
		__u32 space;

		if (entry < (__u64)PERF_CONTEXT_MAX) {
			/* The chain repeats the sample's own address, or its skidded twin. */
			bool repeat = walk->at_leaf;

			/* A return address may be the next function's first. */
			walk->addr = entry - !walk->interrupted;
			walk->at_leaf = false;
			walk->interrupted = false;
			if (!repeat)
				return true;
			continue;
		}
		if (entry == CONTEXT_USER_DEFERRED)
			break;

		space = entry == (__u64)PERF_CONTEXT_KERNEL ? MMAP3_KERNEL :
			entry == (__u64)PERF_CONTEXT_USER ? walk->pid : SPACE_ELSEWHERE;
		walk->at_leaf &= space == walk->space;
		walk->space = space;
		walk->interrupted = true;
	}
	return false;
}

#endif /* MMAP3_FRAMES_H */
