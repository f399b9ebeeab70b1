/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Reading a text file of any size line by line, in bounded memory. */
#ifndef MMAP3_BASE_LINES_H
#define MMAP3_BASE_LINES_H

#include "util.h"

/* Returns 0 to continue. @whole is false for a last line that has no line break. */
typedef int (*line_fn)(char *line, bool whole, void *ctx);

/*
 * Call @fn for each line, without its LF, CRLF or CR. Empty lines and lines over
 * 64 KiB are skipped. Returns the first nonzero result of @fn, an error, or 0.
 */
int mmap3_for_each_line(int fd, line_fn fn, void *ctx);

/* Parse a hex number of at most 64 bits, with or without 0x. Returns its end, or NULL. */
char *mmap3_parse_hex(char *text, __u64 *value);
/* The same, for a number that blanks must follow. Returns the start of the next field. */
char *mmap3_parse_hex_field(char *text, __u64 *value);

#endif /* MMAP3_BASE_LINES_H */
