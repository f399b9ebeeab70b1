/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Choosing the event to show. Counts of different events cannot be added. */
#ifndef MMAP3_CMD_REPORT_PROFILE_EVENTS_H
#define MMAP3_CMD_REPORT_PROFILE_EVENTS_H

#include "profile.h"

/*
 * Drop the stacks of all events but one, unless the report is a @table of all. Returns
 * an exit status. On a hybrid machine, an event of each kind of core counts as one.
 */
int profile_choose_event(struct profile *p, bool table);

#endif /* MMAP3_CMD_REPORT_PROFILE_EVENTS_H */
