// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "tally.h"

static bool is_stack_of(const struct profile *p, const struct stack *a, const struct sample *sample)
{
	const struct stack *b = &sample->stack;

	return a->tid == b->tid && a->pid == b->pid && a->comm == b->comm && a->depth == b->depth &&
	       a->event == b->event && a->doubtful == b->doubtful && a->end == b->end && a->life == b->life &&
	       !memcmp(p->chains + a->first, sample->frames, a->depth * sizeof(*p->chains));
}

#define is_stack_in_p(stack, sample)	is_stack_of(p, stack, sample)

static void add_stack(struct profile *p, const struct sample *sample)
{
	struct stack *stack = must(table_add(&p->stacks, sample->hash, &sample->stack));

	must_grow(&p->chains, &p->alloc_chains, p->nr_chains + stack->depth, sizeof(*p->chains));
	memcpy(p->chains + p->nr_chains, sample->frames, stack->depth * sizeof(*p->chains));
	stack->first = p->nr_chains;
	p->nr_chains += stack->depth;
}

void tally_flush(struct tally *tally)
{
	struct profile *p = tally->p;

	for (const struct sample *sample = tally->batch; sample < tally->batch + tally->nr_batched; sample++) {
		struct stack *stack = table_find(&p->stacks, sample->hash, is_stack_in_p, sample);

		if (unlikely(sample->moment))
			p->timeline[sample->moment - 1].stack = stack ? (size_t)(stack - p->stacks.items) : p->stacks.nr;
		if (stack)
			add_counts(&stack->counts, sample->stack.counts);
		else
			add_stack(p, sample);
	}
	tally->nr_batched = 0;
	tally->nr_frames = 0;
}

void tally_add(struct tally *tally, const struct stack *stack, __u32 moment)
{
	__u64 hash = hash_add(hash_add(stack->event, (uintptr_t)stack->comm), (__u64)stack->life << 32 | stack->tid);
	const __u32 *frames = tally_room(tally);

	for (unsigned int i = 0; i < stack->depth; i++)
		hash = hash_add(hash, frames[i]);
	tally->batch[tally->nr_batched++] = (struct sample){ *stack, frames, hash, moment };
	tally->nr_frames += stack->depth;
	if (tally->nr_batched == BATCH_SIZE || tally->nr_frames > MAX_DEPTH)
		tally_flush(tally);
}
