/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* --callers and --callees in the text format. */
#ifndef MMAP3_CMD_REPORT_FORMATS_CALL_TREES_H
#define MMAP3_CMD_REPORT_FORMATS_CALL_TREES_H

#include "report/profile/profile.h"

void write_calls(const struct profile *p, enum call_side direction, FILE *out);

#endif /* MMAP3_CMD_REPORT_FORMATS_CALL_TREES_H */
