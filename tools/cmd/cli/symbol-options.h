/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The options that say where to look for the files behind a recording. */
#ifndef MMAP3_CMD_CLI_SYMBOL_OPTIONS_H
#define MMAP3_CMD_CLI_SYMBOL_OPTIONS_H

#include "cli.h"

/* A subcommand numbers its own long options from OPT_FIRST_OWN on. */
enum {
	OPT_SYMFS = 256, OPT_KALLSYMS, OPT_CACHE_DIR, OPT_NO_CACHE, OPT_NO_DEBUGINFOD, OPT_TRUST_FILES,
	OPT_FIRST_OWN,
};

#define SYMBOL_SHORT_OPTIONS "k:"

#define SYMBOL_LONG_OPTIONS \
	{ "symfs", required_argument, NULL, OPT_SYMFS }, \
	{ "vmlinux", required_argument, NULL, 'k' }, \
	{ "kallsyms", required_argument, NULL, OPT_KALLSYMS }, \
	{ "cache-dir", required_argument, NULL, OPT_CACHE_DIR }, \
	{ "no-cache", no_argument, NULL, OPT_NO_CACHE }, \
	{ "no-debuginfod", no_argument, NULL, OPT_NO_DEBUGINFOD }, \
	{ "trust-files", no_argument, NULL, OPT_TRUST_FILES }

#define SYMBOL_OPTIONS_USAGE \
	"      --symfs DIR        look for files under DIR first\n" \
	"  -k, --vmlinux FILE     the recorded kernel's image\n" \
	"      --kallsyms FILE    a copy of the recorded kernel's /proc/kallsyms\n" \
	"      --cache-dir DIR    the symbol cache to look in\n" \
	"      --no-cache         look neither in our cache nor in perf's\n" \
	"      --no-debuginfod    ignore DEBUGINFOD_URLS\n" \
	"      --trust-files      believe inodes and times where the kernel does not vouch for them\n"

/* With these, the symbolizer tells the user of its downloads and waits. */
struct mmap3_symbolizer_opts default_symbol_options(void);
/* Takes what cmd_getopt() returned, and gives an exit status: EXIT_USAGE for any other option. */
int parse_symbol_option(int option, struct mmap3_symbolizer_opts *opts);

#endif /* MMAP3_CMD_CLI_SYMBOL_OPTIONS_H */
