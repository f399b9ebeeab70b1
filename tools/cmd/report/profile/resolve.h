/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Naming each frame, once the whole recording is known. */
#ifndef MMAP3_CMD_REPORT_PROFILE_RESOLVE_H
#define MMAP3_CMD_REPORT_PROFILE_RESOLVE_H

#include "profile.h"

int profile_resolve(struct profile *p);
/* Then, once the stacks are chosen: count the samples in all, and those that are doubtful or have no name. */
void profile_count(struct profile *p);

#endif /* MMAP3_CMD_REPORT_PROFILE_RESOLVE_H */
