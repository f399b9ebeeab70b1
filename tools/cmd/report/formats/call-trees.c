// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Only a branching indents, so that a long chain of calls stays narrow:
 *
 *	malloc
 *	|- parse
 *	|  main
 *	`- print
 */
#include "call-trees.h"
#include "cli/columns.h"
#include "report/profile/calls.h"
#include "tables.h"

#define LEAST_PERCENT	0.5
#define INDENT		3
#define MAX_FILE_WIDTH	20

/* The lines of the tree leave this much of a terminal to the names, and then start with "..". */
#define MIN_NAME_WIDTH	24

/*
 * @lines is what precedes the present name. @ends has, for each depth above it, the length
 * of the part that its branches continue.
 */
struct drawing {
	const struct profile *p;
	enum call_side direction;
	struct columns files;
	char *lines;
	size_t alloc_lines, *ends, alloc_ends;
};

static bool is_function(const struct call *call)
{
	return !call->others && !call->end;
}

static char *file_cell(const struct profile *p, const struct call *call)
{
	if (!is_function(call))
		return escaped("");
	return escaped(object_name(&p->objects.items[p->functions.items[call->function].object]));
}

static char *name_cell(const struct profile *p, const struct call *call, int room)
{
	if (call->others)
		return format_string("(%u more)", call->others);
	if (call->end)
		return escaped(mmap3_stack_end_label(call->end));
	return symbol_cell(&p->functions.items[call->function], room);
}

static void draw_lines(struct drawing *d, const struct call *call)
{
	size_t len = call->depth ? d->ends[call->depth - 1] : 0;

	must_grow(&d->ends, &d->alloc_ends, call->depth + 1, sizeof(*d->ends));
	must_grow(&d->lines, &d->alloc_lines, len + INDENT + 1, 1);
	/* The corner before the parent's name becomes a line that leads on to its next sibling, if any. */
	if (len && d->lines[len - 2] == '-')
		memcpy(d->lines + len - INDENT, d->lines[len - INDENT] == '|' ? "|  " : "   ", INDENT);
	if (call->depth && !call->is_only) {
		memcpy(d->lines + len, call->is_last ? "`- " : "|- ", INDENT);
		len += INDENT;
	}
	d->lines[len] = '\0';
	d->ends[call->depth] = len;
}

static int put_numbers(const struct drawing *d, const struct call *call, FILE *out)
{
	const struct profile *p = d->p;
	__u64 whole = weight(p, p->events[call->event].counts);
	int used = fprintf(out, "%7.2f%%", percent(weight(p, call->total), whole));

	if (d->direction == CALLEES && call->others)
		used += fprintf(out, " %8s", "");
	else if (d->direction == CALLEES)
		used += fprintf(out, " %7.2f%%", percent(weight(p, call->self), whole));
	used += fprintf(out, " %9llu", call->total.samples);
	if (p->total.doubtful)
		used += fprintf(out, " %9llu", call->doubtful);
	return used;
}

/* How much of @d->lines there is no room for */
static int hidden_length(const struct drawing *d, int used)
{
	int room = max(d->p->opts->width - used - MIN_NAME_WIDTH, 2 * INDENT), len = strlen(d->lines);

	return d->p->opts->width && len > room ? len - room / INDENT * INDENT + INDENT : 0;
}

static void put_name(const struct drawing *d, const struct call *call, int used, FILE *out)
{
	struct columns column = { .nr = 1, .items[0].cut = CUT_START };
	int width = d->p->opts->width, hidden = hidden_length(d, used + COLUMN_GAP);
	char *name;

	used += fprintf(out, "%*s%s%s", COLUMN_GAP, "", hidden ? ".. " : "", d->lines + hidden);
	name = name_cell(d->p, call, width ? max(width - used, 1) : 0);
	columns_measure(&column, 0, name);
	columns_fit(&column, width, used - COLUMN_GAP);
	columns_put_bare(&column, 0, name, out);
	free(name);
	putc('\n', out);
}

static void put_line(struct drawing *d, const struct call *call, FILE *out)
{
	char *file = file_cell(d->p, call);
	int used = put_numbers(d, call, out);

	draw_lines(d, call);
	columns_put(&d->files, 0, file, out);
	put_name(d, call, used + COLUMN_GAP + d->files.items[0].width, out);
	free(file);
}

static void put_heading(const struct drawing *d, const struct call *root, FILE *out)
{
	begin_table(d->p, root->event, out);
	fprintf(out, "#  Total%s   Samples%s", d->direction == CALLEES ? "     Self" : "",
		d->p->total.doubtful ? "  Doubtful" : "");
	columns_put(&d->files, 0, "File", out);
	fputs(d->direction == CALLERS ? "  Symbol and callers\n" : "  Symbol and callees\n", out);
}

void write_calls(const struct profile *p, enum call_side direction, FILE *out)
{
	struct drawing d = { .p = p, .direction = direction, .files = { .nr = 2, .items[0].cut = CUT_END } };
	struct call *calls;
	size_t nr = profile_calls(p, direction, LEAST_PERCENT, &calls);

	columns_measure(&d.files, 0, "File");
	for (size_t i = 0; i < nr; i++) {
		char *file = file_cell(p, &calls[i]);

		columns_measure(&d.files, 0, file);
		free(file);
	}
	columns_fit(&d.files, p->opts->width ? min(p->opts->width / 6, MAX_FILE_WIDTH) + 2 * COLUMN_GAP : 0, 0);
	for (size_t i = 0; i < nr; i++) {
		if (!calls[i].depth)
			put_heading(&d, &calls[i], out);
		put_line(&d, &calls[i], out);
	}
	free(d.lines);
	free(d.ends);
	free(calls);
}
