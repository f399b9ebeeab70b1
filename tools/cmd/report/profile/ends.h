/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Which stacks are not whole, and why. */
#ifndef MMAP3_CMD_REPORT_PROFILE_ENDS_H
#define MMAP3_CMD_REPORT_PROFILE_ENDS_H

#include "profile.h"

/* Correct each stack's end by the names of its frames, and count the early ones, most first. */
void profile_review_ends(struct profile *p);

#endif /* MMAP3_CMD_REPORT_PROFILE_ENDS_H */
