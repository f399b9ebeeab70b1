// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The text format: a summary, the tables or trees, and why samples have no name. */
#include "call-trees.h"
#include "cli/columns.h"
#include "tables.h"
#include "writers.h"

#define MAX_REASONS	20

/* Takes over @text. */
static void put_comment(const struct profile *p, const char *prefix, char *text, FILE *out)
{
	put_wrapped(out, prefix, text, p->opts->width);
	free(text);
}

static void write_reasons(const struct profile *p, FILE *out)
{
	if (p->unresolved.nr)
		fputs("\n# Unresolved samples\n", out);
	for (size_t i = 0; i < min(p->unresolved.nr, (size_t)MAX_REASONS); i++)
		put_comment(p, "#   ", unresolved_line(p, &p->unresolved.items[i]), out);
	if (p->unresolved.nr > MAX_REASONS)
		fprintf(out, "#   and %zu more, which --format json lists\n",
			p->unresolved.nr - MAX_REASONS);
}

static void write_body(const struct profile *p, FILE *out)
{
	struct sort_order by_file = {};

	for (enum call_side direction = CALLERS; direction < NR_DIRECTIONS; direction++)
		if (p->focus[direction])
			write_calls(p, direction, out);
	if (p->focus[CALLERS] || p->focus[CALLEES])
		return;
	sort_order_add(&by_file, SORT_FILE);
	if (p->opts->list_files)
		write_tables(p, &by_file, out);
	write_tables(p, &p->opts->order, out);
}

void write_text(const struct profile *p, FILE *out)
{
	put_comment(p, "# ", profile_summary(p), out);
	for (size_t i = 0; i < p->nr_notes; i++)
		put_comment(p, "# ", escaped(p->notes[i]), out);
	if (p->total.doubtful)
		put_wrapped(out, "# ", "Doubtful: their mappings may differ from the records, so perhaps misplaced.",
			    p->opts->width);
	write_body(p, out);
	write_reasons(p, out);
}
