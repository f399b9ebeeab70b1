// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "rows.h"

/* @recent has, for each frame and then each inlined one, the index plus 1 of the row that it was last counted in. */
struct table {
	const struct profile *p;
	const struct sort_order *order;
	__u32 *recent;

	TABLE(struct row) rows;
};

static bool same_thread(const struct row *a, const struct row *b)
{
	return a->event == b->event && a->comm == b->comm && a->pid == b->pid && a->tid == b->tid && a->life == b->life;
}

static bool same_row(const struct row *a, const struct row *b)
{
	return same_thread(a, b) && a->object == b->object && a->function == b->function &&
	       a->line == b->line &&
	       (a->source == b->source ||
		(a->source && b->source && !strcmp(a->source, b->source)));
}

static __u32 intern_row(struct table *t, struct row key, const struct frame *frame)
{
	bool by_line = sorts_by(t->order, SORT_SRCLINE);
	__u64 hash;

	/* Where the line is not known, the function stands in for it. */
	if (sorts_by(t->order, SORT_SYMBOL) || (by_line && !frame->source))
		key.function = frame->function;
	if (sorts_by(t->order, SORT_FILE))
		key.object = t->p->functions.items[frame->function].object;
	if (by_line) {
		key.source = frame->source;
		key.line = frame->line;
	}
	hash = hash_add(hash_add(key.event, (uintptr_t)key.comm), (__u64)key.pid << 32 | key.tid);
	hash = hash_add(hash_add(hash, (__u64)key.object << 32 | key.function), (__u64)key.life << 32 | key.line);
	return intern_index(&t->rows, hash, same_row, &key);
}

static inline void add_frame(struct table *t, const struct row *key, const struct stack *stack,
			     const struct frame *frame, __u32 *recent, bool is_leaf)
{
	struct row *row;

	if (!*recent || !same_thread(&t->rows.items[*recent - 1], key))
		*recent = intern_row(t, *key, frame) + 1;
	row = &t->rows.items[*recent - 1];

	if (is_leaf) {
		add_counts(&row->self, stack->counts);
		row->doubtful += stack->doubtful ? stack->counts.samples : 0;
	}
	if (row->last_stack != stack)
		add_counts(&row->total, stack->counts);
	row->last_stack = stack;
}

static void add_stack(struct table *t, const struct stack *stack)
{
	const struct row key = {
		.event = stack->event,
		.comm = sorts_by(t->order, SORT_COMM) ? stack->comm : NULL,
		.pid = sorts_by(t->order, SORT_PID) ? stack->pid : 0,
		.tid = sorts_by(t->order, SORT_TID) ? stack->tid : 0,
		.life = sorts_by(t->order, SORT_MAPPING) ? stack->life : 0,
	};
	const struct profile *p = t->p;

	for (unsigned int level = 0; level < stack->depth; level++) {
		const struct frame *frame = stack_frame(p, stack, level);

		for (unsigned int i = 0; i < frame->nr_inlined; i++)
			add_frame(t, &key, stack, frame_part(p, frame, i),
				  &t->recent[p->frames.nr + frame->inlined + i], !level && !i);
		add_frame(t, &key, stack, frame, &t->recent[frame - p->frames.items], !level && !frame->nr_inlined);
	}
}

static int compare_weights(const struct profile *p, const struct row *a, const struct row *b)
{
	int self = compare_numbers(weight(p, a->self), weight(p, b->self));
	int total = compare_numbers(weight(p, a->total), weight(p, b->total));

	if (p->opts->by_total)
		return total ? total : self;
	return self ? self : total;
}

static int heaviest_first(const void *left, const void *right, void *profile)
{
	const struct row *a = left, *b = right;
	int lighter = compare_weights(profile, b, a);

	if (a->event != b->event)
		return compare_numbers(a->event, b->event);
	if (lighter)
		return lighter;

	/* The rest only makes the order of equal weights the same in every run. */
	if (a->last_stack != b->last_stack)
		return compare_numbers(a->last_stack, b->last_stack);
	if (a->function != b->function)
		return compare_numbers(a->function, b->function);
	if (a->object != b->object)
		return compare_numbers(a->object, b->object);
	return compare_numbers(a->line, b->line);
}

static size_t apply_limits(const struct profile *p, struct row *rows, size_t nr)
{
	size_t kept = 0, of_event = 0;

	for (size_t i = 0; i < nr; i++) {
		struct row row = rows[i];

		if (kept && rows[kept - 1].event != row.event)
			of_event = 0;
		if (of_event >= p->opts->max_rows ||
		    percent(weight(p, p->opts->by_total ? row.total : row.self),
			    weight(p, p->events[row.event].counts)) < p->opts->percent_limit)
			continue;
		rows[kept++] = row;
		of_event++;
	}
	return kept;
}

size_t profile_rows(const struct profile *p, const struct sort_order *order, struct row **rows)
{
	struct table t = { .p = p, .order = order };

	t.recent = must(calloc(p->frames.nr + p->nr_inlined + 1, sizeof(*t.recent)));
	table_for_each(stack, &p->stacks) {
		show_counting(p, stack);
		add_stack(&t, stack);
	}
	progress_clear();
	free(t.recent);
	table_drop_index(&t.rows);

	*rows = t.rows.items;
	if (t.rows.nr)
		qsort_r(*rows, t.rows.nr, sizeof(**rows), heaviest_first, (void *)p);
	return apply_limits(p, *rows, t.rows.nr);
}
