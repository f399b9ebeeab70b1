// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "events.h"
#include "timeline.h"

static bool begins_with_word(const char *text, const char *word)
{
	return starts_with(text, word) && strchr(":/", text[strlen(word)]);
}

/* "cycles" also names "cycles:u" and "cpu_core/cycles/". */
static bool is_named(const struct mmap3_event *event, const char *name)
{
	const char *terms = strchr(event->name, '/');

	return begins_with_word(event->name, name) || (terms && begins_with_word(terms + 1, name));
}

/* perf opens "cpu_core/cycles/" and "cpu_atom/cycles/" for cycles, or "armv8_X/cycles/". */
static bool differ_in_core_alone(const struct mmap3_event *a, const struct mmap3_event *b)
{
	size_t family = strcspn(a->name, "_/");
	const char *a_terms = strchr(a->name, '/'), *b_terms = strchr(b->name, '/');

	return a_terms && b_terms && a->name[family] == '_' && !strncmp(a->name, b->name, family + 1) &&
	       !strcmp(a_terms, b_terms) && strcmp(a->name, b->name);
}

static bool is_candidate(const struct profile *p, size_t index)
{
	return !p->opts->event || is_named(p->events[index].event, p->opts->event);
}

static bool goes_with(const struct profile *p, size_t index, size_t chosen)
{
	return index == chosen || (is_candidate(p, index) &&
				   differ_in_core_alone(p->events[index].event, p->events[chosen].event));
}

/* The names of the events that go with @chosen or, if that is SIZE_MAX, of all */
static char *list_events(const struct profile *p, size_t chosen, const char *separator)
{
	char *list = NULL;

	for (size_t i = 0; i < p->nr_events; i++) {
		char *shorter = list;

		if (chosen != SIZE_MAX && !goes_with(p, i, chosen))
			continue;
		list = format_string("%s%s%s", shorter ?: "", shorter ? separator : "",
				     p->events[i].event->name);
		free(shorter);
	}
	return list ?: format_string("none");
}

static void keep_event(struct profile *p, size_t chosen)
{
	table_for_each(stack, &p->stacks) {
		if (!goes_with(p, stack->event, chosen))
			filter_out(p, stack);
		stack->event = chosen;
	}
	profile_drop_empty_stacks(p);

	p->merged = *p->events[chosen].event;
	p->merged.name = list_events(p, chosen, " + ");
	p->events[chosen].event = &p->merged;
	p->total.event = &p->merged;
}

/* The first that has samples, or else the first. SIZE_MAX if there is none. */
static size_t first_candidate(const struct profile *p)
{
	size_t first = SIZE_MAX;

	for (size_t i = 0; i < p->nr_events; i++) {
		if (!is_candidate(p, i))
			continue;
		if (p->events[i].counts.samples)
			return i;
		first = min(first, i);
	}
	return first;
}

int profile_choose_event(struct profile *p, bool table)
{
	size_t chosen = first_candidate(p), sampled = 0, left_out = 0;
	char *list;

	if (chosen == SIZE_MAX && p->opts->event) {
		list = list_events(p, SIZE_MAX, ", ");
		cmd_error("%s has no event '%s'; it has: %s", p->opts->input, p->opts->event, list);
		free(list);
		return EXIT_FAILURE;
	}
	for (size_t i = 0; i < p->nr_events; i++) {
		if (!is_candidate(p, i) || !p->events[i].counts.samples)
			continue;
		sampled++;
		left_out += !goes_with(p, i, chosen);
	}
	if (chosen == SIZE_MAX || (sampled > 1 && !p->opts->event && table))
		return 0;

	keep_event(p, chosen);
	if (left_out)
		cmd_warn("showing only %s of %zu events; --event chooses", p->merged.name, sampled);
	return 0;
}
