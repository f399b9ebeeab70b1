/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The rules for bare code, which no unwind table covers: assembly, PLTs, and what a JIT generates. */
#ifndef MMAP3_UNWIND_BARE_H
#define MMAP3_UNWIND_BARE_H

#include "trace.h"

/* @where identifies the position among all that one store has. */
struct bare_rule {
	uintptr_t where;
	bool after_call;
	const struct rule *rule;
};

/* A zeroed one is empty. */
struct bare_rules {
	TABLE(struct bare_rule) known;
};

/*
 * The rule at @position, whose bytes must stay where they are; or NULL without memory. Where
 * the instructions do not show it, it is by the frame pointer if the function has set one up,
 * or if the code is @generated: runtimes that want to be profiled keep one.
 */
const struct rule *mmap3_bare_rule(struct bare_rules *rules, const struct arch *arch, struct rule_store *store,
				   const struct code_position *position, bool generated);

#endif /* MMAP3_UNWIND_BARE_H */
