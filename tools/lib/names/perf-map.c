// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lines.h"
#include "perf-map.h"

#define UTF8_BOM	"\xef\xbb\xbf"

/* Every buffer through which a runtime may write is a multiple of this size. */
#define SMALLEST_BUFFER	512

struct parser {
	struct symtab *tab;
	int fd;
};

/*
 * A last line without a line break is either half of one, from a runtime that still runs or
 * was killed, or a whole one from an editor. It is taken for a half if the file ends where
 * a buffer would, or if its name is the beginning of an earlier one.
 */
static bool may_be_cut(const struct parser *parser, const char *name, size_t len)
{
	const struct symtab *tab = parser->tab;
	struct stat st;

	if (fstat(parser->fd, &st) || st.st_size % SMALLEST_BUFFER == 0)
		return true;
	for (size_t i = 0; i < tab->nr; i++) {
		const char *other = symtab_name(tab, &tab->syms[i]);

		if (!strncmp(other, name, len) && other[len])
			return true;
	}
	return false;
}

static int add_line(char *line, bool whole, void *ctx)
{
	const struct parser *parser = ctx;
	struct sym sym = {};
	__u64 size;
	size_t len;

	if (starts_with(line, UTF8_BOM))
		line += strlen(UTF8_BOM);
	line = mmap3_parse_hex_field(line + strspn(line, " \t"), &sym.start);
	if (line)
		line = mmap3_parse_hex_field(line, &size);
	if (!line)
		return 0;

	sym.end = sym.start + size;
	for (len = strlen(line); len && isblank((unsigned char)line[len - 1]); len--)
		;
	if (!whole && may_be_cut(parser, line, len))
		return 0;
	return mmap3_symtab_add(parser->tab, sym, line, len);
}

bool mmap3_perf_map_is_flushed(int fd)
{
	struct stat st;
	char last;

	if (fstat(fd, &st) || st.st_size % SMALLEST_BUFFER == 0)
		return false;
	return pread(fd, &last, 1, st.st_size - 1) == 1 && last == '\n';
}

int mmap3_perf_map_read(struct symtab *tab, int fd)
{
	struct parser parser = { tab, fd };
	int err = mmap3_for_each_line(fd, add_line, &parser);

	mmap3_symtab_sort(tab);
	return err;
}
