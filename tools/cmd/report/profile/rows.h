/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Summing stacks into the rows of a table. */
#ifndef MMAP3_CMD_REPORT_PROFILE_ROWS_H
#define MMAP3_CMD_REPORT_PROFILE_ROWS_H

#include "profile.h"

/**
 * struct row - a line of a table; fields that are not sorted by are zero
 * @total: of the stacks that it appears in, each counted once
 * @doubtful: how many of @self's samples are
 * @last_stack: the one that was added to @total last
 */
struct row {
	const char *comm, *source;
	__u32 event, pid, tid, object, function, line, life;
	struct counts self, total;
	__u64 doubtful;
	const struct stack *last_stack;
};

/* Returns the number of rows, which are by event and then heaviest first. The caller frees them. */
size_t profile_rows(const struct profile *p, const struct sort_order *order, struct row **rows);

#endif /* MMAP3_CMD_REPORT_PROFILE_ROWS_H */
