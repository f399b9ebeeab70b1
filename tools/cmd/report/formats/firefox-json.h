/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* How the Firefox Profiler's format spells tables, strings and times. */
#ifndef MMAP3_CMD_REPORT_FORMATS_FIREFOX_JSON_H
#define MMAP3_CMD_REPORT_FORMATS_FIREFOX_JSON_H

#include "report/profile/labels.h"

/* JavaScript's numbers are exact up to here. */
#define MAX_EXACT	((1ULL << 53) - 1)

/* An index that is written as null */
#define NO_INDEX	UINT32_MAX

/* The indices in meta.categories */
enum category {
	CATEGORY_OTHER, CATEGORY_USER, CATEGORY_KERNEL, CATEGORY_JIT, CATEGORY_UNRESOLVED, CATEGORY_MAPPING,
	NR_CATEGORIES,
};

/* @strings are those that tables refer to by index. They are written last. */
struct firefox {
	const struct profile *p;
	FILE *out;

	TABLE(char *) strings;
};

/* The index of @text, which is escaped already, and which this takes over */
__u32 firefox_own_string(struct firefox *ff, char *text);
/* The index of an escaped copy of @text */
__u32 firefox_string(struct firefox *ff, const char *text);
/* Write the strings as a column, and free them. */
void firefox_finish_strings(struct firefox *ff);

/* These write a member with the comma before it. */
void put_text_member(FILE *out, const char *name, const char *text);
/* A @time of 0 is null. */
void put_end_member(const struct firefox *ff, const char *name, __u64 time);

void put_index(FILE *out, __u32 index);
void put_milliseconds(FILE *out, __u64 ns);
/* As milliseconds since the start of the recording */
void put_recording_time(const struct firefox *ff, __u64 time);

/* A table is an object with its length and an array for each column. The caller closes it. */
void begin_columns(FILE *out, const char *name, size_t length);
size_t first_cell(FILE *out, const char *name);
bool next_cell(FILE *out, size_t row, size_t length);
void put_constant_column(FILE *out, const char *name, size_t length, const char *value);

/* Write a member that is an array. The loop's body writes the value for @row. */
#define for_each_cell(out, name, row, length) \
	for (size_t row = first_cell(out, name); next_cell(out, row, length); row++)

#endif /* MMAP3_CMD_REPORT_FORMATS_FIREFOX_JSON_H */
