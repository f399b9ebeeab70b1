/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The command line of mmap3 report. */
#ifndef MMAP3_CMD_REPORT_OPTIONS_H
#define MMAP3_CMD_REPORT_OPTIONS_H

#include "formats/formats.h"

/* @output is NULL for standard output. @inlining is what the user has said of inlined functions. */
struct report_request {
	struct report_settings settings;
	const struct format *format;
	const char *output;
	enum { INLINE_BY_FORMAT, INLINE_ALWAYS, INLINE_NEVER } inlining;
};

/* Returns -1 if there is a report to make, or else the exit status. */
int report_parse_options(int argc, char **argv, struct report_request *request);

#endif /* MMAP3_CMD_REPORT_OPTIONS_H */
