// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "labels.h"

/* Hundreds of empty functions may be folded into one. JSON lists them all. */
#define MAX_ALIASES_SHOWN	7

/* Up to this length, instances of one template keep the arguments that tell them apart. */
#define MAX_INSTANCE_NAME	60

bool object_is_kernel(const struct object *object)
{
	return object->file && (object->file->flags & MMAP3_FILE_KERNEL);
}

const char *object_path(const struct object *object)
{
	static const char kernel[] = "[kernel.kallsyms]";

	if (!object->file)
		return "[unknown]";
	if (object_is_kernel(object) && starts_with(object->file->path, kernel))
		return kernel;
	return strcmp(object->file->path, "//anon") ? object->file->path : "[anon]";
}

const char *object_name(const struct object *object)
{
	const char *path = object_path(object), *slash = strrchr(path, '/');

	return path[0] == '/' && slash[1] ? slash + 1 : path;
}

/* DWARF has no mangled name for some inlined functions, but has their template arguments. */
bool has_long_name(const struct function *function)
{
	return function->name && (function->inlined || starts_with(function->raw_name, "_Z") ||
				  starts_with(function->raw_name, "_R"));
}

static void put_name(FILE *out, const char *name, enum name_form form)
{
	char *text = name_in_form(name, form);

	put_text(out, text);
	free(text);
}

char *named_label(const struct function *function, enum name_form form)
{
	__u32 shown = min(function->nr_aliases, (__u32)MAX_ALIASES_SHOWN);
	char *label = NULL;
	FILE *stream;
	size_t size;

	if (!shown && !function->unverified && form == NAME_FULL)
		return escaped(function->name);
	stream = must(open_memstream(&label, &size));
	put_name(stream, function->name, form);
	for (__u32 i = 0; i < shown; i++) {
		fputs(" or ", stream);
		put_name(stream, function->aliases[i], form);
	}
	if (function->nr_aliases > shown)
		fprintf(stream, " or %u more", function->nr_aliases - shown);
	if (function->unverified)
		fputs(" [unverified]", stream);
	return must(fclose(stream) ? NULL : label);
}

/* The functions that have one @key, and whether they @differ in the longer form of the first, @longer */
struct namesakes {
	char *key, *longer;
	bool differ;
};

static bool same_key(const struct namesakes *a, const struct namesakes *b)
{
	return !strcmp(a->key, b->key);
}

/* For each function, whether another has its name in the form @shorter, but not in @longer. The caller frees it. */
static __u32 *find_namesakes(const struct profile *p, enum name_form shorter, enum name_form longer)
{
	TABLE(struct namesakes) all = {};
	__u32 *sets = must(calloc(p->functions.nr + 1, sizeof(*sets)));

	table_for_each(function, &p->functions) {
		struct namesakes own = {}, *set;

		if (!has_long_name(function))
			continue;
		own.key = name_in_form(function->name, shorter);
		own.longer = name_in_form(function->name, longer);
		set = must(table_intern(&all, hash_string(0, own.key), same_key, &own));
		set->differ |= !!strcmp(set->longer, own.longer);
		sets[function - p->functions.items] = set - all.items + 1;
		if (set->key != own.key) {
			free(own.key);
			free(own.longer);
		}
	}
	for (size_t i = 0; i < p->functions.nr; i++)
		sets[i] = sets[i] && all.items[sets[i] - 1].differ;
	table_for_each(set, &all) {
		free(set->key);
		free(set->longer);
	}
	table_free(&all);
	return sets;
}

void shorten_labels(struct profile *p)
{
	__u32 *overloads = find_namesakes(p, NAME_BARE, NAME_WITH_PARAMETERS);
	__u32 *instances = find_namesakes(p, NAME_WITH_PARAMETERS, NAME_FULL);

	for (size_t i = 0; i < p->functions.nr; i++) {
		struct function *function = &p->functions.items[i];

		if (!has_long_name(function) || (instances[i] && strlen(function->name) <= MAX_INSTANCE_NAME))
			continue;
		free(function->label);
		function->label = named_label(function, overloads[i] ? NAME_WITH_PARAMETERS : NAME_SHORT);
	}
	free(overloads);
	free(instances);
}

char *stack_comm(const struct stack *stack)
{
	return escaped(stack->comm && *stack->comm ? stack->comm : "[unnamed]");
}

const char *recording_name(const struct profile *p)
{
	return mmap3_reader_info(p->reader, "archive.name") ?: p->opts->input;
}

__u64 recording_date(const struct profile *p)
{
	const char *archived = mmap3_reader_info(p->reader, "archive.recorded_at");

	return archived ? strtoull(archived, NULL, 10) : p->opts->symbols.recorded_at;
}

char *profile_summary(const struct profile *p)
{
	const struct event_totals *total = &p->total;
	char *event, *unverified, *filtered, *summary;

	event = escaped(total->event ? total->event->name : "");
	filtered = p->filtered ? format_string("; %llu more filtered out", p->filtered) : NULL;
	unverified = p->unverified ? format_string(", %llu unverified", p->unverified) : NULL;
	summary = format_string("%llu samples%s%s: %llu doubtful, %llu unresolved%s; %llu lost%s%s",
				total->counts.samples, total->event ? " of " : "", event,
				total->doubtful, total->unresolved, unverified ?: "", p->lost,
				filtered ?: "", p->damaged ? "; the recording is damaged" : "");
	free(unverified);
	free(filtered);
	free(event);
	return summary;
}

char *unresolved_line(const struct profile *p, const struct unresolved *unresolved)
{
	char *path = escaped(object_path(&p->objects.items[unresolved->object]));
	char *line = format_string("%llu in %s: %s", unresolved->samples, path,
				   mmap3_symbol_reason(unresolved->status));

	free(path);
	return line;
}
