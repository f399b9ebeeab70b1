// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Folded stacks: "comm;outer;inner count", as flame graph tools read them. */
#include "report/profile/tree.h"
#include "writers.h"

static void put_frame(const struct profile *p, const struct node *node, FILE *out)
{
	const char *text = node->label;

	for (size_t len; text[len = strcspn(text, ";")]; text += len + 1)
		fprintf(out, "%.*s\\x3b", (int)len, text);
	fputs(text, out);

	/* Flame graph tools recognize inlined functions and the kernel's by these suffixes. */
	if (node->kind != NODE_FUNCTION)
		return;
	if (p->functions.items[node->what].inlined)
		fputs("_[i]", out);
	else if (object_is_kernel(&p->objects.items[p->functions.items[node->what].object]))
		fputs("_[k]", out);
}

static void put_stack(const struct profile *p, const struct tree *tree, const struct node *leaf,
		      __u32 *path, FILE *out)
{
	const struct node *nodes = tree->nodes.items;

	for (const struct node *node = leaf; node->depth; node = &nodes[node->parent])
		path[node->depth] = node - nodes;
	for (unsigned int depth = 1; depth <= leaf->depth; depth++) {
		put_frame(p, &nodes[path[depth]], out);
		putc(depth < leaf->depth ? ';' : ' ', out);
	}
	fprintf(out, "%llu\n", weight(p, leaf->self));
}

void write_folded(const struct profile *p, FILE *out)
{
	struct tree tree;
	__u32 *path;

	tree_build(&tree, p);
	path = must(calloc(tree.nodes.items[tree.order[tree.nodes.nr - 1]].depth + 1, sizeof(*path)));
	for (size_t i = 0; i < tree.nodes.nr; i++) {
		const struct node *node = &tree.nodes.items[tree.order[i]];

		if (node->self.samples)
			put_stack(p, &tree, node, path, out);
	}
	tree_release(&tree);
	free(path);
}
