// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <fnmatch.h>

#include "labels.h"
#include "match.h"
#include "short-names.h"

#define MAX_SUGGESTIONS	5

/* A name of this length is also suggested for one that contains it, as "malloc" for "__libc_malloc". */
#define MIN_PART	4

/* A looser way is tried only if the stricter ones match nothing, since "operator*" is a name too. */
enum way { WAY_EXACT, WAY_SHORTER, WAY_PATTERN, WAY_PART };

static bool is_in_form(const char *full, enum name_form form, const char *name)
{
	char *shorter = name_in_form(full, form);
	bool same = !strcmp(shorter, name);

	free(shorter);
	return same;
}

static bool name_matches(const char *full, bool mangled, const char *name, enum way way)
{
	switch (way) {
	case WAY_EXACT:
		return !strcmp(full, name);
	case WAY_SHORTER:
		return mangled && ((starts_with(full, name) && full[strlen(name)] == '(') ||
				   is_in_form(full, NAME_BARE, name) || is_in_form(full, NAME_SHORT, name) ||
				   is_in_form(full, NAME_WITH_PARAMETERS, name));
	case WAY_PATTERN:
		return !fnmatch(name, full, 0);
	default:
		return strcasestr(full, name) || (strlen(full) >= MIN_PART && strcasestr(name, full));
	}
}

static bool symbol_matches(const struct profile *p, const struct function *function, const char *name, enum way way)
{
	bool mangled = has_long_name(function);

	if (way == WAY_EXACT && (!strcmp(function->label, name) || !strcmp(function->raw_name ?: "", name)))
		return true;
	for (__u32 i = 0; i < function->nr_aliases; i++)
		if (name_matches(function->aliases[i], mangled, name, way))
			return true;
	return name_matches(function->name ?: function->label, mangled, name, way);
}

/* Shorter ways to name a file are "libc.so" for libc.so.6, "kernel" and the start of its build ID. */
static bool file_matches(const struct profile *p, const struct function *function, const char *name, enum way way)
{
	const struct object *object = &p->objects.items[function->object];
	const char *base = object_name(object);

	if (way != WAY_SHORTER)
		return name_matches(base, false, name, way) || name_matches(object_path(object), false, name, way);
	if (object_is_kernel(object) && (!strcmp(name, "kernel") || !strcmp(name, "[kernel]")))
		return true;
	return (starts_with(base, name) && base[strlen(name)] == '.') ||
	       (strlen(name) >= 8 && !strncasecmp(object->build_id, name, strlen(name)));
}

typedef bool (*matcher)(const struct profile *p, const struct function *function, const char *name, enum way way);

static int most_first(const void *left, const void *right, void *samples)
{
	__u32 a = *(const __u32 *)left, b = *(const __u32 *)right;
	int order = compare_numbers(((__u64 *)samples)[b], ((__u64 *)samples)[a]);

	return order ? order : compare_numbers(a, b);
}

/* The indices of all functions, with the most sampled first */
static __u32 *functions_by_samples(const struct profile *p)
{
	__u64 *samples = must(calloc(p->functions.nr + 1, sizeof(*samples)));
	__u32 *order = must(calloc(p->functions.nr + 1, sizeof(*order)));

	table_for_each(stack, &p->stacks)
		for (unsigned int level = 0; level < stack->depth; level++)
			samples[stack_frame(p, stack, level)->function] += stack->counts.samples;
	for (size_t i = 0; i < p->functions.nr; i++)
		order[i] = i;
	qsort_r(order, p->functions.nr, sizeof(*order), most_first, samples);
	free(samples);
	return order;
}

/* The distinct names that resemble @name, after "; some have " */
static char *suggestions(const struct profile *p, const char *name, matcher matches)
{
	char *shown[MAX_SUGGESTIONS], *list = format_string("%s", "");
	__u32 *order = functions_by_samples(p);
	size_t nr = 0;

	for (size_t i = 0; i < p->functions.nr && nr < MAX_SUGGESTIONS; i++) {
		const struct function *function = &p->functions.items[order[i]];
		char *shorter = list, *other;
		bool repeated = false;

		if (!matches(p, function, name, WAY_PART))
			continue;
		if (matches == file_matches)
			other = must(strdup(object_name(&p->objects.items[function->object])));
		else
			other = name_in_form(function->name ?: function->label,
					     has_long_name(function) ? NAME_SHORT : NAME_FULL);
		for (size_t j = 0; j < nr; j++)
			repeated |= !strcmp(shown[j], other);
		if (repeated) {
			free(other);
			continue;
		}
		list = format_string("%s%s%s", shorter, nr ? ", " : "; some have ", other);
		shown[nr++] = other;
		free(shorter);
	}
	while (nr)
		free(shown[--nr]);
	free(order);
	return list;
}

static const char *symbol_advice(const struct profile *p)
{
	bool inlined = p->opts->symbols.flags & MMAP3_SYMBOLS_INLINED, nameless = false;

	table_for_each(function, &p->functions)
		nameless |= !function->name && p->objects.items[function->object].file;
	if (inlined)
		return nameless ? "; some code has no name, and a plain report says why" : "";
	return nameless ? "; if it was inlined, add --inline; some code has no name, and a plain report says why" :
			  "; if it was inlined, add --inline";
}

static bool match(const struct profile *p, const char *option, const char *name, matcher matches, bool *matched)
{
	bool is_file = matches == file_matches, any = false;
	const char *advice = "";
	char *others;

	for (enum way way = WAY_EXACT; way <= WAY_PATTERN && !any; way++) {
		for (size_t i = 0; i < p->functions.nr; i++) {
			if (!matches(p, &p->functions.items[i], name, way))
				continue;
			matched[i] = true;
			any = true;
		}
	}
	if (any)
		return true;

	others = suggestions(p, name, matches);
	if (!*others && p->filtered)
		advice = "; it may be in those that other options leave out";
	else if (!*others)
		advice = is_file ? "; --sort file lists them" : symbol_advice(p);
	cmd_warn("%s: no sample has the %s '%s'%s%s", option, is_file ? "file" : "symbol", name, others, advice);
	free(others);
	return false;
}

bool match_symbol(const struct profile *p, const char *option, const char *name, bool *matched)
{
	return match(p, option, name, symbol_matches, matched);
}

bool match_file(const struct profile *p, const char *option, const char *name, bool *matched)
{
	char *whole = name[0] != '/' && strchr(name, '/') ? realpath(name, NULL) : NULL;
	bool any = match(p, option, whole ?: name, file_matches, matched);

	free(whole);
	return any;
}
