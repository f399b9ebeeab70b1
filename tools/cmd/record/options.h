/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The options of "mmap3 record". The functions that return an int give 0 or, having said why, an exit status. */
#ifndef MMAP3_RECORD_OPTIONS_H
#define MMAP3_RECORD_OPTIONS_H

#include "cli/cli.h"

struct request {
	struct mmap3_session_opts opts;
	enum mmap3_log_level verbosity;
	pid_t *pids;
	size_t pids_capacity;
	char *events, *cpus;
	size_t nr_unkept, nr_files;
	int ready_fd;
	bool help;
};

/* triggers.c */
int parse_triggers(const char *text, struct mmap3_session_opts *opts);
/* Whether @text is meant as a value of --switch-output, though it may be a bad one */
bool is_trigger(const char *text);

/* options.c: for -h, it prints the usage and sets @r->help. */
int parse_request(struct request *r, int argc, char **argv);
void free_request(struct request *r);

#endif /* MMAP3_RECORD_OPTIONS_H */
