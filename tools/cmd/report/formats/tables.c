// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "cli/columns.h"
#include "report/profile/rows.h"
#include "tables.h"

/* Beside a column for each sort key, these describe a file or a mapping. */
enum { COLUMN_BUILD_ID = NR_SORT_KEYS, COLUMN_ID, COLUMN_ADDRESS, COLUMN_SIZE, COLUMN_END, NR_COLUMN_KINDS };

/* As much of a build ID as git shows of a commit's, and the mark of the cut */
#define SHORT_BUILD_ID	10

/* @kinds tells what each of the @columns shows. */
struct layout {
	const struct profile *p;
	struct columns columns;
	int kinds[MAX_COLUMNS];
	bool totals, doubtful, whole_paths;
};

static const struct {
	const char *heading;
	enum cut cut;
} kinds[NR_COLUMN_KINDS] = {
	[SORT_COMM] = { "Command", CUT_END },
	[SORT_PID] = { "Pid", CUT_NEVER },
	[SORT_TID] = { "Tid", CUT_NEVER },
	[SORT_FILE] = { "File", CUT_END },
	[SORT_SYMBOL] = { "Symbol", CUT_START },
	[SORT_SRCLINE] = { "Source", CUT_START },
	[SORT_MAPPING] = { "Mapping", CUT_START },
	[COLUMN_BUILD_ID] = { "Build ID", CUT_END },
	[COLUMN_ID] = { "Id", CUT_NEVER },
	[COLUMN_ADDRESS] = { "Address", CUT_NEVER },
	[COLUMN_SIZE] = { "Size", CUT_NEVER },
	[COLUMN_END] = { "End", CUT_NEVER },
};

static char *identity_cell(const struct object *object)
{
	const struct mmap3_file *file = object->file;

	if (!*object->build_id && file && file->ino)
		return format_string("(inode %llu on %u:%u)", file->ino, file->maj, file->min);
	return escaped(*object->build_id ? object->build_id : "-");
}

char *symbol_cell(const struct function *function, int room)
{
	const char *suffix = function->inlined ? " (inlined)" : "";
	char *cell = format_string("%s%s", function->label, suffix);

	for (enum name_form form = NAME_SHORT;
	     room && form <= NAME_BARE && has_long_name(function) && text_width(cell) > room; form++) {
		char *label = named_label(function, form);

		free(cell);
		cell = format_string("%s%s", label, suffix);
		free(label);
	}
	return cell;
}

static char *source_cell(const struct profile *p, const struct row *row)
{
	char *source, *cell;

	if (!row->source)
		return symbol_cell(&p->functions.items[row->function], 0);
	source = escaped(row->source);
	cell = format_string("%s:%u", source, row->line);
	free(source);
	return cell;
}

static char *mapping_cell(const struct profile *p, __u32 number, int column)
{
	const struct mmap3_life *life = mmap3_lives_get(p->lives, number);
	char size[SIZE_TEXT];

	if (!life)
		return escaped(column != SORT_MAPPING ? "-" : number == LIFE_KERNEL ? "[kernel]" : "[unmapped]");
	switch (column) {
	case COLUMN_ID:
		return format_string("%u", number);
	case COLUMN_ADDRESS:
		return format_string("%llx", life->addr);
	case COLUMN_SIZE:
		return escaped(size_text(life->size, size));
	case COLUMN_END:
		return format_string("%s%s", life_end(life), life->doubtful ? "?" : "");
	default:
		return escaped(life_name(life));
	}
}

/* A zeroed @row stands for the headings. */
static char *cell(const struct layout *layout, const struct row *row, int index)
{
	int column = layout->kinds[index], room = layout->columns.fitted ? layout->columns.items[index].width : 0;
	const struct profile *p = layout->p;
	const struct object *object = &p->objects.items[row->object];

	if (!row->last_stack)
		return escaped(kinds[column].heading);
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
		return symbol_cell(&p->functions.items[row->function], room);
	case SORT_SRCLINE:
		return source_cell(p, row);
	case COLUMN_BUILD_ID:
		return identity_cell(object);
	default:
		return mapping_cell(p, row->life, column);
	}
}

static void widen(struct layout *layout, const struct row *row)
{
	/* Without a limit, the width of the last column does not matter. */
	for (int i = 0; i < layout->columns.nr - !layout->p->opts->width; i++) {
		char *text = cell(layout, row, i);

		columns_measure(&layout->columns, i, text);
		free(text);
	}
}

static void write_cells(const struct layout *layout, const struct row *row, FILE *out)
{
	for (int i = 0; i < layout->columns.nr; i++) {
		char *text = cell(layout, row, i);

		columns_put(&layout->columns, i, text, out);
		free(text);
	}
	putc('\n', out);
}

static int numbers_width(const struct layout *layout)
{
	return 18 + (layout->totals ? 9 : 0) + (layout->doubtful ? 10 : 0);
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

static void add_column(struct layout *layout, int kind)
{
	layout->kinds[layout->columns.nr] = kind;
	layout->columns.items[layout->columns.nr++] = (struct column){
		.cut = kind == SORT_FILE && layout->whole_paths ? CUT_START : kinds[kind].cut,
		.least = kind == COLUMN_BUILD_ID ? SHORT_BUILD_ID : 0,
	};
}

/* Among other keys, a mapping has its number and size alone, which "maps --history" explains. */
static void plan_columns(struct layout *layout, const struct sort_order *order)
{
	layout->whole_paths = !sorts_by(order, SORT_SYMBOL) && !sorts_by(order, SORT_SRCLINE);
	for (unsigned int i = 0; i < order->nr; i++) {
		if (order->keys[i] == SORT_FILE && layout->whole_paths)
			add_column(layout, COLUMN_BUILD_ID);
		for (int kind = COLUMN_ID; order->keys[i] == SORT_MAPPING && kind <= COLUMN_END; kind++)
			if (order->nr == 1 || kind == COLUMN_ID || kind == COLUMN_SIZE)
				add_column(layout, kind);
		add_column(layout, order->keys[i]);
	}
	widen(layout, &(struct row){});
}

void begin_table(const struct profile *p, __u32 event, FILE *out)
{
	const struct event_totals *totals = &p->events[event];

	putc('\n', out);
	if (p->total.event)
		return;
	fputs("# ", out);
	put_text(out, totals->event->name);
	fprintf(out, ": %llu samples, event count %llu\n", totals->counts.samples, totals->counts.period);
}

void write_tables(const struct profile *p, const struct sort_order *order, FILE *out)
{
	struct layout layout = {
		.p = p,
		.totals = (p->has_callers || p->nr_inlined) && order->mask != 1U << SORT_MAPPING,
		.doubtful = p->total.doubtful,
	};
	struct row *rows;
	size_t nr = profile_rows(p, order, &rows);

	plan_columns(&layout, order);
	for (size_t i = 0; i < nr; i++)
		widen(&layout, &rows[i]);
	columns_fit(&layout.columns, p->opts->width, numbers_width(&layout));
	for (size_t i = 0; i < nr; i++) {
		if (!i || rows[i].event != rows[i - 1].event) {
			begin_table(p, rows[i].event, out);
			write_heading(&layout, out);
		}
		write_row(&layout, &rows[i], out);
	}
	free(rows);
}

