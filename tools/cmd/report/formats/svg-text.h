/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The text of a flame graph. Every string here is from escaped(). */
#ifndef MMAP3_CMD_REPORT_FORMATS_SVG_TEXT_H
#define MMAP3_CMD_REPORT_FORMATS_SVG_TEXT_H

#include "cli/cli.h"

#define XHTML		"http://www.w3.org/1999/xhtml"

/* In pixels. A browser's window overrides the width. */
#define PAGE_WIDTH	1000
#define ROW_HEIGHT	17

/* A paragraph above or below the boxes. A title is cut to one line, and the others wrap. */
struct paragraph {
	char *text;
	bool is_title;
};

void svg_put_text(FILE *out, const char *text);

/* Writes the label of a box that takes @share percent of the graph's width. */
void svg_put_label(FILE *out, const char *text, double share);

/* The height that the paragraphs need on a phone, where they wrap the most */
int svg_paragraphs_height(const struct paragraph *list, size_t nr);
void svg_put_paragraphs(FILE *out, const struct paragraph *list, size_t nr, int y);

#endif /* MMAP3_CMD_REPORT_FORMATS_SVG_TEXT_H */
