/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The options of "mmap3 record". */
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
	/* The name of the last file that the flight recorder has finished */
	char last_file[PATH_MAX];
	int ready_fd;
	bool help;
};

/* For -h, it prints the usage and sets @r->help. Returns 0 or, having said why, an exit status. */
int parse_request(struct request *r, int argc, char **argv);
void free_request(struct request *r);

#endif /* MMAP3_RECORD_OPTIONS_H */
