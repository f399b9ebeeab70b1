// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "labels.h"
#include "notes.h"

/* Counting samples misleads if it would move this share of the profile to other functions. */
#define MAX_SKEW_PERCENT	10

/* Fewer stacks than this end early in any recording. A chain is judged by names, and less surely. */
#define MIN_EARLY_PERCENT	1
#define MIN_BROKEN_PERCENT	10

/* Takes over @note, which may be NULL. */
static void add_note(struct profile *p, char *note)
{
	if (!note)
		return;
	must_grow(&p->notes, &p->alloc_notes, p->nr_notes + 1, sizeof(*p->notes));
	p->notes[p->nr_notes++] = note;
}

/* At a given frequency the kernel starts with short periods, and adjusts them as the load changes. */
static char *skew_note(const struct profile *p)
{
	struct counts *self;
	double skew = 0;

	if (!p->opts->by_samples || !p->total.event)
		return NULL;
	self = must(calloc(p->functions.nr + 1, sizeof(*self)));
	table_for_each(stack, &p->stacks)
		add_counts(&self[stack_frame(p, stack, 0)->function], stack->counts);
	for (size_t i = 0; i < p->functions.nr; i++)
		skew += max(percent(self[i].samples, p->total.counts.samples) -
			    percent(self[i].period, p->total.counts.period), 0.0);
	free(self);
	if (skew < MAX_SKEW_PERCENT)
		return NULL;
	return format_string("the samples' periods differ, and counting them misplaces %.0f%% of the events: %s",
			     skew, "use --weight period");
}

static char *multiplexing_note(const struct profile *p, const struct mmap3_event *event)
{
	char *key = format_string("running.%u", event->index);
	const char *running = mmap3_reader_info(p->reader, key);

	free(key);
	if (!running)
		return NULL;
	return format_string("%s was multiplexed: it had a counter for only %d%% of the time", event->name,
			     atoi(running));
}

static char *callers_note(const struct profile *p, const struct perf_event_attr *attr)
{
	if (p->opts->self_only || !(attr->sample_type & PERF_SAMPLE_BRANCH_STACK) ||
	    !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		return NULL;
	return format_string("callers in user space are missing: the branch stacks of --call-graph lbr are not read");
}

static char *broken_chains_note(const struct profile *p)
{
	double share = percent(p->broken_chains, p->chained);

	if (share < MIN_BROKEN_PERCENT)
		return NULL;
	return format_string("%.0f%% of the call chains are broken before the start of their thread, %s: %s", share,
			     "as happens in code without frame pointers",
			     "record with --call-graph dwarf, or build with -fno-omit-frame-pointer");
}

/* One note for each reason, which names the file where most of those stacks end */
static void add_early_end_notes(struct profile *p)
{
	__u64 samples[UINT8_MAX + 1] = {};

	table_for_each(early, &p->early_ends)
		samples[early->end] += early->samples;
	if (percent(p->broken_chains, p->chained) >= MIN_BROKEN_PERCENT)
		samples[MMAP3_END_BAD_FRAME_POINTER] = 0;
	table_for_each(early, &p->early_ends) {
		double share = percent(samples[early->end], p->total.counts.samples);

		if (share >= MIN_EARLY_PERCENT)
			add_note(p, format_string("%.0f%% of the stacks end early, most often in %s: %s", share,
						  object_name(&p->objects.items[early->object]),
						  mmap3_stack_end_reason(early->end)));
		samples[early->end] = 0;
	}
}

/* @path is what the user gave for the kernel's symbols, or NULL. */
static char *unused_note(const struct profile *p, const char *path)
{
	bool has_kernel = false;

	table_for_each(object, &p->objects) {
		if (path && object->origin && !strcmp(object->origin, path))
			return NULL;
		has_kernel |= object_is_kernel(object);
	}
	if (!path || !has_kernel)
		return NULL;
	return format_string("%s was not used: it has no symbols of the recorded kernel", path);
}

static void add_mapping_notes(struct profile *p)
{
	__u64 samples = mmap3_reader_stats(p->reader)->samples;
	const char *notes[MAX_LIFE_NOTES];
	size_t nr = lives_notes(p->lives, p->reader, notes);

	for (size_t i = 0; i < nr; i++)
		add_note(p, format_string("%s", notes[i]));
	if (p->without_address && sorts_by(&p->opts->order, SORT_MAPPING))
		add_note(p, address_note(p->without_address, samples));
}

static char *no_callers_note(const struct profile *p)
{
	if (p->has_callers || !p->stacks.nr || (!p->focus[CALLERS] && !p->focus[CALLEES]))
		return NULL;
	return format_string("no sample has callers: record with -g, or with --call-graph dwarf");
}

void profile_add_notes(struct profile *p)
{
	char *callers = NULL;

	if (!mmap3_reader_stats(p->reader)->samples)
		add_note(p, format_string("there are no samples: the program may have slept or ended too soon, %s",
					  "or be setuid or unreadable, and then only root can sample it"));
	add_note(p, unused_note(p, p->opts->symbols.kallsyms));
	if (!p->opts->symbols.kallsyms)
		add_note(p, unused_note(p, p->opts->symbols.vmlinux));
	add_note(p, late_records_note(p->reader));
	if (p->throttled)
		add_note(p, format_string("the kernel throttled the sampling %llu times, %s", p->throttled,
					  "so busy stretches have too few samples: lower the frequency"));
	for (size_t i = 0; i < p->nr_events; i++) {
		if (!p->events[i].counts.samples)
			continue;
		add_note(p, multiplexing_note(p, p->events[i].event));
		if (!callers)
			callers = callers_note(p, p->events[i].event->attr);
	}
	add_note(p, callers);
	add_note(p, no_callers_note(p));
	add_note(p, broken_chains_note(p));
	add_early_end_notes(p);
	add_note(p, skew_note(p));
	if (p->lives)
		add_mapping_notes(p);
	if (p->has_trace)
		add_note(p, format_string("the recording has a hardware trace, which is not decoded"));
}
