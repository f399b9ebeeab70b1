// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "formats.h"
#include "gzip.h"
#include "writers.h"

/* The first is the default. Of several whose suffix matches a file name, the first is chosen. */
static const struct format formats[] = {
	{ .name = "text", .write = write_text, .table = true, .for_terminals = true },
	{ .name = "folded", .suffixes = { ".folded" }, .write = write_folded,
	  .counts_samples = true },
	{ .name = "svg", .suffixes = { ".svg" }, .write = write_svg, .inlines = true },
	{ .name = "pprof", .suffixes = { ".pprof", ".pb.gz" }, .write = write_pprof,
	  .binary = true, .has_addresses = true, .inlines = true },
	{ .name = "firefox", .suffixes = { ".firefox.json", ".json.gz" }, .write = write_firefox,
	  .inlines = true, .timeline = true, .lives = true, .threads = true, .gzip_by_suffix = true },
	{ .name = "json", .suffixes = { ".json" }, .write = write_json, .table = true },
};

const struct format script_format = {
	.name = "script", .write = write_script, .all_events = true, .has_addresses = true, .inlines = true,
	.timeline = true,
};

const struct format *format_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcasecmp(name, formats[i].name))
			return &formats[i];
	return NULL;
}

static bool has_suffix(const char *path, const char *suffix)
{
	return path && suffix && strlen(path) > strlen(suffix) &&
	       !strcasecmp(path + strlen(path) - strlen(suffix), suffix);
}

const struct format *format_by_suffix(const char *path)
{
	static const char * const foreign[] = {
		".html", ".htm", ".xml", ".csv", ".tsv", ".pdf", ".png", ".jpg", ".jpeg", ".svgz", ".dot",
		".gz", ".bz2", ".xz", ".zst", ".zip", ".pb", ".jsonl", ".collapsed", ".speedscope",
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		for (size_t j = 0; j < ARRAY_SIZE(formats[i].suffixes); j++)
			if (has_suffix(path, formats[i].suffixes[j]))
				return &formats[i];
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++)
		if (has_suffix(path, foreign[i]))
			return NULL;
	return &formats[0];
}

void format_write_file(const struct format *format, const struct profile *p, const char *path, FILE *out)
{
	FILE *stream = format->gzip_by_suffix && has_suffix(path, ".gz") ? gzip_open(out) : out;

	format->write(p, stream);
	if (stream != out)
		fclose(stream);
}

char *format_names(void)
{
	char *list = format_string("%s", formats[0].name);

	for (size_t i = 1; i < ARRAY_SIZE(formats); i++) {
		const char *separator = i + 1 < ARRAY_SIZE(formats) ? ", " : " or ";
		char *longer = format_string("%s%s%s", list, separator, formats[i].name);

		free(list);
		list = longer;
	}
	return list;
}
