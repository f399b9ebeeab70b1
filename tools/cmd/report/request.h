/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the user asks of report or script, and the options that the two have in common. */
#ifndef MMAP3_CMD_REPORT_REQUEST_H
#define MMAP3_CMD_REPORT_REQUEST_H

#include "cli/symbol-options.h"
#include "formats/formats.h"

/* @output is NULL for standard output. @inlining is what the user has said of inlined functions. */
struct report_request {
	struct report_settings settings;
	const struct format *format;
	const char *output;
	enum { INLINE_BY_FORMAT, INLINE_ALWAYS, INLINE_NEVER } inlining;
};

enum {
	OPT_PID = OPT_FIRST_OWN, OPT_TID, OPT_TIME, OPT_DSOS, OPT_TRUST_PATHS, OPT_NO_DEMANGLE, OPT_INLINE,
	OPT_NO_INLINE, OPT_FIRST_UNSHARED,
};

#define SHARED_SHORT_OPTIONS "o:i:c:e:S:h" SYMBOL_SHORT_OPTIONS

#define SHARED_LONG_OPTIONS \
	{ "output", required_argument, NULL, 'o' }, \
	{ "input", required_argument, NULL, 'i' }, \
	{ "pid", required_argument, NULL, OPT_PID }, \
	{ "tid", required_argument, NULL, OPT_TID }, \
	{ "comms", required_argument, NULL, 'c' }, \
	{ "symbols", required_argument, NULL, 'S' }, \
	{ "dsos", required_argument, NULL, OPT_DSOS }, \
	{ "time", required_argument, NULL, OPT_TIME }, \
	{ "event", required_argument, NULL, 'e' }, \
	{ "inline", no_argument, NULL, OPT_INLINE }, \
	{ "no-inline", no_argument, NULL, OPT_NO_INLINE }, \
	{ "trust-paths", no_argument, NULL, OPT_TRUST_PATHS }, \
	{ "no-demangle", no_argument, NULL, OPT_NO_DEMANGLE }, \
	{ "help", no_argument, NULL, 'h' }, \
	SYMBOL_LONG_OPTIONS

#define SHARED_USAGE \
	"Samples:\n" \
	"  -i, --input FILE       the same as FILE\n" \
	"      --pid PID,...      only these processes\n" \
	"      --tid TID,...      only these threads\n" \
	"  -c, --comms NAME,...   only threads of these names\n" \
	"  -S, --symbols NAME,... only samples in these functions; * and ? are wildcards\n" \
	"      --dsos NAME,...    only samples in these files\n" \
	"      --time START,END   either may be empty: +1.5,+3 or 1500ms,3s from the start,\n" \
	"                         -5s, from the end, 10%,20%, or times as dump prints them.\n" \
	"                         Also perf's 10%-20% and 10%/2\n" \
	"  -e, --event NAME       only this event\n" \
	"Symbols:\n" \
	SYMBOL_OPTIONS_USAGE \
	"      --trust-paths      take a file that cannot be verified, and mark its names\n" \
	"      --no-demangle      leave mangled names as they are\n"

void request_init(struct report_request *request);
void request_release(struct report_request *request);
/* These two return an exit status. The first takes what cmd_getopt() returned. */
int request_parse_option(struct report_request *request, int option);
/* After the last option, and once the format is known: take FILE, and set what follows from the rest. */
int request_complete(struct report_request *request, int argc, char **argv);

#endif /* MMAP3_CMD_REPORT_REQUEST_H */
