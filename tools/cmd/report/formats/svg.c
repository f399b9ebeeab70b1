// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * A flame graph in one file. Each box is a nested <svg>, which clips its label
 * and is placed in percent, so the picture is whole at any width and without
 * its script. Names from the recording appear only as character data.
 */
#include "report/profile/tree.h"
#include "writers.h"

#define ROW_HEIGHT	17
#define TOP		62
#define BOTTOM		30
#define MAX_REASONS	5

/* Narrower boxes would only slow the browser down. */
#define MIN_PERCENT	0.01

static const char style[] =
	"text{font:12px monospace;fill:#111}\n"
	"#title{font:bold 17px sans-serif}\n"
	".note,.button{font-family:sans-serif;fill:#444}\n"
	".button,#boxes svg{cursor:pointer}\n"
	".button{fill:#05a;text-anchor:end}\n"
	"#boxes rect{width:100%;height:100%;stroke:#fff;stroke-width:1}\n"
	"#boxes text{pointer-events:none}\n"
	"#boxes svg:hover rect{stroke:#000}\n"
	"#boxes .found rect{fill:#e57bf0}\n"
	"#boxes .outer{opacity:.55}\n"
	"#boxes .hidden,#boxes .narrow text{display:none}\n";

static const char script[] =
	"const $ = id => document.getElementById(id);\n"
	"const boxes = [...$('boxes').children].map(el => ({el,\n"
	"  x: parseFloat(el.getAttribute('x')), w: parseFloat(el.getAttribute('width')),\n"
	"  y: +el.getAttribute('y'), name: el.querySelector('text').textContent}));\n"
	"const boxAt = event => boxes.find(b => b.el === event.target.parentNode);\n"
	"function zoom(to) {\n"
	"  for (const b of boxes) {\n"
	"    const outer = b.y > to.y, [big, small] = outer ? [b, to] : [to, b];\n"
	"    const middle = small.x + small.w / 2, width = outer ? 100 : 100 * b.w / to.w;\n"
	"    b.el.classList.toggle('hidden', middle < big.x || middle > big.x + big.w);\n"
	"    b.el.classList.toggle('outer', outer);\n"
	"    b.el.classList.toggle('narrow', width < 1.5);\n"
	"    b.el.setAttribute('x', (outer ? 0 : 100 * (b.x - to.x) / to.w) + '%');\n"
	"    b.el.setAttribute('width', width + '%');\n"
	"  }\n"
	"}\n"
	"function search(text) {\n"
	"  let end = 0, sum = 0;\n"
	"  for (const b of [...boxes].sort((a, b) => a.x - b.x)) {\n"
	"    if (!b.el.classList.toggle('found', !!text && b.name.includes(text))) continue;\n"
	"    sum += Math.max(0, b.x + b.w - Math.max(end, b.x));\n"
	"    end = Math.max(end, b.x + b.w);\n"
	"  }\n"
	"  $('search').textContent = text ? `Search: ${sum.toFixed(2)}% match` : 'Search';\n"
	"}\n"
	"$('boxes').onclick = event => boxAt(event) && zoom(boxAt(event));\n"
	"$('boxes').onmouseover = event => $('detail').textContent =\n"
	"  boxAt(event)?.el.querySelector('title').textContent ?? '';\n"
	"$('search').onclick = () => search(prompt('Highlight names that contain:'));\n"
	"$('reset').onclick = () => zoom(boxes[0]);\n"
	"onkeydown = event => event.key === 'Escape' && (zoom(boxes[0]), search(''));\n";

/* @text is from escaped(). That leaves markup, and the two noncharacters that XML forbids. */
static void put_xml(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&\"'", *text)) {
			fprintf(out, "&#%d;", *text);
		} else if (!strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3)) {
			fprintf(out, "\\xef\\xbf\\x%x", (unsigned char)text[2]);
			text += 2;
		} else {
			putc(*text, out);
		}
	}
}

/* Frees @text. */
static void put_line(FILE *out, const char *attributes, int y, char *text)
{
	fprintf(out, "<text %s x=\"1%%\" y=\"%d\">", attributes, y);
	put_xml(out, text);
	fputs("</text>\n", out);
	free(text);
}

/* A number below 256 that depends only on the name, so that it is the same in every graph */
static unsigned int shade_of(const char *name)
{
	__u64 hash = 0;

	while (*name)
		hash = hash_add(hash, *name++);
	return hash >> 56;
}

/* The kind of code gives the hue, and the name gives the shade. */
static void put_colour(const struct profile *p, const struct node *node, FILE *out)
{
	unsigned int shade = shade_of(node->label);
	const struct function *function;

	if (node->kind != NODE_FUNCTION) {
		fputs(node->kind == NODE_DOUBTFUL || node->kind == NODE_END ? "#f66" : "#cfe3cf", out);
		return;
	}
	function = &p->functions.items[node->what];
	if (!function->name)
		fprintf(out, "hsl(0,0%%,%u%%)", 74 + shade % 12);
	else if (function->inlined)
		fprintf(out, "hsl(%u,55%%,%u%%)", 160 + shade % 20, 68 + shade / 26);
	else if (object_is_kernel(&p->objects.items[function->object]))
		fprintf(out, "hsl(%u,70%%,%u%%)", 195 + shade % 25, 70 + shade / 26);
	else
		fprintf(out, "hsl(%u,90%%,%u%%)", 15 + shade % 35, 62 + shade / 20);
}

static void put_escaped(FILE *out, const char *before, const char *text)
{
	char *safe = escaped(text);

	fputs(before, out);
	put_xml(out, safe);
	free(safe);
}

static void put_function(const struct profile *p, const struct node *node, FILE *out)
{
	const struct function *function = &p->functions.items[node->what];

	put_escaped(out, " in ", object_path(&p->objects.items[function->object]));
	if (function->inlined)
		fputs(", inlined", out);
	if (function->inlined && node->caller && node->caller->source) {
		put_escaped(out, " at ", node->caller->source);
		fprintf(out, ":%u", node->caller->line);
	}
	if (!function->name)
		put_escaped(out, ": ", mmap3_symbol_reason(function->status));
}

static void put_tooltip(const struct profile *p, const struct node *node, double share, FILE *out)
{
	put_xml(out, node->label);
	fprintf(out, " (%llu samples, %.2f%%)", node->total.samples, share);
	if (node->kind == NODE_FUNCTION)
		put_function(p, node, out);
	else if (node->kind == NODE_END)
		put_escaped(out, ": ", mmap3_stack_end_reason(node->what));
}

static double share_of(const struct profile *p, const struct node *node)
{
	return node->depth ? percent(weight(p, node->total), weight(p, p->total.counts)) : 100;
}

static void put_box(const struct profile *p, const struct node *node, int rows, FILE *out)
{
	double share = share_of(p, node);

	fprintf(out, "<svg x=\"%.5f%%\" y=\"%d\" width=\"%.5f%%\" height=\"%d\"%s><title>",
		percent(node->start, weight(p, p->total.counts)),
		(rows - 1 - node->depth) * ROW_HEIGHT, share, ROW_HEIGHT,
		share < 1.5 ? " class=\"narrow\"" : "");
	put_tooltip(p, node, share, out);
	fputs("</title><rect width=\"100%\" height=\"100%\" fill=\"", out);
	put_colour(p, node, out);
	fputs("\"/><text x=\"3\" y=\"13\">", out);
	put_xml(out, node->label);
	fputs("</text></svg>\n", out);
}

static void put_head(const struct profile *p, int height, FILE *out)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
	fprintf(out, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%d\">\n",
		height);
	fprintf(out, "<style>%s</style>\n", style);
	fputs("<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", out);
	put_line(out, "id=\"title\"", 26, escaped(p->opts->title ?: p->opts->input));
	put_line(out, "class=\"note\"", 46, profile_summary(p));
	fputs("<text id=\"reset\" class=\"button\" x=\"99%\" y=\"26\">Reset zoom</text>\n", out);
	fputs("<text id=\"search\" class=\"button\" x=\"99%\" y=\"46\">Search</text>\n", out);
}

void write_svg(const struct profile *p, FILE *out)
{
	int reasons = min(p->unresolved.nr, (size_t)MAX_REASONS), rows = 0, base;
	struct tree tree;

	tree_build(&tree, p);
	table_for_each(node, &tree.nodes) {
		if (share_of(p, node) >= MIN_PERCENT)
			rows = max(rows, node->depth + 1);
	}
	base = TOP + rows * ROW_HEIGHT;

	put_head(p, base + BOTTOM + (reasons + p->nr_notes) * ROW_HEIGHT + 8, out);
	fprintf(out, "<svg id=\"boxes\" x=\"1%%\" y=\"%d\" width=\"98%%\">\n", TOP);
	for (size_t i = 0; i < tree.nodes.nr; i++) {
		const struct node *node = &tree.nodes.items[tree.order[i]];

		if (share_of(p, node) >= MIN_PERCENT)
			put_box(p, node, rows, out);
	}
	fputs("</svg>\n", out);

	put_line(out, "id=\"detail\"", base + 20, escaped("Click a box to zoom in."));
	for (int i = 0; i < reasons; i++) {
		char *line = unresolved_line(p, &p->unresolved.items[i]);

		put_line(out, "class=\"note\"", base + BOTTOM + 12 + i * ROW_HEIGHT,
			 format_string("Unresolved: %s", line));
		free(line);
	}
	for (size_t i = 0; i < p->nr_notes; i++)
		put_line(out, "class=\"note\"", base + BOTTOM + 12 + (reasons + i) * ROW_HEIGHT, escaped(p->notes[i]));
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
	tree_release(&tree);
}
