// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "labels.h"
#include "tree.h"

static bool same_node(const struct node *a, const struct node *b)
{
	return a->parent == b->parent && a->what == b->what && a->kind == b->kind;
}

static __u32 descend(struct tree *tree, __u32 parent, enum node_kind kind, uintptr_t what,
		     const struct stack *stack)
{
	struct node node = { .what = what, .parent = parent, .kind = kind };
	__u32 index;

	if (kind != NODE_ROOT)
		node.depth = tree->nodes.items[parent].depth + 1;
	index = intern_index(&tree->nodes, hash_add(hash_add(kind, parent), what), same_node, &node);
	add_counts(&tree->nodes.items[index].total, stack->counts);
	return index;
}

static bool same_line(const struct frame *a, const struct frame *b)
{
	return a && b && a->line == b->line && a->source == b->source;
}

/* @caller is NULL for a stack's outermost frame. */
static __u32 descend_to_function(struct tree *tree, const struct profile *p, __u32 parent, const struct frame *caller,
				 const struct frame *frame, const struct stack *stack)
{
	__u32 index = descend(tree, parent, NODE_FUNCTION, frame->function, stack);
	struct node *node = &tree->nodes.items[index];

	if (!node->label) {
		node->label = p->functions.items[frame->function].label;
		node->caller = caller;
	} else if (node->caller != caller && !same_line(node->caller, caller)) {
		node->caller = NULL;
	}
	return index;
}

static void add_stack(struct tree *tree, const struct profile *p, const struct stack *stack)
{
	const struct frame *caller = NULL;
	__u32 node = descend(tree, 0, NODE_ROOT, 0, stack);

	node = descend(tree, node, NODE_COMM, (uintptr_t)stack->comm, stack);
	if (!tree->nodes.items[node].label)
		tree->nodes.items[node].label = stack_comm(stack);
	if (stack->doubtful) {
		node = descend(tree, node, NODE_DOUBTFUL, 0, stack);
		tree->nodes.items[node].label = "[doubtful]";
	}
	if (stack->end) {
		node = descend(tree, node, NODE_END, stack->end, stack);
		tree->nodes.items[node].label = (char *)mmap3_stack_end_label(stack->end);
	}
	for (unsigned int level = stack->depth; level--;) {
		const struct frame *frame = stack_frame(p, stack, level);

		for (unsigned int part = frame->nr_inlined + 1; part--; caller = frame_part(p, frame, part))
			node = descend_to_function(tree, p, node, caller, frame_part(p, frame, part), stack);
	}
	add_counts(&tree->nodes.items[node].self, stack->counts);
}

static int compare_nodes(const void *left, const void *right, void *nodes)
{
	const struct node *a = (struct node *)nodes + *(const __u32 *)left;
	const struct node *b = (struct node *)nodes + *(const __u32 *)right;
	int order;

	if (a->depth != b->depth)
		return a->depth - b->depth;
	if (a->parent != b->parent)
		return a->parent < b->parent ? -1 : 1;
	order = strcmp(a->label, b->label);
	return order ? order : compare_numbers(a, b);
}

static void lay_out(struct tree *tree, const struct profile *p)
{
	struct node *nodes = tree->nodes.items;

	tree->order = must(calloc(tree->nodes.nr, sizeof(*tree->order)));
	for (size_t i = 0; i < tree->nodes.nr; i++)
		tree->order[i] = i;
	qsort_r(tree->order, tree->nodes.nr, sizeof(*tree->order), compare_nodes, nodes);

	for (size_t i = 1; i < tree->nodes.nr; i++) {
		const struct node *left = &nodes[tree->order[i - 1]];
		struct node *node = &nodes[tree->order[i]];

		if (i > 1 && left->parent == node->parent)
			node->start = left->start + weight(p, left->total);
		else
			node->start = nodes[node->parent].start;
	}
}

void tree_build(struct tree *tree, const struct profile *p)
{
	memset(tree, 0, sizeof(*tree));
	descend(tree, 0, NODE_ROOT, 0, &(struct stack){});
	tree->nodes.items[0].label = "all";
	table_for_each(stack, &p->stacks) {
		show_counting(p, stack);
		add_stack(tree, p, stack);
	}
	progress_clear();
	table_drop_index(&tree->nodes);
	lay_out(tree, p);
}

void tree_release(struct tree *tree)
{
	table_for_each(node, &tree->nodes) {
		if (node->kind == NODE_COMM)
			free(node->label);
	}
	table_free(&tree->nodes);
	free(tree->order);
}
