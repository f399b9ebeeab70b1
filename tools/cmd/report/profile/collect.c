// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "collect.h"
#include "deferred.h"
#include "filter.h"
#include "frames.h"
#include "timeline.h"

/* A type that perf has added */
#define RECORD_AUXTRACE		71

/* @life is that of the sample at hand, if stacks are kept apart by it. */
struct collector {
	struct profile *p;
	struct filter filter;
	bool filters;
	__u32 life;
	struct frame_finder frames;
	struct tally tally;
	struct deferred deferred;
	struct mmap3_frame addresses[MAX_DEPTH / 2];
};

/* Fill in @c->addresses, and return their number. Their slots are fetched meanwhile, to overlap cache misses. */
static inline size_t walk_addresses(struct collector *c, const struct mmap3_record *record, struct stack *stack)
{
	size_t nr = 0, most = c->p->opts->self_only ? 1 : ARRAY_SIZE(c->addresses);
	struct mmap3_walker *walker = c->p->walker;
	const struct mmap3_frame *at;
	int ret = 0;

	mmap3_walker_start(walker, record, MMAP3_WALK_ADDRESSES);
	while (nr < most && (ret = mmap3_walker_next(walker, &at)) > 0) {
		if (unlikely(at->end)) {
			stack->end = at->end;
			break;
		}
		c->addresses[nr].addr = at->addr;
		c->addresses[nr].pid = at->pid;
		c->addresses[nr++].return_address = at->return_address;
		__builtin_prefetch(recent_slot(&c->frames, at));
	}
	if (unlikely(ret < 0))
		must(NULL);
	return nr;
}

/* Put the frames of @record into the tally's room, and set the depth and the end of @stack. */
static inline void walk(struct collector *c, const struct mmap3_record *record, struct stack *stack)
{
	size_t nr = walk_addresses(c, record, stack), depth = 0;
	__u32 *frames = tally_room(&c->tally);

	for (size_t i = 0; i < nr; i++) {
		__u32 frame = find_frame(&c->frames, &c->addresses[i], depth, record->time);

		/* Several unknown callers in a row are shown as one. */
		if (!depth || frame != frames[depth - 1] || c->p->frames.items[frame].addr)
			frames[depth++] = frame;
	}
	stack->depth = depth;
}

static void add_sample(struct collector *c, const struct mmap3_record *record, struct mmap3_count count)
{
	__u32 moment = c->p->opts->timeline ? timeline_add(c->p, record, count) : 0;
	bool by_thread = c->p->opts->by_thread;
	struct stack stack = {
		.comm = record->comm,
		.pid = by_thread ? record->pid : 0,
		.tid = by_thread ? record->tid : 0,
		.life = c->life,
		.doubtful = record->doubtful,
		.event = count.event->index,
		.counts = { 1, count.period ?: 1 },
	};

	walk(c, record, &stack);
	if (unlikely(stack.end == MMAP3_END_DEFERRED))
		deferred_add_sample(&c->deferred, record, &stack, moment);
	else
		tally_add(&c->tally, &stack, moment);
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
	p->without_address += !record->sample.addr;
	if (c->filters && !filter_wants(&c->filter, p, record)) {
		p->filtered += nr;
		return;
	}
	extend_range(&p->times, record->time);
	for (int i = 0; i < nr; i++)
		add_sample(c, record, counts[i]);
}

static void take_deferred_chain(struct collector *c, const struct mmap3_record *record)
{
	struct stack stack = {};

	if (!deferred_wants(&c->deferred, record))
		return;
	walk(c, record, &stack);
	deferred_add_chain(&c->deferred, record, &stack);
}

static void take_other(struct collector *c, const struct mmap3_record *record)
{
	struct profile *p = c->p;

	p->throttled += record->type == PERF_RECORD_THROTTLE;
	p->has_trace |= record->type == RECORD_AUXTRACE;
	if (record->type == PERF_RECORD_EXIT)
		deferred_end_thread(&c->deferred, record->tid);
	if (record->event)
		frames_note_change(&c->frames, record);
}

static void follow_lives(struct collector *c, const struct mmap3_record *record)
{
	__u32 life = lives_follow(c->p->lives, record);

	if (sorts_by(&c->p->opts->order, SORT_MAPPING))
		c->life = life;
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

		p->has_callers |= stack->depth > 1;
		stack->doubtful |= stats->overflows && stats->late_changes;
	}
	table_drop_index(&p->regions);
	table_drop_index(&p->frames);
	table_drop_index(&p->stacks);
	threads_finish(&p->threads);
	timeline_finish(p);
}

int profile_collect(struct profile *p, bool may_restart)
{
	const struct mmap3_stats *stats = mmap3_reader_stats(p->reader);
	struct collector *c = must(calloc(1, sizeof(*c)));
	const struct mmap3_record *record;
	int ret;

	c->p = p;
	c->frames.p = p;
	c->tally.p = p;
	c->deferred.tally = &c->tally;
	c->filter.opts = p->opts;
	c->filters = filter_is_active(p->opts);
	while ((ret = input_next(p->reader, &record)) > 0) {
		if (unlikely(stats->late) && stats->overflows && may_restart) {
			ret = -ERESTART;
			break;
		}
		note_start(&p->start, p->reader, record);
		if (unlikely(p->lives))
			follow_lives(c, record);
		if (unlikely(p->opts->threads))
			threads_follow(&p->threads, record);
		if (record->type == PERF_RECORD_SAMPLE)
			take_sample(c, record);
		else if (record->type == MMAP3_RECORD_CALLCHAIN_DEFERRED)
			take_deferred_chain(c, record);
		else
			take_other(c, record);
	}
	deferred_finish(&c->deferred);
	tally_flush(&c->tally);
	sum_up(p);
	if (ret != -ERESTART)
		filter_explain(&c->filter, p);
	filter_release(&c->filter);
	free(c);
	return ret;
}
