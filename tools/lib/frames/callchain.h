/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The addresses of a sample: its own, and then those of the call chain that the kernel wrote. */
#ifndef MMAP3_FRAMES_CALLCHAIN_H
#define MMAP3_FRAMES_CALLCHAIN_H

#include <mmap3/frames.h>

#include "format/perf-data.h"

/**
 * struct callchain - a position in a chain
 * @process: the sample's pid
 * @space: the address space of the entries at @next, as a frame's pid
 * @interrupted: the next entry is where the CPU was interrupted, and no return address
 */
struct callchain {
	const __u64 *next, *end;
	__u32 process, space;
	bool interrupted;
};

/* Take the PERF_CONTEXT_* markers that come next. Each switches to another address space. */
static inline void callchain_take_markers(struct callchain *chain)
{
	while (chain->next < chain->end && unlikely(*chain->next >= (__u64)PERF_CONTEXT_MAX)) {
		__u64 marker = *chain->next++;

		if (marker == CONTEXT_USER_DEFERRED)
			chain->next = chain->end;
		else if (marker == (__u64)PERF_CONTEXT_KERNEL)
			chain->space = MMAP3_KERNEL;
		else if (marker == (__u64)PERF_CONTEXT_USER)
			chain->space = chain->process;
		else
			chain->space = MMAP3_FOREIGN;
		chain->interrupted = true;
	}
}

static inline __u32 space_of_sample(const struct mmap3_record *sample)
{
	switch (cpu_mode(sample->misc)) {
	case PERF_RECORD_MISC_KERNEL:
		return MMAP3_KERNEL;
	case PERF_RECORD_MISC_USER:
	case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
		return sample->pid;
	default:
		return MMAP3_FOREIGN;
	}
}

/* Begin a CALLCHAIN_DEFERRED record's, which is all in user space. */
static inline void callchain_start_deferred(struct callchain *chain, const struct mmap3_record *record)
{
	*chain = (struct callchain){
		.next = record->sample.callchain,
		.end = record->sample.callchain + record->sample.nr_callchain,
		.process = record->pid,
		.space = record->pid,
		.interrupted = true,
	};
}

/* Whether the kernel has stopped at its limit, which counts neither the markers nor a cookie */
static inline bool callchain_is_cut(const struct mmap3_record *record)
{
	const struct mmap3_sample *sample = &record->sample;
	__u32 limit = record->event->attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH, nr = 0;

	if (likely(sample->nr_callchain < limit))
		return false;
	for (__u32 i = 0; i < sample->nr_callchain; i++)
		nr += sample->callchain[i] < (__u64)PERF_CONTEXT_MAX;
	return nr == limit + !!sample->cookie;
}

/* Set the address and pid of @frame to the sample's own. */
static inline void callchain_start(struct callchain *chain, const struct mmap3_record *sample,
				   struct mmap3_frame *frame)
{
	*frame = (struct mmap3_frame){ .addr = sample->sample.ip, .pid = space_of_sample(sample) };
	*chain = (struct callchain){ .process = sample->pid, .space = frame->pid };
	if (!sample->sample.nr_callchain)
		return;
	chain->next = sample->sample.callchain;
	chain->end = chain->next + sample->sample.nr_callchain;

	/*
	 * A chain begins with the sample's own address, or with a slightly later one
	 * if the event is precise. Skip that, unless the chain leaves out the address
	 * space that the sample is in.
	 */
	callchain_take_markers(chain);
	if (chain->next < chain->end && chain->space == frame->pid) {
		chain->next++;
		chain->interrupted = false;
	}
}

/* Set the address and pid of @frame to those of the next caller. False if there is none. */
static inline bool callchain_next(struct callchain *chain, struct mmap3_frame *frame)
{
	callchain_take_markers(chain);
	if (chain->next == chain->end)
		return false;

	/* A return address may be the first byte of the next function, so step back from it. */
	frame->return_address = !chain->interrupted;
	frame->addr = *chain->next++ - frame->return_address;
	frame->pid = chain->space;
	chain->interrupted = false;
	return true;
}

#endif /* MMAP3_FRAMES_CALLCHAIN_H */
