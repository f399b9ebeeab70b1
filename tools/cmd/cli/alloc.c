// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Allocations that exit when they fail. */
#include <stdarg.h>

#include "cli.h"

void *must(void *allocated)
{
	if (!allocated)
		exit(cmd_error("out of memory"));
	return allocated;
}

void must_grow(void *arrayp, size_t *capacity, size_t need, size_t elem_size)
{
	if (need >= UINT32_MAX || mmap3_grow(arrayp, capacity, need, elem_size))
		must(NULL);
}

char *format_string(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	return must(text);
}

char *escaped(const char *text)
{
	const char *p = text;
	char *result = NULL;
	FILE *stream;
	size_t size;

	while (*p >= ' ' && *p <= '~' && *p != '\\')
		p++;
	if (!*p)
		return must(strdup(text));

	stream = must(open_memstream(&result, &size));
	put_text(stream, text);
	return must(fclose(stream) ? NULL : result);
}
