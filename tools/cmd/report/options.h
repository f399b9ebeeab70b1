/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The command line of mmap3 report. */
#ifndef MMAP3_CMD_REPORT_OPTIONS_H
#define MMAP3_CMD_REPORT_OPTIONS_H

#include "request.h"

/* Returns -1 if there is a report to make, or else the exit status. */
int report_parse_options(int argc, char **argv, struct report_request *request);

#endif /* MMAP3_CMD_REPORT_OPTIONS_H */
