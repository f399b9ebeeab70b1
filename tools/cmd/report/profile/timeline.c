// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "timeline.h"

#define DROPPED	UINT32_MAX

__u32 timeline_add(struct profile *p, const struct mmap3_record *record, struct mmap3_count count)
{
	must_grow(&p->timeline, &p->alloc_timeline, p->nr_timeline + 1, sizeof(*p->timeline));
	p->timeline[p->nr_timeline++] = (struct moment){
		.time = record->time,
		.period = count.period ?: 1,
		.addr = record->sample.addr,
		.cpu = record->cpu < UINT16_MAX ? record->cpu : UINT16_MAX,
		.event = count.event->index,
	};
	return p->nr_timeline;
}

void profile_drop_empty_stacks(struct profile *p)
{
	__u32 *moved_to = must(calloc(p->nr_timeline ? p->stacks.nr : 1, sizeof(*moved_to)));
	size_t kept = 0;

	for (size_t i = 0; i < p->nr_events; i++)
		p->events[i].counts = (struct counts){};
	table_for_each(stack, &p->stacks) {
		if (p->nr_timeline)
			moved_to[stack - p->stacks.items] = stack->counts.samples ? kept : DROPPED;
		if (!stack->counts.samples)
			continue;
		add_counts(&p->events[stack->event].counts, stack->counts);
		p->stacks.items[kept++] = *stack;
	}
	p->stacks.nr = kept;

	kept = 0;
	if (p->nr_timeline)
		p->times = (struct time_range){};
	for (size_t i = 0; i < p->nr_timeline; i++) {
		struct moment moment = p->timeline[i];

		if (moment.stack == DROPPED || moved_to[moment.stack] == DROPPED)
			continue;
		moment.stack = moved_to[moment.stack];
		p->timeline[kept++] = moment;
		extend_range(&p->times, moment.time);
	}
	p->nr_timeline = kept;
	free(moved_to);
}

static int by_time(const void *left, const void *right)
{
	const struct moment *a = left, *b = right;

	return a->time != b->time ? compare_numbers(a->time, b->time) : compare_numbers(a->event, b->event);
}

void timeline_finish(struct profile *p)
{
	const struct time_spans *spans = &p->opts->times;

	/* The reader has put the samples in order, unless some came too late. */
	if (p->nr_timeline && mmap3_reader_stats(p->reader)->late)
		qsort(p->timeline, p->nr_timeline, sizeof(*p->timeline), by_time);
	for (size_t i = 0; spans->needs_end && i < p->nr_timeline; i++) {
		struct moment *moment = &p->timeline[i];
		struct counts *counts = &p->stacks.items[moment->stack].counts;

		if (time_is_selected(spans, p->start, p->all_times, moment->time))
			continue;
		counts->samples--;
		counts->period -= moment->period;
		moment->stack = DROPPED;
		p->filtered++;
	}
	profile_drop_empty_stacks(p);
}
