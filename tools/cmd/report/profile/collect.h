/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Reading the samples into counted stacks. This is where a report spends its time. */
#ifndef MMAP3_CMD_REPORT_PROFILE_COLLECT_H
#define MMAP3_CMD_REPORT_PROFILE_COLLECT_H

#include "profile.h"

/*
 * Read the whole recording. Returns 0 or the reader's error. With @may_restart it gives up, and
 * returns -ERESTART, if the reader turns out to need a larger queue to put the records in order.
 */
int profile_collect(struct profile *p, bool may_restart);

#endif /* MMAP3_CMD_REPORT_PROFILE_COLLECT_H */
