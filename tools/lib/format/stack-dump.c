// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "stack-dump.h"

#define WORDS_PER_BRANCH	3

/* The data begins in the second half of the word that has its size, and is padded to a word. */
static bool skip_raw(struct words *w)
{
	__u64 size = next_word(w).half[0];

	return take_words(w, (size + 3) / 8);
}

static bool skip_branches(struct words *w, __u64 type)
{
	__u64 nr = next_word(w).value, each = WORDS_PER_BRANCH + !!(type & BRANCH_COUNTERS);

	return nr <= w->end && take_words(w, !!(type & BRANCH_HW_INDEX) + nr * each);
}

/* There is a count and a size in words for the vector registers, and then for the predicates. */
static bool skip_simd_regs(struct words *w)
{
	const __u64 *sizes = take_words(w, 4);

	return sizes && (sizes[0] | sizes[1] | sizes[2] | sizes[3]) <= UINT16_MAX &&
	       take_words(w, sizes[0] * sizes[1] + sizes[2] * sizes[3]);
}

static bool decode_regs(struct words *w, unsigned int nr, struct mmap3_sample *sample)
{
	__u64 abi = next_word(w).value;

	sample->regs_abi = abi & ~REGS_ABI_SIMD;
	if (!abi)
		return true;
	sample->regs = take_words(w, nr);
	return sample->regs && (!(abi & REGS_ABI_SIMD) || skip_simd_regs(w));
}

/* The dump always takes all its room. The word after it says how much of that was filled. */
static bool decode_stack(struct words *w, struct mmap3_sample *sample)
{
	__u64 room = next_word(w).value;
	const __u64 *words;

	if (!room)
		return true;
	words = take_words(w, room / 8 + 1);
	if (!words || room % 8 || words[room / 8] > room)
		return false;
	sample->stack = words;
	sample->stack_size = words[room / 8];
	sample->stack_room = room;
	return true;
}

bool mmap3_decode_stack_dump(struct words w, const struct record_layout *layout,
			     struct mmap3_sample *sample)
{
	__u64 type = layout->sample_type;

	if (type & PERF_SAMPLE_RAW && !skip_raw(&w))
		return false;
	if (type & PERF_SAMPLE_BRANCH_STACK && !skip_branches(&w, layout->branch_type))
		return false;
	if (type & PERF_SAMPLE_REGS_USER && !decode_regs(&w, layout->nr_user_regs, sample))
		return false;
	if (type & PERF_SAMPLE_STACK_USER && !decode_stack(&w, sample))
		return false;
	return w.at <= w.end;
}
