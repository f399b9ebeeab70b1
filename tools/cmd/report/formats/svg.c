// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * A flame graph in one file. The root is at the top and the stacks grow down,
 * so a page of any depth opens on it. Each box is a nested <svg> that is placed
 * in percent, so the picture is whole at any width and without its script.
 * Names from the recording appear only as character data.
 */
#include "report/profile/tree.h"
#include "svg-text.h"
#include "writers.h"

#define MARGIN		8
#define MAX_REASONS	5

/* Narrower boxes would only slow the browser down. */
#define MIN_PERCENT	0.01

/* So would the labels of boxes below this percentage, which have no room on any screen. */
#define NARROW_PERCENT	0.5

/*
 * The first rule fills a browser's window. An <img> takes its width from the attribute instead.
 *
 * A browser clips the first character of a line rather than put the ellipsis in its place. So
 * the clamp() gives a label no width unless its box holds a wide character and the ellipsis.
 */
static const char style[] =
	"@media screen{svg:root{width:100%}}\n"
	"p{margin:0}\n"
	".note,#controls{font:12px/17px sans-serif;color:#444;fill:#444;overflow-wrap:anywhere}\n"
	".title{font:bold 17px/24px sans-serif;color:#111;fill:#111}\n"
	".label,#boxes p,#detail{font:12px/17px monospace;color:#111;fill:#111}\n"
	".title,#boxes p,#detail{white-space:pre;overflow:hidden;text-overflow:ellipsis}\n"
	"#boxes p{margin-left:3px;width:clamp(0px,(100% - 30px)*9999,100% - 6px)}\n"
	"#controls{display:none;gap:12px;white-space:pre}\n"
	"#detail{flex:1}\n"
	"button{all:unset;outline:revert;color:#05a}\n"
	"button,#boxes svg{cursor:pointer}\n"
	"#boxes rect{stroke:#fff;stroke-width:1}\n"
	"#boxes .narrow rect{stroke-width:.2}\n"
	"#boxes switch{pointer-events:none}\n"
	"#boxes svg:hover rect{stroke:#000}\n"
	"#boxes .found rect{fill:#e57bf0}\n"
	"#boxes .outer rect{fill-opacity:.45}\n"
	"#boxes .hidden,#boxes .narrow switch{display:none}\n";

static const char script[] =
	"const $ = id => document.getElementById(id);\n"
	"const boxes = [...$('boxes').children].map(el => ({el,\n"
	"  x: parseFloat(el.getAttribute('x')), w: parseFloat(el.getAttribute('width')),\n"
	"  y: +el.getAttribute('y'), name: el.querySelector('p').textContent}));\n"
	"const boxAt = event => boxes.find(b => b.el === event.target.parentNode);\n"
	"function zoom(to) {\n"
	"  for (const b of boxes) {\n"
	"    const outer = b.y < to.y, [big, small] = outer ? [b, to] : [to, b];\n"
	"    const middle = small.x + small.w / 2, width = outer ? 100 : 100 * b.w / to.w;\n"
	"    b.el.classList.toggle('hidden', middle < big.x || middle > big.x + big.w);\n"
	"    b.el.classList.toggle('outer', outer);\n"
	"    b.el.classList.toggle('narrow', width < narrow);\n"
	"    b.el.setAttribute('x', (outer ? 0 : 100 * (b.x - to.x) / to.w) + '%');\n"
	"    b.el.setAttribute('width', width + '%');\n"
	"  }\n"
	"}\n"
	"function search(text) {\n"
	"  let end = 0, sum = 0;\n"
	"  for (const b of [...boxes].sort((a, b) => a.x - b.x)) {\n"
	"    const found = !!text && b !== boxes[0] && b.name.includes(text);\n"
	"    if (!b.el.classList.toggle('found', found)) continue;\n"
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
	"onkeydown = event => event.key === 'Escape' && (zoom(boxes[0]), search(''));\n"
	"$('controls').style.display = 'flex';\n";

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
	svg_put_text(out, safe);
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
	svg_put_text(out, node->label);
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

static void put_box(const struct profile *p, const struct node *node, FILE *out)
{
	double share = share_of(p, node);

	fprintf(out, "<svg x=\"%.5f%%\" y=\"%d\" width=\"%.5f%%\" height=\"%d\"%s><title>",
		percent(node->start, weight(p, p->total.counts)), node->depth * ROW_HEIGHT, share, ROW_HEIGHT,
		share < NARROW_PERCENT ? " class=\"narrow\"" : "");
	put_tooltip(p, node, share, out);
	fputs("</title><rect width=\"100%\" height=\"100%\" fill=\"", out);
	put_colour(p, node, out);
	fputs("\"/>", out);
	svg_put_label(out, node->label, share);
	fputs("</svg>\n", out);
}

static void put_boxes(const struct profile *p, const struct tree *tree, int y, FILE *out)
{
	fprintf(out, "<svg id=\"boxes\" x=\"1%%\" y=\"%d\" width=\"98%%\">\n", y);
	for (size_t i = 0; i < tree->nodes.nr; i++) {
		const struct node *node = &tree->nodes.items[tree->order[i]];

		if (share_of(p, node) >= MIN_PERCENT)
			put_box(p, node, out);
	}
	fputs("</svg>\n", out);
}

static int boxes_height(const struct profile *p, const struct tree *tree)
{
	int rows = 0;

	table_for_each(node, &tree->nodes) {
		if (share_of(p, node) >= MIN_PERCENT)
			rows = max(rows, node->depth + 1);
	}
	return rows * ROW_HEIGHT;
}

static void put_start(int height, FILE *out)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
	fprintf(out, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\">\n", PAGE_WIDTH, height);
	fputs("<meta xmlns=\"" XHTML "\" name=\"viewport\" content=\"width=device-width\"/>\n", out);
	fprintf(out, "<style>%s</style>\n", style);
	fputs("<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", out);
}

/* These stay hidden until the script runs, since they do nothing without it. */
static void put_controls(int y, FILE *out)
{
	fprintf(out, "<foreignObject x=\"1%%\" y=\"%d\" width=\"98%%\" height=\"%d\">", y, ROW_HEIGHT);
	fputs("<div xmlns=\"" XHTML "\" id=\"controls\"><p id=\"detail\">Click a box to zoom in.</p>", out);
	fputs("<button id=\"search\">Search</button><button id=\"reset\">Reset zoom</button>", out);
	fputs("</div></foreignObject>\n", out);
}

/* Fills @foot with why names are missing, and with the profile's notes. Returns their number. */
static size_t list_notes(const struct profile *p, struct paragraph *foot)
{
	size_t nr = 0;

	for (size_t i = 0; i < p->unresolved.nr && i < MAX_REASONS; i++) {
		char *line = unresolved_line(p, &p->unresolved.items[i]);

		foot[nr++].text = format_string("Unresolved: %s", line);
		free(line);
	}
	for (size_t i = 0; i < p->nr_notes; i++)
		foot[nr++].text = escaped(p->notes[i]);
	return nr;
}

static void free_texts(struct paragraph *list, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		free(list[i].text);
}

void write_svg(const struct profile *p, FILE *out)
{
	struct paragraph head[] = {
		{ .text = escaped(p->opts->title ?: recording_name(p)), .is_title = true },
		{ .text = profile_summary(p) },
	};
	struct paragraph *foot = must(calloc(MAX_REASONS + p->nr_notes, sizeof(*foot)));
	size_t nr_foot = list_notes(p, foot);
	int controls_y, boxes_y, foot_y;
	struct tree tree;

	tree_build(&tree, p);
	controls_y = MARGIN + svg_paragraphs_height(head, ARRAY_SIZE(head));
	boxes_y = controls_y + ROW_HEIGHT + MARGIN / 2;
	foot_y = boxes_y + boxes_height(p, &tree) + MARGIN;

	put_start(foot_y + svg_paragraphs_height(foot, nr_foot) + MARGIN, out);
	svg_put_paragraphs(out, head, ARRAY_SIZE(head), MARGIN);
	put_controls(controls_y, out);
	put_boxes(p, &tree, boxes_y, out);
	svg_put_paragraphs(out, foot, nr_foot, foot_y);
	fprintf(out, "<script><![CDATA[\nconst narrow = %g;\n%s]]></script>\n</svg>\n", NARROW_PERCENT, script);

	free_texts(head, ARRAY_SIZE(head));
	free_texts(foot, nr_foot);
	free(foot);
	tree_release(&tree);
}
