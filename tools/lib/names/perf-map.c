// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>

#include "base/lines.h"
#include "perf-map.h"

#define UTF8_BOM	"\xef\xbb\xbf"

static int add_line(char *line, bool whole, void *tab)
{
	__u64 start, size;
	size_t len;

	if (starts_with(line, UTF8_BOM))
		line += strlen(UTF8_BOM);
	line = mmap3_parse_hex_field(line + strspn(line, " \t"), &start);
	if (line)
		line = mmap3_parse_hex_field(line, &size);
	if (!line)
		return 0;

	for (len = strlen(line); len && isblank((unsigned char)line[len - 1]); len--)
		;
	return mmap3_symtab_add(tab, (struct sym){ .start = start, .end = start + size }, line,
				len);
}

int mmap3_perf_map_read(struct symtab *tab, int fd)
{
	int err = mmap3_for_each_line(fd, add_line, tab);

	mmap3_symtab_sort(tab);
	return err;
}
