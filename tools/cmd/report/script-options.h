/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The command line of mmap3 script. */
#ifndef MMAP3_CMD_REPORT_SCRIPT_OPTIONS_H
#define MMAP3_CMD_REPORT_SCRIPT_OPTIONS_H

#include "request.h"

/* Returns -1 if there are samples to print, or else the exit status. */
int script_parse_options(int argc, char **argv, struct report_request *request);

#endif /* MMAP3_CMD_REPORT_SCRIPT_OPTIONS_H */
