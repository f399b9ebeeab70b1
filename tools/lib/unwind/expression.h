/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* DWARF expressions, as unwind tables use them for PLTs, signal frames and realigned stacks. */
#ifndef MMAP3_UNWIND_EXPRESSION_H
#define MMAP3_UNWIND_EXPRESSION_H

#include "state.h"

/* There is no operation that jumps, so the time is bounded by @nr. */
enum lack mmap3_evaluate(struct unwind_state *state, const struct op *ops, size_t nr, __u64 *result);

#endif /* MMAP3_UNWIND_EXPRESSION_H */
