/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* One function for each output format. The caller checks @out for errors afterwards. */
#ifndef MMAP3_CMD_REPORT_FORMATS_WRITERS_H
#define MMAP3_CMD_REPORT_FORMATS_WRITERS_H

#include "report/profile/labels.h"

void write_text(const struct profile *p, FILE *out);
void write_folded(const struct profile *p, FILE *out);
void write_svg(const struct profile *p, FILE *out);
void write_pprof(const struct profile *p, FILE *out);
void write_firefox(const struct profile *p, FILE *out);
void write_json(const struct profile *p, FILE *out);
void write_script(const struct profile *p, FILE *out);

/* Whether the periods of @event, which may be NULL, are nanoseconds */
static inline bool is_clock(const struct mmap3_event *event)
{
	return event && event->attr->type == PERF_TYPE_SOFTWARE &&
	       (event->attr->config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

#endif /* MMAP3_CMD_REPORT_FORMATS_WRITERS_H */
