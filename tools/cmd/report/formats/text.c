// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The text format. */
#include "report/profile/rows.h"
#include "writers.h"

/* A longer cell shifts the rest of its own row, and does not widen the column. */
#define MAX_COLUMN_WIDTH	48
#define MAX_REASONS		20

/* A table that lists files, and no symbols, has this column before that of the file. */
#define COLUMN_BUILD_ID		NR_SORT_KEYS
#define MAX_COLUMNS		(NR_SORT_KEYS + 1)

struct layout {
	const struct profile *p;
	int columns[MAX_COLUMNS], widths[MAX_COLUMNS], nr;
	bool totals, doubtful, whole_paths;
};

static const char * const headings[MAX_COLUMNS] = {
	[SORT_COMM] = "Command",
	[SORT_PID] = "Pid",
	[SORT_TID] = "Tid",
	[SORT_FILE] = "File",
	[SORT_SYMBOL] = "Symbol",
	[SORT_SRCLINE] = "Source",
	[COLUMN_BUILD_ID] = "Build ID",
};

static char *identity_cell(const struct object *object)
{
	const struct mmap3_file *file = object->file;

	if (!*object->build_id && file && file->ino)
		return format_string("(inode %llu on %u:%u)", file->ino, file->maj, file->min);
	return escaped(*object->build_id ? object->build_id : "-");
}

static char *symbol_cell(const struct function *function)
{
	return format_string("%s%s", function->label, function->inlined ? " (inlined)" : "");
}

static char *source_cell(const struct profile *p, const struct row *row)
{
	char *source, *cell;

	if (!row->source)
		return symbol_cell(&p->functions.items[row->function]);
	source = escaped(row->source);
	cell = format_string("%s:%u", source, row->line);
	free(source);
	return cell;
}

/* A zeroed @row stands for the headings. */
static char *cell(const struct layout *layout, const struct row *row, int column)
{
	const struct profile *p = layout->p;
	const struct object *object = &p->objects.items[row->object];

	if (!row->last_stack)
		return escaped(headings[column]);
	switch (column) {
	case SORT_COMM:
		return stack_comm(row->last_stack);
	case SORT_PID:
		return format_string("%d", row->pid);
	case SORT_TID:
		return format_string("%d", row->tid);
	case SORT_FILE:
		return escaped(layout->whole_paths ? object_path(object) : object_name(object));
	case SORT_SYMBOL:
		return symbol_cell(&p->functions.items[row->function]);
	case SORT_SRCLINE:
		return source_cell(p, row);
	default:
		return identity_cell(object);
	}
}

static int characters(const char *text)
{
	int nr = 0;

	for (; *text; text++)
		nr += (*text & 0xc0) != 0x80;
	return nr;
}

static void widen(struct layout *layout, const struct row *row)
{
	for (int i = 0; i < layout->nr - 1; i++) {
		char *text = cell(layout, row, layout->columns[i]);

		layout->widths[i] = max(layout->widths[i], min(characters(text), MAX_COLUMN_WIDTH));
		free(text);
	}
}

static void write_cells(const struct layout *layout, const struct row *row, FILE *out)
{
	for (int i = 0; i < layout->nr; i++) {
		char *text = cell(layout, row, layout->columns[i]);

		fprintf(out, "  %s%*s", text, max(layout->widths[i] - characters(text), 0), "");
		free(text);
	}
	putc('\n', out);
}

static void write_heading(const struct layout *layout, FILE *out)
{
	fprintf(out, "#   Self%s   Samples%s", layout->totals ? "    Total" : "",
		layout->doubtful ? "  Doubtful" : "");
	write_cells(layout, &(struct row){}, out);
}

static void write_row(const struct layout *layout, const struct row *row, FILE *out)
{
	const struct profile *p = layout->p;
	__u64 whole = weight(p, p->events[row->event].counts);

	fprintf(out, "%7.2f%%", percent(weight(p, row->self), whole));
	if (layout->totals)
		fprintf(out, " %7.2f%%", percent(weight(p, row->total), whole));
	fprintf(out, " %9llu", row->self.samples);
	if (layout->doubtful)
		fprintf(out, " %9llu", row->doubtful);
	write_cells(layout, row, out);
}

static void plan_columns(struct layout *layout, const struct sort_order *order)
{
	layout->whole_paths = !sorts_by(order, SORT_SYMBOL) && !sorts_by(order, SORT_SRCLINE);
	for (unsigned int i = 0; i < order->nr; i++) {
		if (order->keys[i] == SORT_FILE && layout->whole_paths)
			layout->columns[layout->nr++] = COLUMN_BUILD_ID;
		layout->columns[layout->nr++] = order->keys[i];
	}
	widen(layout, &(struct row){});
}

static void write_event(const struct event_totals *event, FILE *out)
{
	fputs("\n# ", out);
	put_text(out, event->event->name);
	fprintf(out, ": %llu samples, event count %llu\n", event->counts.samples,
		event->counts.period);
}

static void write_tables(const struct profile *p, const struct sort_order *order, FILE *out)
{
	struct layout layout = { .p = p, .totals = p->has_callers || p->nr_inlined, .doubtful = p->total.doubtful };
	struct row *rows;
	size_t nr = profile_rows(p, order, &rows);

	plan_columns(&layout, order);
	for (size_t i = 0; i < nr; i++)
		widen(&layout, &rows[i]);
	for (size_t i = 0; i < nr; i++) {
		if (!i || rows[i].event != rows[i - 1].event) {
			if (p->total.event)
				putc('\n', out);
			else
				write_event(&p->events[rows[i].event], out);
			write_heading(&layout, out);
		}
		write_row(&layout, &rows[i], out);
	}
	free(rows);
}

static void write_reasons(const struct profile *p, FILE *out)
{
	if (p->unresolved.nr)
		fputs("\n# Unresolved samples\n", out);
	for (size_t i = 0; i < min(p->unresolved.nr, (size_t)MAX_REASONS); i++) {
		char *line = unresolved_line(p, &p->unresolved.items[i]);

		fprintf(out, "#   %s\n", line);
		free(line);
	}
	if (p->unresolved.nr > MAX_REASONS)
		fprintf(out, "#   and %zu more, which --format json lists\n",
			p->unresolved.nr - MAX_REASONS);
}

void write_text(const struct profile *p, FILE *out)
{
	char *summary = profile_summary(p);

	fprintf(out, "# %s\n", summary);
	free(summary);
	for (size_t i = 0; i < p->nr_notes; i++) {
		fputs("# ", out);
		put_text(out, p->notes[i]);
		putc('\n', out);
	}
	if (p->total.doubtful)
		fputs("# Doubtful: their mappings may differ from the records, so perhaps misplaced.\n", out);

	if (p->opts->list_files) {
		struct sort_order by_file = {};

		sort_order_add(&by_file, SORT_FILE);
		write_tables(p, &by_file, out);
	}
	write_tables(p, &p->opts->order, out);
	write_reasons(p, out);
}
