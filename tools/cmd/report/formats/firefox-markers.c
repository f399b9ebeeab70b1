// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause

#include "firefox-markers.h"

enum phase { PHASE_INSTANT, PHASE_INTERVAL };

/* A "unique-string" is an index in the table of strings. */
struct field {
	const char *key, *label, *format;
};

static const struct field mapping_fields[] = {
	{ "file", "File", "unique-string" },
	{ "size", "Size", "bytes" },
	{ "address", "Address", "string" },
	{ "prot", "Permissions", "string" },
	{ "origin", "Origin", "string" },
	{ "end", "End", "string" },
	{ "left", "Never unmapped", "bytes" },
	{ "remark", "Remark", "unique-string" },
	{ "buildId", "Build ID", "unique-string" },
	{ "id", "Id in maps --history", "integer" },
	{}
};

static const struct field rename_fields[] = {
	{ "from", "Old name", "unique-string" },
	{ "to", "New name", "unique-string" },
	{}
};

struct marker_list {
	struct marker *all;
	size_t nr, alloc;
};

static bool is_in_time(const struct profile *p, struct time_range times)
{
	const struct time_spans *spans = &p->opts->times;

	for (unsigned int i = 0; i < spans->nr; i++) {
		struct time_range span = time_span(spans, i, p->start, p->all_times);

		if (times.first <= span.last && span.first <= times.last)
			return true;
	}
	return !spans->nr;
}

static void add_marker(const struct profile *p, struct marker_list *list, struct marker marker)
{
	if (!is_in_time(p, marker.times))
		return;
	must_grow(&list->all, &list->alloc, list->nr + 1, sizeof(*list->all));
	list->all[list->nr++] = marker;
}

static int compare_markers(const void *left, const void *right)
{
	const struct marker *a = left, *b = right;

	if (a->thread != b->thread)
		return compare_numbers(a->thread, b->thread);
	if (a->times.first != b->times.first)
		return compare_numbers(a->times.first, b->times.first);
	if (a->life && b->life)
		return compare_numbers(a->life->number, b->life->number);
	return compare_numbers((uintptr_t)a->rename, (uintptr_t)b->rename);
}

struct marker *firefox_find_markers(const struct profile *p, size_t *nr)
{
	const struct threads *threads = &p->threads;
	const struct mmap3_life *life;
	struct marker_list list = {};

	must_grow(&list.all, &list.alloc, 1, sizeof(*list.all));
	for (__u32 number = 1; (life = mmap3_lives_get(p->lives, number)); number++)
		add_marker(p, &list, (struct marker){
			.life = life,
			.times = { life->born, max(life->born, life->end ? life->ended : threads->last_time) },
			.thread = threads_find(threads, life->pid, life->pid, life->born),
		});
	for (size_t i = 0; i < threads->nr_renames; i++) {
		const struct rename *rename = &threads->renames[i];

		add_marker(p, &list, (struct marker){
			.rename = rename,
			.times = { rename->time, rename->time },
			.thread = threads_find(threads, rename->pid, rename->tid, rename->time),
		});
	}
	qsort(list.all, list.nr, sizeof(*list.all), compare_markers);
	*nr = list.nr;
	return list.all;
}

/* The marker chart has the markers of one name together. The prefix avoids the names that Firefox gives a meaning. */
static __u32 marker_name(struct firefox *ff, const struct marker *marker)
{
	struct object object = {};
	char *shown, *name;

	if (marker->rename)
		return firefox_string(ff, "Thread renamed");
	object.file = marker->life->file;
	shown = escaped(object_name(&object));
	name = format_string("mmap %s", shown);
	free(shown);
	return firefox_own_string(ff, name);
}

/* What the length of the marker does not tell, or NULL */
static const char *remark_on(const struct mmap3_life *life)
{
	if (!life_end_is_certain(life))
		return life->doubtful ? "(may have ended earlier; doubtful)" : "(may have ended earlier)";
	if (life_was_left(life))
		return life->doubtful ? "(never unmapped; doubtful)" : "(never unmapped)";
	return life->doubtful ? "(doubtful)" : NULL;
}

static void put_mapping(struct firefox *ff, const struct mmap3_life *life)
{
	const char *remark = remark_on(life);
	char hex[BUILD_ID_HEX_SIZE], prot[PROT_TEXT_SIZE];

	fprintf(ff->out, "{\"type\":\"Mapping\",\"id\":%u,\"file\":%u,\"size\":%llu,\"address\":\"0x%llx\"",
		life->number, firefox_string(ff, life_name(life)), min(life->size, MAX_EXACT), life->addr);
	fprintf(ff->out, ",\"prot\":\"%s\"", prot_text(life->prot, life->flags, prot));
	fprintf(ff->out, ",\"origin\":\"%s\",\"end\":\"%s\"", life_origin(life), life_end(life));
	if (life_was_left(life))
		fprintf(ff->out, ",\"left\":%llu", min(life->left, MAX_EXACT));
	if (remark)
		fprintf(ff->out, ",\"remark\":%u", firefox_string(ff, remark));
	if (life->file->build_id_size)
		fprintf(ff->out, ",\"buildId\":%u", firefox_string(ff, build_id_hex(life->file, hex)));
	putc('}', ff->out);
}

static void put_rename(struct firefox *ff, const struct rename *rename)
{
	fprintf(ff->out, "{\"type\":\"Rename\",\"from\":%u", firefox_string(ff, rename->from));
	fprintf(ff->out, ",\"to\":%u}", firefox_string(ff, rename->to));
}

void firefox_put_markers(struct firefox *ff, const struct marker *markers, size_t nr)
{
	FILE *out = ff->out;

	begin_columns(out, "markers", nr);
	for_each_cell(out, "name", i, nr)
		put_index(out, marker_name(ff, &markers[i]));
	for_each_cell(out, "phase", i, nr)
		put_index(out, markers[i].life ? PHASE_INTERVAL : PHASE_INSTANT);
	for_each_cell(out, "category", i, nr)
		put_index(out, markers[i].life ? CATEGORY_MAPPING : CATEGORY_OTHER);
	for_each_cell(out, "startTime", i, nr)
		put_recording_time(ff, markers[i].times.first);
	for_each_cell(out, "endTime", i, nr) {
		if (markers[i].life)
			put_recording_time(ff, markers[i].times.last);
		else
			fputs("null", out);
	}
	for_each_cell(out, "data", i, nr) {
		if (markers[i].life)
			put_mapping(ff, markers[i].life);
		else
			put_rename(ff, markers[i].rename);
	}
	putc('}', out);
}

static void put_fields(FILE *out, const struct field *fields)
{
	fputs(",\"fields\":[", out);
	for (const struct field *field = fields; field->key; field++)
		fprintf(out, "%s{\"key\":\"%s\",\"label\":\"%s\",\"format\":\"%s\"}", field == fields ? "" : ",",
			field->key, field->label, field->format);
	putc(']', out);
}

void firefox_put_marker_schema(FILE *out)
{
	static const char renamed[] = "{marker.data.from} to {marker.data.to}";

	fputs(",\"markerSchema\":[{\"name\":\"Mapping\",\"display\":[\"marker-chart\",\"marker-table\"]", out);
	put_text_member(out, "description", "A mapping, from the call that made it until its last byte is gone.");
	put_text_member(out, "chartLabel", "{marker.data.size} {marker.data.prot} {marker.data.remark}");
	put_text_member(out, "tableLabel",
			"{marker.data.address} {marker.data.size} {marker.data.prot} {marker.data.file} {marker.data.remark}");
	put_fields(out, mapping_fields);

	fputs("},{\"name\":\"Rename\",\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"]", out);
	put_text_member(out, "chartLabel", renamed);
	put_text_member(out, "tableLabel", renamed);
	put_fields(out, rename_fields);
	fputs("}]", out);
}
