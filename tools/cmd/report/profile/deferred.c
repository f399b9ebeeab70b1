// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "deferred.h"

/* @stack.first is an index into its thread's frames. @in_user: it has the chain's first address already. */
struct waiting_sample {
	struct stack stack;
	__u32 moment;
	bool in_user;
};

/**
 * struct waiting_thread - the samples with a thread's latest cookie
 * @chain: the user's frames, once they have come. A few samples may still follow them, so all
 *	are counted only when the thread has a new cookie, or ends.
 * @frames: those of @samples and of @chain
 */
struct waiting_thread {
	__u64 cookie;
	__u32 tid;
	struct stack chain;
	struct waiting_sample *samples;
	__u32 *frames;
	size_t nr_samples, alloc_samples, nr_frames, alloc_frames;
};

static const struct stack no_chain = { .end = MMAP3_END_DEFERRED };

static bool has_tid(const struct waiting_thread *thread, __u32 tid)
{
	return thread->tid == tid;
}

static struct waiting_thread *find_thread(const struct deferred *deferred, __u32 tid)
{
	return table_find(&deferred->threads, tid, has_tid, tid);
}

static struct stack keep_frames(struct deferred *deferred, struct waiting_thread *thread, struct stack stack)
{
	must_grow(&thread->frames, &thread->alloc_frames, thread->nr_frames + stack.depth + 1, sizeof(*thread->frames));
	memcpy(thread->frames + thread->nr_frames, tally_room(deferred->tally), stack.depth * sizeof(*thread->frames));
	stack.first = thread->nr_frames;
	thread->nr_frames += stack.depth;
	return stack;
}

static void count_waiting(struct deferred *deferred, struct waiting_thread *thread)
{
	const struct stack *chain = &thread->chain;

	for (size_t i = 0; i < thread->nr_samples; i++) {
		struct stack stack = thread->samples[i].stack;
		unsigned int skipped = thread->samples[i].in_user && chain->depth;
		__u32 *room = tally_room(deferred->tally);

		room = mempcpy(room, thread->frames + stack.first, stack.depth * sizeof(*room));
		memcpy(room, thread->frames + chain->first + skipped, (chain->depth - skipped) * sizeof(*room));
		stack.depth += chain->depth - skipped;
		stack.end = chain->end;
		tally_add(deferred->tally, &stack, thread->samples[i].moment);
	}
	thread->nr_samples = 0;
}

void deferred_add_sample(struct deferred *deferred, const struct mmap3_record *record, const struct stack *stack,
			 __u32 moment)
{
	struct waiting_thread *thread = find_thread(deferred, record->tid), earlier = {};
	const struct waiting_thread fresh = { .cookie = record->sample.cookie, .tid = record->tid, .chain = no_chain };

	if (!thread) {
		thread = must(table_add(&deferred->threads, record->tid, &fresh));
	} else if (thread->cookie != fresh.cookie) {
		earlier = *thread;
		*thread = fresh;
	}
	must_grow(&thread->samples, &thread->alloc_samples, thread->nr_samples + 1, sizeof(*thread->samples));
	thread->samples[thread->nr_samples++] = (struct waiting_sample){
		.stack = keep_frames(deferred, thread, *stack),
		.moment = moment,
		.in_user = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER,
	};

	/* Counting reuses the tally's room, so it comes last. */
	count_waiting(deferred, &earlier);
	free(earlier.samples);
	free(earlier.frames);
}

bool deferred_wants(const struct deferred *deferred, const struct mmap3_record *record)
{
	const struct waiting_thread *thread = find_thread(deferred, record->tid);

	return thread && thread->cookie == record->sample.cookie && thread->chain.end == MMAP3_END_DEFERRED;
}

void deferred_add_chain(struct deferred *deferred, const struct mmap3_record *record, const struct stack *stack)
{
	struct waiting_thread *thread = find_thread(deferred, record->tid);

	thread->chain = keep_frames(deferred, thread, *stack);
}

static __u64 tid_of(const struct waiting_thread *thread)
{
	return thread->tid;
}

void deferred_end_thread(struct deferred *deferred, __u32 tid)
{
	struct waiting_thread *thread = find_thread(deferred, tid);

	if (!thread)
		return;
	count_waiting(deferred, thread);
	free(thread->samples);
	free(thread->frames);
	table_remove(&deferred->threads, thread, tid_of);
}

void deferred_finish(struct deferred *deferred)
{
	while (deferred->threads.nr)
		deferred_end_thread(deferred, deferred->threads.items[0].tid);
	table_free(&deferred->threads);
}
