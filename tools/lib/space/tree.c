// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "tree.h"
#include "util.h"

void mmap3_tree_put(struct tree *t)
{
	while (t && !--t->refs) {
		struct tree *right = t->right;

		mmap3_tree_put(t->left);
		free(t);
		t = right;
	}
}

static struct tree *new_node(const struct mmap3_map *map, __u64 *random)
{
	struct tree *t = malloc(sizeof(*t));

	*random ^= *random << 13;
	*random ^= *random >> 7;
	*random ^= *random << 17;
	if (t)
		*t = (struct tree){ .map = *map, .refs = 1, .priority = *random >> 32 };
	return t;
}

/*
 * Take sole ownership of the nodes that a split at @addr visits, and find the
 * last range that starts below it. Splitting there and joining the pieces
 * again touch no other node, and so cannot fail.
 */
static int own_path(struct tree **link, __u64 addr, struct tree **below)
{
	*below = NULL;
	while (*link) {
		struct tree *t = *link;

		if (t->refs > 1) {
			struct tree *copy = malloc(sizeof(*copy));

			if (!copy)
				return -ENOMEM;
			*copy = *t;
			copy->refs = 1;
			tree_get(t->left);
			tree_get(t->right);
			t->refs--;
			t = copy;
			*link = copy;
		}
		if (t->map.start < addr)
			*below = t;
		link = t->map.start < addr ? &t->right : &t->left;
	}
	return 0;
}

static void split(struct tree *t, __u64 addr, struct tree **low, struct tree **high)
{
	while (t) {
		if (t->map.start < addr) {
			*low = t;
			low = &t->right;
			t = t->right;
		} else {
			*high = t;
			high = &t->left;
			t = t->left;
		}
	}
	*low = NULL;
	*high = NULL;
}

static struct tree *join(struct tree *low, struct tree *high)
{
	struct tree *root, **link = &root;

	while (low && high) {
		if (low->priority > high->priority) {
			*link = low;
			link = &low->right;
			low = low->right;
		} else {
			*link = high;
			link = &high->left;
			high = high->left;
		}
	}
	*link = low ?: high;
	return root;
}

int mmap3_tree_replace(struct tree **root, const struct mmap3_map *range, __u64 *random)
{
	struct tree *first, *last, *low, *gone, *high, *node = NULL, *tail = NULL;

	if (range->start >= range->end)
		return 0;
	if (own_path(root, range->start, &first) || own_path(root, range->end, &last))
		return -ENOMEM;

	if (last && last->map.end > range->end) {
		tail = new_node(&last->map, random);
		if (!tail)
			return -ENOMEM;
		tail->map.pgoff += range->end - tail->map.start;
		tail->map.start = range->end;
	}
	if (range->file) {
		node = new_node(range, random);
		if (!node) {
			free(tail);
			return -ENOMEM;
		}
	}
	if (first && first->map.end > range->start)
		first->map.end = range->start;

	split(*root, range->start, &low, &high);
	split(high, range->end, &gone, &high);
	mmap3_tree_put(gone);
	*root = join(join(low, node), join(tail, high));
	return 0;
}

int mmap3_tree_for_each(const struct tree *t, int (*fn)(const struct mmap3_map *, void *),
			void *arg)
{
	for (; t; t = t->right) {
		int ret = mmap3_tree_for_each(t->left, fn, arg);

		if (!ret)
			ret = fn(&t->map, arg);
		if (ret)
			return ret;
	}
	return 0;
}
