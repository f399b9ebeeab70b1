/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * One address space: disjoint ranges in a treap whose nodes are shared and
 * copied on write. A fork or a saved version is therefore one more reference
 * to the root, and a change costs O(log n) however often the tree is shared.
 * NULL is the empty tree.
 */
#ifndef MMAP3_SPACE_TREE_H
#define MMAP3_SPACE_TREE_H

#include <mmap3/reader.h>

struct tree {
	struct tree *left, *right;
	struct mmap3_map map;
	size_t refs;
	__u32 priority;
};

static inline struct tree *tree_get(struct tree *t)
{
	if (t)
		t->refs++;
	return t;
}

static inline const struct mmap3_map *tree_find(const struct tree *t, __u64 addr)
{
	while (t && (addr < t->map.start || addr >= t->map.end))
		t = addr < t->map.start ? t->left : t->right;
	return t ? &t->map : NULL;
}

/* The first range that starts above @addr, or NULL */
static inline const struct mmap3_map *tree_next(const struct tree *t, __u64 addr)
{
	const struct mmap3_map *next = NULL;

	for (; t; t = t->map.start > addr ? t->left : t->right)
		if (t->map.start > addr)
			next = &t->map;
	return next;
}

void mmap3_tree_put(struct tree *t);

/*
 * Cut @range out and, if it has a file, put it in the gap. @random is the nonzero
 * state of a generator. After -ENOMEM the tree holds the same ranges as before.
 */
int mmap3_tree_replace(struct tree **root, const struct mmap3_map *range, __u64 *random);

int mmap3_tree_for_each(const struct tree *t, int (*fn)(const struct mmap3_map *, void *),
			void *arg);

#endif /* MMAP3_SPACE_TREE_H */
