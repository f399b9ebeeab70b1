/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A rule says how to get from the registers at one address to those of the caller. As in
 * DWARF, it first gives the CFA, which is the stack pointer before the call.
 */
#ifndef MMAP3_UNWIND_RULE_H
#define MMAP3_UNWIND_RULE_H

#include <mmap3/frames.h>

#include "arch.h"
#include "table.h"

/* For all the expressions of one rule together */
#define MAX_RULE_OPS	64

/* As the base of a place */
#define BASE_CFA	NR_REGS

/* One operation of a DWARF expression */
struct op {
	__u64 atom, first, second;
};

/**
 * struct place - where the caller's @reg is
 * @base: a register or BASE_CFA, to which @offset is added
 * @in_memory: the result is the address of the value
 * @nr_ops: if not 0, the result is that of so many of the rule's operations, from index @offset on
 */
struct place {
	__u8 reg, base, in_memory, nr_ops;
	__s32 offset;
};

enum rule_kind {
	RULE_PLAIN,
	/* The caller was interrupted by a signal, and made no call. */
	RULE_SIGNAL,
	/* The frame pointer leads to the caller, if the function has set it up by now. */
	RULE_FRAME_POINTER,
	/* The function has no caller. */
	RULE_OUTERMOST,
	/* The caller cannot be found, for the reason in @end. */
	RULE_NONE,
};

/**
 * struct rule
 * @kept: a bit for each register that has the caller's value
 * @unknown_sp: @cfa is only a base for the places, and not the caller's stack pointer
 * @assumed: nothing has shown that the code sets up the frame pointer which the rule follows
 * @places: the others that are known, among them the pc. The stack pointer defaults to the CFA.
 */
struct rule {
	__u64 kept;
	__u8 kind, end, nr_places, nr_ops, unknown_sp, assumed, unused[2];
	struct place cfa, places[NR_REGS];
	struct op *ops;
};

/**
 * struct rule_store - a file's distinct rules; zero it
 * @work: what deriving them has cost, in units of about one byte of a table
 */
struct rule_store {
	TABLE(struct rule *) rules;
	__u64 work;
};

/* A few seconds' worth. The largest real programs take a small part of it. */
#define MAX_WORK	(1ULL << 29)

/* Account for @work. Returns false once the file has had all that it may. */
static inline bool store_spend(struct rule_store *store, __u64 work)
{
	store->work += work;
	return store->work <= MAX_WORK;
}

static inline void rule_add(struct rule *rule, struct place place)
{
	rule->places[rule->nr_places++] = place;
}

/* A lasting copy of @rule and its operations, or NULL without memory */
const struct rule *mmap3_rule_intern(struct rule_store *store, const struct rule *rule);
void mmap3_rule_store_release(struct rule_store *store);

/* The rule that ends a stack for this reason or, with MMAP3_END_NONE, at its outermost frame */
const struct rule *mmap3_rule_ending(enum mmap3_stack_end end);
/* These two fill in a zeroed rule. */
void mmap3_rule_for_frame_pointer(const struct arch *arch, struct rule *rule, bool assumed);
void mmap3_rule_for_sigreturn(const struct arch *arch, struct rule *rule);

#endif /* MMAP3_UNWIND_RULE_H */
