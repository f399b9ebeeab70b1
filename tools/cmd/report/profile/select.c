// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "match.h"
#include "select.h"
#include "timeline.h"

bool position_step(const struct profile *p, const struct stack *stack, enum call_side direction, struct position *at)
{
	if (direction == CALLERS) {
		if (at->part < stack_frame(p, stack, at->level)->nr_inlined)
			at->part++;
		else if (at->level + 1 < stack->depth)
			*at = (struct position){ at->level + 1, 0 };
		else
			return false;
	} else if (at->part) {
		at->part--;
	} else if (at->level) {
		*at = (struct position){ at->level - 1, stack_frame(p, stack, at->level - 1)->nr_inlined };
	} else {
		return false;
	}
	return true;
}

struct position position_first(const struct profile *p, const struct stack *stack, enum call_side direction)
{
	if (direction == CALLERS)
		return (struct position){};
	return (struct position){ stack->depth - 1, stack_frame(p, stack, stack->depth - 1)->nr_inlined };
}

bool position_of_focus(const struct profile *p, const struct stack *stack, enum call_side direction,
		       struct position *at)
{
	*at = position_first(p, stack, direction);
	while (!p->focus[direction][function_at(p, stack, *at)])
		if (!position_step(p, stack, direction, at))
			return false;
	return true;
}

static bool *no_functions(const struct profile *p)
{
	return must(calloc(p->functions.nr + 1, sizeof(bool)));
}

/* Keep the samples whose own address is in what @names name. Any function that was inlined there counts. */
static void select_by(struct profile *p, const char *option, const struct name_list *names,
		      bool (*match)(const struct profile *p, const char *option, const char *name, bool *matched))
{
	bool *matched = no_functions(p), any = false, named = true;

	for (size_t i = 0; i < names->nr; i++)
		named &= match(p, option, names->names[i], matched);
	table_for_each(stack, &p->stacks) {
		const struct frame *leaf = stack_frame(p, stack, 0);
		bool wanted = false;

		for (unsigned int part = 0; part <= leaf->nr_inlined; part++)
			wanted |= matched[frame_part(p, leaf, part)->function];
		if (!wanted)
			filter_out(p, stack);
		any |= wanted;
	}
	if (named && !any && p->stacks.nr)
		cmd_warn("%s: that is only ever a caller, and no sample is in its own code; --callees shows %s", option,
			 "the samples below a function");
	profile_drop_empty_stacks(p);
	free(matched);
}

static void keep_stacks_with_focus(struct profile *p, enum call_side direction)
{
	struct position at;

	table_for_each(stack, &p->stacks)
		if (!position_of_focus(p, stack, direction, &at))
			filter_out(p, stack);
	profile_drop_empty_stacks(p);
}

static bool any_stack_has_focus(const struct profile *p, enum call_side direction)
{
	struct position at;

	table_for_each(stack, &p->stacks)
		if (position_of_focus(p, stack, direction, &at))
			return true;
	return false;
}

static int find_focus(struct profile *p, enum call_side direction)
{
	const char *option = direction == CALLERS ? "--callers" : "--callees", *name = p->opts->focus[direction];

	p->focus[direction] = no_functions(p);
	if (!match_symbol(p, option, name, p->focus[direction]))
		return EXIT_FAILURE;
	if (!any_stack_has_focus(p, direction))
		return cmd_error("%s: '%s' is only in samples that other options leave out", option, name);
	return 0;
}

int profile_select(struct profile *p, bool table)
{
	if (p->opts->only_files.nr)
		select_by(p, "--dsos", &p->opts->only_files, match_file);
	if (p->opts->only_symbols.nr)
		select_by(p, "--symbols", &p->opts->only_symbols, match_symbol);

	for (enum call_side direction = CALLERS; direction < NR_DIRECTIONS; direction++) {
		if (!p->opts->focus[direction])
			continue;
		if (find_focus(p, direction))
			return EXIT_FAILURE;
		if (!table)
			keep_stacks_with_focus(p, direction);
	}
	return 0;
}

/*
 * A copy of the frame with that index, with only the functions from @part on in @direction. Each
 * frame is cut in one way only, so @copies has the index plus 1 of the copy that was made before.
 */
static __u32 cut_frame(struct profile *p, __u32 *copies, __u32 index, unsigned int part, enum call_side direction)
{
	struct frame frame = p->frames.items[index];

	if (part == (direction == CALLERS ? 0 : frame.nr_inlined))
		return index;
	if (copies[index])
		return copies[index] - 1;
	if (direction == CALLERS) {
		frame.inlined += part;
		frame.nr_inlined -= part;
	} else {
		const struct frame *outermost = &p->inlined[frame.inlined + part];

		frame.function = outermost->function;
		frame.source = outermost->source;
		frame.line = outermost->line;
		frame.nr_inlined = part;
	}
	must_grow(&p->frames.items, &p->frames.capacity, p->frames.nr + 1, sizeof(frame));
	p->frames.items[p->frames.nr++] = frame;
	copies[index] = p->frames.nr;
	return p->frames.nr - 1;
}

void profile_cut_stacks(struct profile *p)
{
	enum call_side direction = p->focus[CALLERS] ? CALLERS : CALLEES;
	struct position at;
	__u32 *copies;

	if (!p->focus[direction])
		return;
	copies = must(calloc(p->frames.nr + 1, sizeof(*copies)));
	table_for_each(stack, &p->stacks) {
		__u32 *link;

		if (!position_of_focus(p, stack, direction, &at))
			continue;
		link = &p->chains[stack->first + at.level];
		*link = cut_frame(p, copies, *link, at.part, direction);
		if (direction == CALLERS) {
			stack->first += at.level;
			stack->depth -= at.level;
		} else {
			stack->depth = at.level + 1;
			stack->end = MMAP3_END_NONE;
		}
	}
	free(copies);
}
