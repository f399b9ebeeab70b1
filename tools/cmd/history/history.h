/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* mmap3 maps --history: every mapping's life. */
#ifndef MMAP3_CMD_HISTORY_H
#define MMAP3_CMD_HISTORY_H

#include "cli/cli.h"

/* For a --time that precedes the recording */
#define TIME_ADVICE	"; seconds from its start take a plus sign, as in --time +0.5"

/* @pid counts only with @one_pid. */
struct history_request {
	const char *path;
	__u64 until;
	__u32 pid;
	bool one_pid, json;
};

/* show.c: returns an exit status. */
int show_history(const struct history_request *request);

#endif /* MMAP3_CMD_HISTORY_H */
