/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The value of --switch-output: "signal", a size, a time, or several of them. */
#ifndef MMAP3_RECORD_TRIGGERS_H
#define MMAP3_RECORD_TRIGGERS_H

#include "cli/cli.h"

/* Returns 0 or, having said why, EXIT_USAGE. */
int parse_triggers(const char *text, struct mmap3_session_opts *opts);
/* Whether @text is meant as such a value, though it may be a bad one */
bool is_trigger(const char *text);

#endif /* MMAP3_RECORD_TRIGGERS_H */
