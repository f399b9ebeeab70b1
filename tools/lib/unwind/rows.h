/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The rules in an unwind table. A function's are all derived when one is first needed, and kept. */
#ifndef MMAP3_UNWIND_ROWS_H
#define MMAP3_UNWIND_ROWS_H

#include "names/eh-frame.h"
#include "rule.h"

/* @rule holds from this offset in its function up to that of the next row. */
struct row {
	__u64 offset;
	const struct rule *rule;
};

/* Where the rows of a function are. @nr is 0 until they have been derived. */
struct row_span {
	__u32 first, nr;
};

/* A zeroed one is empty. It owns the bytes of @entries. @spans has an item for each of @functions. */
struct unwind_table {
	struct frame_table entries;
	struct ranges functions;
	struct row_span *spans;
	struct row *rows;
	size_t nr_rows, rows_capacity;
};

/* Copy .eh_frame, or .debug_frame, if the image has it. Both fail only with -ENOMEM. */
int mmap3_table_read_eh_frame(struct unwind_table *table, const struct image *image);
int mmap3_table_read_debug_frame(struct unwind_table *table, const struct image *image);
/* The rule at @addr in @function, which is one of the table's; or NULL without memory */
const struct rule *mmap3_table_rule(struct unwind_table *table, const struct arch *arch,
				    struct rule_store *store, const struct range *function, __u64 addr);
void mmap3_table_release(struct unwind_table *table);

#endif /* MMAP3_UNWIND_ROWS_H */
