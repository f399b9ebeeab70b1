/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Fitting tables into a terminal. All text here is escaped already, and a width of 0 is no limit. */
#ifndef MMAP3_CMD_CLI_COLUMNS_H
#define MMAP3_CMD_CLI_COLUMNS_H

#include "cli.h"

#define MAX_COLUMNS	16
#define COLUMN_GAP	2

/* Which part of a cell gives way to ".." if it is too wide */
enum cut { CUT_NEVER, CUT_START, CUT_MIDDLE, CUT_END };

/* @least: it is cut to this before any other column is cut at all; 0 for none */
struct column {
	int width, least;
	enum cut cut;
};

/* Set @nr and each column's @cut, measure every cell, and then fit them. */
struct columns {
	struct column items[MAX_COLUMNS];
	int nr;
	bool fitted;
};

/* 0 unless @fd is a terminal */
int terminal_width(int fd);
/* How many cells of a terminal @text takes */
int text_width(const char *text);

void columns_measure(struct columns *columns, int column, const char *text);
/* Narrow them, so that they take @width less the @used cells before them, if they can. */
void columns_fit(struct columns *columns, int width, int used);
/* The cell, padded unless it is the last. The second writes the gap before it too. */
void columns_put_bare(const struct columns *columns, int column, const char *text, FILE *out);
void columns_put(const struct columns *columns, int column, const char *text, FILE *out);

/* @text and a line break after @prefix. It is wrapped between words, and each line has the prefix. */
void put_wrapped(FILE *out, const char *prefix, const char *text, int width);

#endif /* MMAP3_CMD_CLI_COLUMNS_H */
