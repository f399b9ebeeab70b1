/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The tables of the text format, one for each event. */
#ifndef MMAP3_CMD_REPORT_FORMATS_TABLES_H
#define MMAP3_CMD_REPORT_FORMATS_TABLES_H

#include "report/profile/labels.h"

void write_tables(const struct profile *p, const struct sort_order *order, FILE *out);
/* A blank line, and the event's name unless the summary has given it */
void begin_table(const struct profile *p, __u32 event, FILE *out);
/* For the caller to free. A name that is wider than a nonzero @room loses its brackets, before it is cut. */
char *symbol_cell(const struct function *function, int room);

#endif /* MMAP3_CMD_REPORT_FORMATS_TABLES_H */
