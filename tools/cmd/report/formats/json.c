// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The JSON format: one object, with a line for each element of its arrays. */
#include "report/profile/calls.h"
#include "report/profile/rows.h"
#include "writers.h"

/* Raised only if a member changes its meaning or is removed. */
#define JSON_VERSION	1

static void put_member(FILE *out, const char *name, const char *text)
{
	fprintf(out, ", \"%s\": ", name);
	put_json(out, text);
}

static void begin_element(FILE *out, size_t index)
{
	fputs(index ? ",\n    {" : "\n    {", out);
}

static void put_object(FILE *out, const struct object *object)
{
	put_member(out, "file", object->file ? object_path(object) : NULL);
	put_member(out, "build_id", *object->build_id ? object->build_id : NULL);
}

static void put_status(FILE *out, unsigned int status)
{
	put_member(out, "status", mmap3_symbol_status_name(status));
}

static void write_events(const struct profile *p, FILE *out)
{
	size_t nr = 0;

	fputs("  \"events\": [", out);
	for (const struct event_totals *e = p->events; e < p->events + p->nr_events; e++) {
		if (!e->counts.samples)
			continue;
		begin_element(out, nr++);
		fprintf(out, "\"samples\": %llu, \"period\": %llu", e->counts.samples,
			e->counts.period);
		fprintf(out, ", \"doubtful\": %llu, \"unresolved\": %llu", e->doubtful,
			e->unresolved);
		put_member(out, "name", e->event->name);
		putc('}', out);
	}
	fputs("\n  ],\n", out);
}

static void put_counts(const struct profile *p, const struct row *row, FILE *out)
{
	fprintf(out, "\"self\": %llu, \"total\": %llu", row->self.samples, row->total.samples);
	fprintf(out, ", \"self_period\": %llu, \"total_period\": %llu", row->self.period,
		row->total.period);
	fprintf(out, ", \"doubtful\": %llu", row->doubtful);
	put_member(out, "event", p->events[row->event].event->name);
}

static void put_identity(const struct object *object, FILE *out)
{
	const struct mmap3_file *file = object->file;

	if (file)
		put_member(out, "build_id_state", build_id_state_name(file->build_id_state));
	if (file && (file->flags & MMAP3_FILE_INODE))
		fprintf(out, ", \"maj\": %u, \"min\": %u, \"ino\": %llu, \"ino_generation\": %llu",
			file->maj, file->min, file->ino, file->ino_generation);
	put_member(out, "symbols_from", object->origin);
}

static void put_function(const struct function *function, FILE *out)
{
	put_member(out, "symbol", function->name);
	put_status(out, function->status);
	for (__u32 i = 0; i < function->nr_aliases; i++) {
		fputs(i ? ", " : ", \"aliases\": [", out);
		put_json(out, function->aliases[i]);
		fputs(i + 1 < function->nr_aliases ? "" : "]", out);
	}
	if (function->unverified)
		fputs(", \"unverified\": true", out);
	if (function->inlined)
		fputs(", \"inlined\": true", out);
	if (!function->name)
		fprintf(out, ", \"offset\": \"0x%llx\"", function->where);
}

static void put_mapping(const struct profile *p, __u32 number, FILE *out)
{
	const struct mmap3_life *life = mmap3_lives_get(p->lives, number);

	if (!life) {
		fprintf(out, ", \"mapping\": null, \"in_kernel\": %s", number == LIFE_KERNEL ? "true" : "false");
		return;
	}
	fputs(", \"mapping\": {", out);
	put_life_json(out, life);
	putc('}', out);
}

static void put_keys(const struct profile *p, const struct sort_order *order, const struct row *row,
		     FILE *out)
{
	if (sorts_by(order, SORT_COMM))
		put_member(out, "comm", row->comm);
	if (sorts_by(order, SORT_PID))
		fprintf(out, ", \"pid\": %d", row->pid);
	if (sorts_by(order, SORT_TID))
		fprintf(out, ", \"tid\": %d", row->tid);
	if (sorts_by(order, SORT_MAPPING))
		put_mapping(p, row->life, out);
	if (sorts_by(order, SORT_FILE))
		put_object(out, &p->objects.items[row->object]);
	if (order->mask == 1U << SORT_FILE)
		put_identity(&p->objects.items[row->object], out);
	if (sorts_by(order, SORT_SYMBOL) || (sorts_by(order, SORT_SRCLINE) && !row->source))
		put_function(&p->functions.items[row->function], out);
	if (sorts_by(order, SORT_SRCLINE)) {
		put_member(out, "source", row->source);
		fprintf(out, ", \"line\": %u", row->line);
	}
}

static void write_rows(const struct profile *p, const char *name, const struct sort_order *order,
		       FILE *out)
{
	struct row *rows;
	size_t nr = profile_rows(p, order, &rows);

	fprintf(out, "  \"%s\": [", name);
	for (size_t i = 0; i < nr; i++) {
		begin_element(out, i);
		put_counts(p, &rows[i], out);
		put_keys(p, order, &rows[i], out);
		putc('}', out);
	}
	fputs("\n  ],\n", out);
	free(rows);
}

static void put_call(const struct profile *p, const struct call *call, FILE *out)
{
	const struct row row = { .event = call->event, .self = call->self, .total = call->total, .doubtful = call->doubtful };

	fprintf(out, "\"depth\": %u, ", call->depth);
	put_counts(p, &row, out);
	if (call->others) {
		fprintf(out, ", \"others\": %u", call->others);
	} else if (call->end) {
		put_member(out, "early_end", mmap3_stack_end_name(call->end));
	} else {
		put_object(out, &p->objects.items[p->functions.items[call->function].object]);
		put_function(&p->functions.items[call->function], out);
	}
}

static void write_call_tree(const struct profile *p, enum call_side direction, FILE *out)
{
	struct call *calls;
	size_t nr = profile_calls(p, direction, 0, &calls);

	fprintf(out, "  \"%s\": [", direction == CALLERS ? "callers" : "callees");
	for (size_t i = 0; i < nr; i++) {
		begin_element(out, i);
		put_call(p, &calls[i], out);
		putc('}', out);
	}
	fputs("\n  ],\n", out);
	free(calls);
}

static void write_reasons(const struct profile *p, FILE *out)
{
	fputs("  \"reasons\": [", out);
	table_for_each(unresolved, &p->unresolved) {
		begin_element(out, unresolved - p->unresolved.items);
		fprintf(out, "\"samples\": %llu", unresolved->samples);
		put_object(out, &p->objects.items[unresolved->object]);
		put_status(out, unresolved->status);
		put_member(out, "reason", mmap3_symbol_reason(unresolved->status));
		putc('}', out);
	}
	fputs("\n  ]\n", out);
}

static void write_early_ends(const struct profile *p, FILE *out)
{
	fputs("  \"early_ends\": [", out);
	table_for_each(early, &p->early_ends) {
		begin_element(out, early - p->early_ends.items);
		fprintf(out, "\"samples\": %llu", early->samples);
		put_object(out, &p->objects.items[early->object]);
		put_member(out, "status", mmap3_stack_end_name(early->end));
		put_member(out, "reason", mmap3_stack_end_reason(early->end));
		putc('}', out);
	}
	fputs("\n  ],\n", out);
}

static void write_notes(const struct profile *p, FILE *out)
{
	fputs("  \"notes\": [", out);
	for (size_t i = 0; i < p->nr_notes; i++) {
		fputs(i ? ", " : "", out);
		put_json(out, p->notes[i]);
	}
	fputs("],\n", out);
}

void write_json(const struct profile *p, FILE *out)
{
	struct sort_order by_file = {};

	fprintf(out, "{\n  \"version\": %d,\n", JSON_VERSION);
	fprintf(out, "  \"samples\": %llu,\n", p->total.counts.samples);
	fprintf(out, "  \"lost\": %llu,\n", p->lost);
	fprintf(out, "  \"doubtful\": %llu,\n", p->total.doubtful);
	fprintf(out, "  \"unresolved\": %llu,\n", p->total.unresolved);
	fprintf(out, "  \"filtered\": %llu,\n", p->filtered);
	fprintf(out, "  \"damaged\": %s,\n", p->damaged ? "true" : "false");
	fprintf(out, "  \"unverified\": %llu,\n", p->unverified);
	fprintf(out, "  \"throttled\": %llu,\n", p->throttled);
	fprintf(out, "  \"first_time\": %llu,\n  \"last_time\": %llu,\n", p->times.first, p->times.last);
	write_notes(p, out);
	write_events(p, out);
	sort_order_add(&by_file, SORT_FILE);
	write_rows(p, "files", &by_file, out);
	write_rows(p, "rows", &p->opts->order, out);
	for (enum call_side direction = CALLERS; direction < NR_DIRECTIONS; direction++)
		if (p->focus[direction])
			write_call_tree(p, direction, out);
	write_early_ends(p, out);
	write_reasons(p, out);
	fputs("}\n", out);
}
