/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Merging stacks from the outermost caller down, for folded stacks and flame graphs. */
#ifndef MMAP3_CMD_REPORT_PROFILE_TREE_H
#define MMAP3_CMD_REPORT_PROFILE_TREE_H

#include "profile.h"

enum node_kind {
	NODE_ROOT,
	NODE_DOUBTFUL,
	NODE_COMM,
	/* The stacks that pass through it end early. */
	NODE_END,
	NODE_FUNCTION,
};

/**
 * struct node - a box of a flame graph; the root is the first
 * @what: the function's index; for a thread's name, the string's address; or why stacks end
 * @caller: the frame in its parent that has the line of the call, or NULL if there are several lines
 * @start: the weight of everything to its left
 */
struct node {
	uintptr_t what;
	const struct frame *caller;
	__u32 parent, depth : 28, kind : 4;
	char *label;
	struct counts self, total;
	__u64 start;
};

/* @order lists the nodes level by level, and by label within a parent. */
struct tree {
	TABLE(struct node) nodes;
	__u32 *order;
};

void tree_build(struct tree *tree, const struct profile *p);
void tree_release(struct tree *tree);

#endif /* MMAP3_CMD_REPORT_PROFILE_TREE_H */
