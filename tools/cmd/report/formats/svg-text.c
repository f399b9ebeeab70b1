// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * SVG can neither wrap text nor end it in an ellipsis, so each text is written
 * twice, in a <switch>. Browsers take the first form, which is HTML. They fit
 * it to the space that it has, in the font that they have, and without a
 * script. Image viewers and converters take the second, a <text> that is cut
 * here for a page of PAGE_WIDTH.
 */
#include "svg-text.h"

#define ELLIPSIS	"\xe2\x80\xa6"
#define TITLE_HEIGHT	24

/* In pixels: the space between the margins, and that on either side of a label */
#define GRAPH_WIDTH	(PAGE_WIDTH * 0.98)
#define LABEL_MARGIN	3

/* In pixels, rounded up: a character of the labels' font, and an average one of the others */
#define LABEL_COLUMN	7.3
#define NOTE_COLUMN	6.5
#define TITLE_COLUMN	11

/* A screen of 320 pixels holds this much of a paragraph in a line, given that words stay whole. */
#define PHONE_COLUMNS	42

/* escaped() leaves markup, and the two noncharacters that XML forbids. */
static void put_until(FILE *out, const char *text, const char *end)
{
	for (; text < end; text++) {
		if (strchr("<>&\"'", *text)) {
			fprintf(out, "&#%d;", *text);
		} else if (!strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3)) {
			fprintf(out, "\\xef\\xbf\\x%x", (unsigned char)text[2]);
			text += 2;
		} else {
			putc(*text, out);
		}
	}
}

void svg_put_text(FILE *out, const char *text)
{
	put_until(out, text, text + strlen(text));
}

/* Errs on the wide side: no character below the Hangul letters is wide, and most above are. */
static int columns_of(__u32 c)
{
	if (c == 0xfffe || c == 0xffff)
		return strlen("\\xef\\xbf\\xbf");
	if (c >= 0x300 && c < 0x370)
		return 0;
	return c < 0x1100 ? 1 : 2;
}

/* Returns the end of the whole characters that fit into @columns. */
static const char *end_of_fit(const char *text, int columns)
{
	while (*text) {
		__u32 c;
		size_t len = utf8_char(text, &c);

		columns -= columns_of(c);
		if (columns < 0)
			break;
		text += len ?: 1;
	}
	return text;
}

/* Writes nothing if not even one character fits before the ellipsis. */
static void put_cut(FILE *out, const char *text, int columns, const char *x, int y, const char *class)
{
	const char *end = end_of_fit(text, columns);

	if (*end)
		end = end_of_fit(text, columns - 1);
	if (end == text)
		return;
	fprintf(out, "<text class=\"%s\" x=\"%s\" y=\"%d\">", class, x, y);
	put_until(out, text, end);
	fprintf(out, "%s</text>", *end ? ELLIPSIS : "");
}

void svg_put_label(FILE *out, const char *text, double share)
{
	double room = GRAPH_WIDTH * share / 100 - 2 * LABEL_MARGIN;

	fputs("<switch><foreignObject requiredExtensions=\"" XHTML "\" width=\"100%\" height=\"100%\">", out);
	fputs("<p xmlns=\"" XHTML "\">", out);
	svg_put_text(out, text);
	fputs("</p></foreignObject>", out);
	put_cut(out, text, room / LABEL_COLUMN, "3", 13, "label");
	fputs("</switch>", out);
}

static int paragraph_height(const struct paragraph *paragraph)
{
	int height = 0;

	if (paragraph->is_title)
		return TITLE_HEIGHT;
	for (const char *rest = paragraph->text; *rest; rest = end_of_fit(rest, PHONE_COLUMNS))
		height += ROW_HEIGHT;
	return height;
}

int svg_paragraphs_height(const struct paragraph *list, size_t nr)
{
	int height = 0;

	for (size_t i = 0; i < nr; i++)
		height += paragraph_height(&list[i]);
	return height;
}

static const char *paragraph_class(const struct paragraph *paragraph)
{
	return paragraph->is_title ? "title" : "note";
}

static void put_plain_paragraphs(FILE *out, const struct paragraph *list, size_t nr, int y)
{
	fputs("<g>\n", out);
	for (size_t i = 0; i < nr; i++) {
		int columns = GRAPH_WIDTH / (list[i].is_title ? TITLE_COLUMN : NOTE_COLUMN);

		y += list[i].is_title ? TITLE_HEIGHT : ROW_HEIGHT;
		put_cut(out, list[i].text, columns, "1%", y - 5, paragraph_class(&list[i]));
		putc('\n', out);
	}
	fputs("</g>", out);
}

void svg_put_paragraphs(FILE *out, const struct paragraph *list, size_t nr, int y)
{
	fputs("<switch><foreignObject requiredExtensions=\"" XHTML "\" x=\"1%\" width=\"98%\"", out);
	fprintf(out, " y=\"%d\" height=\"%d\">\n", y, svg_paragraphs_height(list, nr));
	for (size_t i = 0; i < nr; i++) {
		fprintf(out, "<p xmlns=\"" XHTML "\" class=\"%s\">", paragraph_class(&list[i]));
		svg_put_text(out, list[i].text);
		fputs("</p>\n", out);
	}
	fputs("</foreignObject>", out);
	put_plain_paragraphs(out, list, nr, y);
	fputs("</switch>\n", out);
}
