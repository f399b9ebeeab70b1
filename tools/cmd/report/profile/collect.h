/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Reading the samples into counted stacks. This is where a report spends its time. */
#ifndef MMAP3_CMD_REPORT_PROFILE_COLLECT_H
#define MMAP3_CMD_REPORT_PROFILE_COLLECT_H

#include "profile.h"

/* Read the whole recording. Returns 0 or the reader's error. */
int profile_collect(struct profile *p);
/* Drop the stacks of all other events. */
void profile_keep_event(struct profile *p, unsigned int event);

#endif /* MMAP3_CMD_REPORT_PROFILE_COLLECT_H */
