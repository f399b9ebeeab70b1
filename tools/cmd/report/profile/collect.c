// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "collect.h"
#include "filter.h"
#include "frames.h"

#define BATCH_SIZE	32

/* A sample's 16-bit size leaves room for fewer frames than this. */
#define MAX_DEPTH	8192

/* Types that old headers lack, or that perf has added */
#define RECORD_CALLCHAIN_DEFERRED	22
#define RECORD_AUXTRACE			71

/* A sample that is not counted yet. Its frames are at @frames, and @stack has no counts. */
struct sample {
	struct stack stack;
	const __u32 *frames;
	__u64 hash, period;
};

/**
 * struct collector
 * @batch: samples are counted several at a time, so that their cache misses overlap
 * @batch_frames: the frames of those samples
 */
struct collector {
	struct profile *p;
	struct filter filter;
	bool filters;
	struct frame_finder frames;
	struct sample batch[BATCH_SIZE];
	__u32 batch_frames[2 * MAX_DEPTH];
	size_t nr_batched, nr_batch_frames;
};

static bool is_stack_of(const struct profile *p, const struct stack *a, const struct sample *sample)
{
	const struct stack *b = &sample->stack;

	return a->tid == b->tid && a->pid == b->pid && a->comm == b->comm && a->depth == b->depth &&
	       a->event == b->event && a->doubtful == b->doubtful &&
	       !memcmp(p->chains + a->first, sample->frames, a->depth * sizeof(*p->chains));
}

#define is_stack_in_p(stack, sample)	is_stack_of(p, stack, sample)

static struct stack *add_stack(struct profile *p, const struct sample *sample)
{
	struct stack *stack = must(table_add(&p->stacks, sample->hash, &sample->stack));

	must_grow(&p->chains, &p->alloc_chains, p->nr_chains + stack->depth, sizeof(*p->chains));
	memcpy(p->chains + p->nr_chains, sample->frames, stack->depth * sizeof(*p->chains));
	stack->first = p->nr_chains;
	p->nr_chains += stack->depth;
	return stack;
}

static void count_batch(struct collector *c)
{
	struct profile *p = c->p;

	for (const struct sample *sample = c->batch; sample < c->batch + c->nr_batched; sample++) {
		struct stack *stack = table_find(&p->stacks, sample->hash, is_stack_in_p, sample);

		if (!stack)
			stack = add_stack(p, sample);
		add_counts(&stack->counts, (struct counts){ 1, sample->period });
	}
	c->nr_batched = 0;
	c->nr_batch_frames = 0;
}

static void add_sample(struct collector *c, const struct mmap3_record *record, struct mmap3_count count)
{
	struct profile *p = c->p;
	__u32 depth = 0, max_depth = p->opts->self_only ? 1 : MAX_DEPTH;
	__u32 tid = p->opts->by_thread ? record->tid : 0;
	__u64 hash = hash_add(hash_add(count.event->index, (uintptr_t)record->comm), tid);
	__u32 *frames = c->batch_frames + c->nr_batch_frames;
	const struct mmap3_frame *at;

	mmap3_walker_start(p->walker, record, MMAP3_WALK_ADDRESSES);
	while (depth < max_depth && mmap3_walker_next(p->walker, &at) > 0) {
		__u32 frame = find_frame(&c->frames, at, depth, record->time);

		/* Several unknown callers in a row are shown as one. */
		if (depth && frame == frames[depth - 1] && !p->frames.items[frame].addr)
			continue;
		frames[depth++] = frame;
		hash = hash_add(hash, frame);
	}

	c->batch[c->nr_batched++] = (struct sample){
		.stack = {
			.comm = record->comm,
			.pid = p->opts->by_thread ? record->pid : 0,
			.tid = tid,
			.depth = depth,
			.doubtful = record->doubtful,
			.event = count.event->index,
		},
		.frames = frames,
		.hash = hash,
		.period = count.period ?: 1,
	};
	c->nr_batch_frames += depth;
	if (c->nr_batched == BATCH_SIZE || c->nr_batch_frames > MAX_DEPTH)
		count_batch(c);
}

static void extend_range(struct time_range *range, __u64 time)
{
	if (unlikely(time < range->first || !range->first))
		range->first = time;
	range->last = max(range->last, time);
}

/* A sample of a group's leader stands for a sample of each member. */
static void take_sample(struct collector *c, const struct mmap3_record *record)
{
	const struct mmap3_count own = { record->event, record->sample.period }, *counts = &own;
	struct profile *p = c->p;
	int nr = -ENODATA;

	if (unlikely(record->event->attr->sample_type & PERF_SAMPLE_READ))
		nr = mmap3_reader_counts(p->reader, &counts);
	if (likely(nr < 0))
		nr = 1;

	extend_range(&p->all_times, record->time);
	if (c->filters && !filter_wants(&c->filter, record)) {
		p->filtered += nr;
		return;
	}
	extend_range(&p->times, record->time);
	for (int i = 0; i < nr; i++)
		add_sample(c, record, counts[i]);
}

static void take_other(struct collector *c, const struct mmap3_record *record)
{
	struct profile *p = c->p;

	p->throttled += record->type == PERF_RECORD_THROTTLE;
	p->has_deferred_callers |= record->type == RECORD_CALLCHAIN_DEFERRED;
	p->has_trace |= record->type == RECORD_AUXTRACE;
	if (record->event)
		frames_note_change(&c->frames, record);
}

/* Once the reader has had to let records out early, any sample may have missed a late change. */
static void sum_up(struct profile *p)
{
	const struct mmap3_stats *stats = mmap3_reader_stats(p->reader);
	const struct mmap3_event *event;

	/* perf ends a recording with LOST_SAMPLES records that repeat the LOST ones. */
	p->lost = max(stats->lost, stats->lost_samples);
	while ((event = mmap3_reader_event(p->reader, p->nr_events))) {
		must_grow(&p->events, &p->alloc_events, p->nr_events + 1, sizeof(*p->events));
		p->events[p->nr_events++] = (struct event_totals){ .event = event };
	}
	table_for_each(stack, &p->stacks) {
		add_counts(&p->events[stack->event].counts, stack->counts);
		p->has_callers |= stack->depth > 1;
		stack->doubtful |= stats->overflows && stats->late_changes;
	}
	table_drop_index(&p->regions);
	table_drop_index(&p->frames);
	table_drop_index(&p->stacks);
}

int profile_collect(struct profile *p, bool may_restart)
{
	const struct mmap3_stats *stats = mmap3_reader_stats(p->reader);
	struct collector *c = must(calloc(1, sizeof(*c)));
	const struct mmap3_record *record;
	int ret;

	c->p = p;
	c->frames.p = p;
	c->filter.opts = p->opts;
	c->filters = filter_is_active(p->opts);
	while ((ret = input_next(p->reader, &record)) > 0) {
		if (unlikely(stats->late) && stats->overflows && may_restart) {
			ret = -ERESTART;
			break;
		}
		if (record->type == PERF_RECORD_SAMPLE)
			take_sample(c, record);
		else
			take_other(c, record);
	}
	count_batch(c);
	sum_up(p);
	if (ret != -ERESTART)
		filter_explain(&c->filter, p);
	filter_release(&c->filter);
	free(c);
	return ret;
}
