/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The user's addresses of a sample that has a stack dump. */
#ifndef MMAP3_FRAMES_UNWINDER_H
#define MMAP3_FRAMES_UNWINDER_H

#include "mappings.h"
#include "unwind/state.h"

/**
 * struct unwinder - zero it, and set the first two members
 * @symbolizer: may be NULL
 * @end: why the next step will fail, if that is known
 * @cache: allocated at its first use
 * @nr_skipped: how many shortcuts have been taken since the state in @cache, which has all registers
 */
struct unwinder {
	struct sample_maps *maps;
	struct mmap3_symbolizer *symbolizer;
	const struct arch *arch;
	struct unwind_state state;
	enum mmap3_stack_end end;
	struct unwinder_cache *cache;
	unsigned int nr_skipped;
};

/* Returns whether @sample's callers in user space are to come from here, and not from its call chain. */
bool mmap3_unwinder_start(struct unwinder *unwinder, const struct mmap3_record *sample);
/*
 * These set the address and pid of @frame, or else its end. The first gives where user space
 * was interrupted, and the second each caller. They return 1, 0 if there is none, or -ENOMEM.
 */
int mmap3_unwinder_first(struct unwinder *unwinder, struct mmap3_frame *frame);
int mmap3_unwinder_next(struct unwinder *unwinder, struct mmap3_frame *frame);
void mmap3_unwinder_release(struct unwinder *unwinder);

#endif /* MMAP3_FRAMES_UNWINDER_H */
