// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <locale.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "columns.h"

#define MARK		".."
#define MIN_CUT_WIDTH	8

/* Without a limit, a longer cell shifts the rest of its own row, and does not widen the column. */
#define MAX_PADDED_WIDTH	48

int terminal_width(int fd)
{
	struct winsize size;

	return ioctl(fd, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

/* The width of the character at *@text, which is then moved past it. Our text is UTF-8 in any locale. */
static int step(const char **text)
{
	static locale_t utf8;
	locale_t before;
	__u32 code;
	int width;

	*text += utf8_char(*text, &code) ?: 1;
	if (code < 0x80)
		return 1;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	before = uselocale(utf8);
	width = wcwidth(code);
	uselocale(before);
	return width < 0 ? 1 : width;
}

int text_width(const char *text)
{
	int width = 0;

	while (*text)
		width += step(&text);
	return width;
}

void columns_measure(struct columns *columns, int column, const char *text)
{
	columns->items[column].width = max(columns->items[column].width, text_width(text));
}

/* The last column counts as half as wide, since it has what the reader came for. */
static struct column *widest(struct columns *columns)
{
	struct column *found = NULL;
	int most = 0;

	for (int i = 0; i < columns->nr; i++) {
		struct column *column = &columns->items[i];
		int claim = column->width * (i == columns->nr - 1 ? 1 : 2);

		if (column->cut && column->width > max(column->least, MIN_CUT_WIDTH) && claim > most) {
			found = column;
			most = claim;
		}
	}
	return found;
}

void columns_fit(struct columns *columns, int width, int used)
{
	struct column *end = columns->items + columns->nr, *column;
	int excess = used - width;

	columns->fitted = width;
	for (column = columns->items; column < end; column++) {
		if (!width || column->cut)
			column->width = min(column->width, width ?: MAX_PADDED_WIDTH);
		excess += COLUMN_GAP + column->width;
	}
	for (column = columns->items; width && excess > 0 && column < end; column++) {
		if (column->least && column->least < column->width) {
			excess -= column->width - column->least;
			column->width = column->least;
		}
	}
	while (width && excess-- > 0 && (column = widest(columns)))
		column->width--;
}

/* Write the start of @text that takes at most @room, and return its width. */
static int put_head(const char *text, int room, FILE *out)
{
	const char *end = text;
	int width = 0;

	for (const char *next = text; *next; end = next) {
		int more = step(&next);

		if (width + more > room)
			break;
		width += more;
	}
	fwrite(text, 1, end - text, out);
	return width;
}

/* The same for the end of a @text of @width */
static int put_tail(const char *text, int width, int room, FILE *out)
{
	while (width > room)
		width -= step(&text);
	fputs(room ? text : "", out);
	return width;
}

static int put_cut(const struct column *column, const char *text, int width, FILE *out)
{
	int room = max(column->width - (int)strlen(MARK), 0), head = 0;

	if (column->cut != CUT_START)
		head = put_head(text, column->cut == CUT_END ? room : room * 2 / 5, out);
	fputs(MARK, out);
	return head + strlen(MARK) + put_tail(text, width, column->cut == CUT_END ? 0 : room - head, out);
}

void columns_put_bare(const struct columns *columns, int index, const char *text, FILE *out)
{
	const struct column *column = &columns->items[index];
	int width = text_width(text);


	if (columns->fitted && column->cut && width > column->width)
		width = put_cut(column, text, width, out);
	else
		fputs(text, out);
	if (index < columns->nr - 1)
		fprintf(out, "%*s", max(column->width - width, 0), "");
}

void columns_put(const struct columns *columns, int column, const char *text, FILE *out)
{
	fprintf(out, "%*s", COLUMN_GAP, "");
	columns_put_bare(columns, column, text, out);
}

/* Where the first line of @text ends. A word that is longer than @room stays whole. */
static const char *line_end(const char *text, int room)
{
	const char *blank = NULL;
	int width = 0;

	while (*text && (width <= room || !blank)) {
		if (*text == ' ')
			blank = text;
		width += step(&text);
	}
	return width > room && blank ? blank : text;
}

void put_wrapped(FILE *out, const char *prefix, const char *text, int width)
{
	const char *indent = "";

	do {
		const char *end = line_end(text, width ? width - (int)(strlen(prefix) + strlen(indent)) : INT_MAX);

		fprintf(out, "%s%s%.*s\n", prefix, indent, (int)(end - text), text);
		text = end + strspn(end, " ");
		indent = "  ";
	} while (*text);
}
