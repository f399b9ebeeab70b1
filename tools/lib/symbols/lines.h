/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Reading a text file of any size line by line, in bounded memory. */
#ifndef MMAP3_LINES_H
#define MMAP3_LINES_H

#include <stdbool.h>
#include <linux/types.h>

/* Returns zero to go on. @whole is false if the file ends without a line break. */
typedef int (*line_fn)(char *line, bool whole, void *ctx);

int mmap3_for_each_line(int fd, line_fn fn, void *ctx);
char *mmap3_parse_hex_field(char *text, __u64 *value);

#endif /* MMAP3_LINES_H */
