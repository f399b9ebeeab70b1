// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "calls.h"
#include "select.h"

#define NO_PARENT	UINT32_MAX

/* Once @order is sorted, a node's branches are @nr_branches of its elements, from @first_branch on. */
struct call_node {
	struct call call;
	__u32 parent, first_branch, nr_branches;
};

/**
 * struct call_tree
 * @rooted: for each function, the latest stack that was added to its tree
 * @pending: the nodes that are yet to be listed, with the next one last
 */
struct call_tree {
	const struct profile *p;
	double least_percent;

	TABLE(struct call_node) nodes;
	const struct stack **rooted;
	__u32 *order;
	struct call_node *pending;
	size_t nr_pending, alloc_pending;
};

static bool same_node(const struct call_node *a, const struct call_node *b)
{
	return a->parent == b->parent && a->call.function == b->call.function && a->call.end == b->call.end &&
	       a->call.event == b->call.event;
}

static __u32 descend(struct call_tree *t, __u32 parent, __u32 function, __u8 end, const struct stack *stack)
{
	struct call_node key = { .call = { .event = stack->event, .function = function, .end = end }, .parent = parent };
	struct call *call;
	__u32 index;

	key.call.depth = parent == NO_PARENT ? 0 : t->nodes.items[parent].call.depth + 1;
	index = intern_index(&t->nodes, hash_add(hash_add(end, parent), function), same_node, &key);
	call = &t->nodes.items[index].call;
	add_counts(&call->total, stack->counts);
	call->doubtful += stack->doubtful ? stack->counts.samples : 0;
	return index;
}

static void add_path(struct call_tree *t, const struct stack *stack, enum call_side direction, struct position at)
{
	__u32 node = NO_PARENT;

	do {
		__u32 function = function_at(t->p, stack, at);

		if (node == NO_PARENT || t->nodes.items[node].call.function != function)
			node = descend(t, node, function, MMAP3_END_NONE, stack);
	} while (position_step(t->p, stack, direction, &at));
	if (direction == CALLERS && stack->end)
		node = descend(t, node, 0, stack->end, stack);
	add_counts(&t->nodes.items[node].call.self, stack->counts);
}

/* Each function that was asked for has a tree of its own, which gets the stack once. */
static void add_stack(struct call_tree *t, const struct stack *stack, enum call_side direction)
{
	struct position at = position_first(t->p, stack, direction);

	do {
		__u32 function = function_at(t->p, stack, at);

		if (t->p->focus[direction][function] && t->rooted[function] != stack) {
			t->rooted[function] = stack;
			add_path(t, stack, direction, at);
		}
	} while (position_step(t->p, stack, direction, &at));
}

static int heaviest_branch_first(const void *left, const void *right, void *arg)
{
	const struct call_tree *t = arg;
	const struct call_node *a = &t->nodes.items[*(const __u32 *)left], *b = &t->nodes.items[*(const __u32 *)right];

	if (a->parent != b->parent)
		return compare_numbers(a->parent, b->parent);
	if (a->call.event != b->call.event)
		return compare_numbers(a->call.event, b->call.event);
	if (weight(t->p, a->call.total) != weight(t->p, b->call.total))
		return compare_numbers(weight(t->p, b->call.total), weight(t->p, a->call.total));
	return compare_numbers(a, b);
}

static void push(struct call_tree *t, struct call_node node)
{
	must_grow(&t->pending, &t->alloc_pending, t->nr_pending + 1, sizeof(*t->pending));
	t->pending[t->nr_pending++] = node;
}

/* The roots sort last. They are pushed, and the others are given to their parents. */
static void link_nodes(struct call_tree *t)
{
	t->order = must(calloc(t->nodes.nr + 1, sizeof(*t->order)));
	for (size_t i = 0; i < t->nodes.nr; i++)
		t->order[i] = i;
	qsort_r(t->order, t->nodes.nr, sizeof(*t->order), heaviest_branch_first, t);
	for (size_t i = 0; i < t->nodes.nr; i++) {
		__u32 parent = t->nodes.items[t->order[i]].parent;

		if (parent != NO_PARENT && !t->nodes.items[parent].nr_branches++)
			t->nodes.items[parent].first_branch = i;
	}
	for (size_t i = t->nodes.nr; i && t->nodes.items[t->order[i - 1]].parent == NO_PARENT; i--)
		push(t, t->nodes.items[t->order[i - 1]]);
}

static bool is_large_enough(const struct call_tree *t, const struct call *call, const struct call *root)
{
	const struct profile *p = t->p;

	if (p->opts->has_percent_limit)
		return percent(weight(p, call->total), weight(p, p->events[call->event].counts)) >= p->opts->percent_limit;
	return percent(weight(p, call->total), weight(p, root->total)) >= t->least_percent;
}

static void push_branches(struct call_tree *t, const struct call_node *node, const struct call *root)
{
	struct call_node others = { .call = { .event = root->event, .depth = node->call.depth + 1 } };
	const __u32 *branches = t->order + node->first_branch;
	size_t shown = 0, before = t->nr_pending;

	while (shown < node->nr_branches && shown < t->p->opts->max_rows &&
	       is_large_enough(t, &t->nodes.items[branches[shown]].call, root))
		shown++;
	for (size_t i = shown; i < node->nr_branches; i++) {
		others.call.others++;
		others.call.doubtful += t->nodes.items[branches[i]].call.doubtful;
		add_counts(&others.call.total, t->nodes.items[branches[i]].call.total);
	}
	if (others.call.others && is_large_enough(t, &others.call, root))
		push(t, others);
	while (shown--)
		push(t, t->nodes.items[branches[shown]]);
	if (t->nr_pending == before)
		return;
	t->pending[before].call.is_last = true;
	t->pending[before].call.is_only = t->nr_pending == before + 1;
}

size_t profile_calls(const struct profile *p, enum call_side direction, double least_percent, struct call **calls)
{
	struct call_tree t = { .p = p, .least_percent = least_percent };
	size_t nr = 0, alloc = 0;
	struct call root = {};

	t.rooted = must(calloc(p->functions.nr + 1, sizeof(*t.rooted)));
	table_for_each(stack, &p->stacks) {
		show_counting(p, stack);
		add_stack(&t, stack, direction);
	}
	progress_clear();
	link_nodes(&t);

	*calls = NULL;
	while (t.nr_pending) {
		struct call_node node = t.pending[--t.nr_pending];

		if (!node.call.depth)
			root = node.call;
		must_grow(calls, &alloc, nr + 1, sizeof(**calls));
		(*calls)[nr++] = node.call;
		push_branches(&t, &node, &root);
	}
	table_free(&t.nodes);
	free(t.rooted);
	free(t.order);
	free(t.pending);
	return nr;
}
