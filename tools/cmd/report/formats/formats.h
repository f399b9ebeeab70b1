/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The list of output formats. */
#ifndef MMAP3_CMD_REPORT_FORMATS_FORMATS_H
#define MMAP3_CMD_REPORT_FORMATS_FORMATS_H

#include "report/profile/profile.h"

/**
 * struct format - an output format
 * @name: as --format takes it
 * @suffixes: of the file names that imply it
 * @table: it has rows, for all events, and prints the totals of profile_summary() itself.
 *	Otherwise it has the stacks of one event, and the summary goes to stderr.
 * @all_events: it is no table, but has the stacks of all events
 * @binary: it must not go to a terminal
 * @counts_samples: by default it weighs each sample as one, and not by its period
 * @has_addresses: it gives each sample's process, thread and addresses
 * @inlines: by default it has a frame for each inlined function
 * @timeline: it gives each sample, with its time
 * @lives: it gives the life of each mapping
 * @threads: it gives the lifetime and the names of each thread
 * @gzip_by_suffix: it is compressed if the name of its file ends in .gz
 * @for_terminals: it fits a terminal's width, and has short names
 */
struct format {
	const char *name;
	const char *suffixes[2];
	void (*write)(const struct profile *profile, FILE *out);
	bool table, all_events, binary, counts_samples, has_addresses, inlines, timeline, lives, threads;
	bool gzip_by_suffix, for_terminals;
};

/* It is that of "mmap3 script", and not in the list. */
extern const struct format script_format;

/* NULL if there is none of that name */
const struct format *format_by_name(const char *name);
/* The format that @path implies, or else text; NULL if it implies one that we do not write. */
const struct format *format_by_suffix(const char *path);
/* Write to @out, which is the file named @path. */
void format_write_file(const struct format *format, const struct profile *p, const char *path, FILE *out);
/* "text, folded or svg" and so on, for the caller to free */
char *format_names(void);

#endif /* MMAP3_CMD_REPORT_FORMATS_FORMATS_H */
