/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The rule for code that has no unwind table. Its instructions are followed from the address
 * to where the function returns, and what they do to the stack on the way shows where the
 * return address is. That needs no symbol, and holds in a prologue or an epilogue too.
 */
#ifndef MMAP3_UNWIND_TRACE_H
#define MMAP3_UNWIND_TRACE_H

#include "rule.h"

/**
 * struct code_position - where a function is to go on
 * @code: the bytes around it, with no other code's table covering them
 * @offset: of its next instruction in @code
 * @start: the offset of the function, if that is @start_known
 * @end: that of the first byte past it, or else past @code
 * @after_call: @offset is a return address
 */
struct code_position {
	struct view code;
	__u64 offset, start, end;
	bool start_known, after_call;
};

/* Fill in the zeroed @rule, or return false if no path shows it. *@steps counts the instructions. */
bool mmap3_trace_code(const struct arch *arch, const struct code_position *position, struct rule *rule,
		      __u64 *steps);

#endif /* MMAP3_UNWIND_TRACE_H */
