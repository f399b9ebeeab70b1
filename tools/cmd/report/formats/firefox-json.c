// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "clock.h"
#include "firefox-json.h"

static bool same_text(char * const *a, char * const *b)
{
	return !strcmp(*a, *b);
}

__u32 firefox_own_string(struct firefox *ff, char *text)
{
	__u32 index = intern_index(&ff->strings, hash_string(0, text), same_text, &text);

	if (ff->strings.items[index] != text)
		free(text);
	return index;
}

__u32 firefox_string(struct firefox *ff, const char *text)
{
	return firefox_own_string(ff, escaped(text));
}

void firefox_finish_strings(struct firefox *ff)
{
	for_each_cell(ff->out, "stringArray", i, ff->strings.nr) {
		put_json(ff->out, ff->strings.items[i]);
		free(ff->strings.items[i]);
	}
	table_free(&ff->strings);
}

void put_text_member(FILE *out, const char *name, const char *text)
{
	fprintf(out, ",\"%s\":", name);
	put_json(out, text);
}

void put_end_member(const struct firefox *ff, const char *name, __u64 time)
{
	fprintf(ff->out, ",\"%s\":", name);
	if (time)
		put_recording_time(ff, time);
	else
		fputs("null", ff->out);
}

void put_index(FILE *out, __u32 index)
{
	if (index == NO_INDEX)
		fputs("null", out);
	else
		fprintf(out, "%u", index);
}

void put_milliseconds(FILE *out, __u64 ns)
{
	fprintf(out, "%llu.%06llu", ns / NSEC_PER_MSEC, ns % NSEC_PER_MSEC);
}

void put_recording_time(const struct firefox *ff, __u64 time)
{
	put_milliseconds(ff->out, time - min(time, ff->p->start));
}

void begin_columns(FILE *out, const char *name, size_t length)
{
	fprintf(out, ",\"%s\":{\"length\":%zu", name, length);
}

size_t first_cell(FILE *out, const char *name)
{
	fprintf(out, ",\"%s\":[", name);
	return 0;
}

bool next_cell(FILE *out, size_t row, size_t length)
{
	if (row == length)
		putc(']', out);
	else if (row)
		putc(',', out);
	return row < length;
}

void put_constant_column(FILE *out, const char *name, size_t length, const char *value)
{
	for_each_cell(out, name, i, length)
		fputs(value, out);
}
