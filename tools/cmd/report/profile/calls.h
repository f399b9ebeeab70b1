/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The tree of the callers of a function, or of what it calls. */
#ifndef MMAP3_CMD_REPORT_PROFILE_CALLS_H
#define MMAP3_CMD_REPORT_PROFILE_CALLS_H

#include "profile.h"

/**
 * struct call - a line of such a tree. A function that calls itself directly is one line.
 * @function: its index, unless the line says why callers are missing (@end) or is for @others
 * @others: it stands for this many branches that the limits leave out, if they add up to enough
 * @depth: 0 for the function that was asked for
 * @self: of the stacks that have no more in this direction
 * @doubtful: how many of @total's samples are
 * @is_last: of its parent's branches; @is_only if it is the first too
 */
struct call {
	__u32 event, function, others, depth;
	struct counts self, total;
	__u64 doubtful;
	__u8 end;
	bool is_last, is_only;
};

/*
 * Returns the number of lines, in which each is followed by its branches, heaviest first. The caller
 * frees them. Without a limit from the user, branches below @least_percent of their root are left out.
 */
size_t profile_calls(const struct profile *p, enum call_side direction, double least_percent, struct call **calls);

#endif /* MMAP3_CMD_REPORT_PROFILE_CALLS_H */
