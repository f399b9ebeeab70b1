// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* /tmp/perf-PID.map, in which a JIT compiler names its code: "START SIZE name". */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "lines.h"
#include "symtab.h"

#define UTF8_BOM	"\xef\xbb\xbf"

static int add_line(char *line, bool whole, void *tab)
{
	__u64 start, size;
	size_t len;

	if (!strncmp(line, UTF8_BOM, strlen(UTF8_BOM)))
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

/* Skips lines in any other form. -ENODATA if that leaves none. */
int mmap3_perfmap_read(struct symtab *tab, int fd)
{
	int err = mmap3_for_each_line(fd, add_line, tab);

	mmap3_symtab_sort(tab);
	return err ?: tab->nr ? 0 : -ENODATA;
}
