/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Making rules of what libdw reads from a function's call frame information (CFI). */
#ifndef MMAP3_UNWIND_CFI_H
#define MMAP3_UNWIND_CFI_H

#include <elfutils/libdw.h>

#include "rule.h"

/**
 * struct cfi_reading - a pass over one function; zero it, and set the first three members
 * @offset: where the next row begins
 * @pushed: a bit for each register that is saved, and has been so above the stack pointer
 * @rule: with @ops, the row that was read last
 */
struct cfi_reading {
	Dwarf_CFI *cfi;
	const struct arch *arch;
	bool signal_frame;
	__u64 offset, pushed;
	struct rule rule;
	struct op ops[MAX_RULE_OPS];
};

/* Read the row at @offset, and move that on. Returns false if the table is damaged. */
bool mmap3_cfi_next_row(struct cfi_reading *reading);

#endif /* MMAP3_UNWIND_CFI_H */
