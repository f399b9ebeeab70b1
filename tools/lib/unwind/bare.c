// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "bare.h"

#define WORK_PER_STEP		8
#define WORK_PER_TRACE		256

/* How far into a function its prologue is sought */
#define MAX_PROLOGUE		128

static bool has_frame_pointer(const struct arch *arch, const struct code_position *position)
{
	return position->start_known && position->start < position->offset &&
	       arch->sets_frame_pointer(&position->code, position->start,
					min(position->offset, position->start + MAX_PROLOGUE));
}

static const struct rule *derive(const struct arch *arch, struct rule_store *store,
				 const struct code_position *position, bool generated)
{
	struct rule rule = {};
	__u64 steps = 0;

	if (!store_spend(store, WORK_PER_TRACE))
		return mmap3_rule_ending(MMAP3_END_NO_RULE);
	if (arch->is_sigreturn(&position->code, position->offset)) {
		mmap3_rule_for_sigreturn(arch, &rule);
	} else if (!mmap3_trace_code(arch, position, &rule, &steps)) {
		if (generated || has_frame_pointer(arch, position))
			mmap3_rule_for_frame_pointer(arch, &rule);
		else
			rule = *mmap3_rule_ending(MMAP3_END_NO_RULE);
	}
	store_spend(store, WORK_PER_STEP * steps);
	return mmap3_rule_intern(store, &rule);
}

static bool same_position(const struct bare_rule *a, const struct bare_rule *b)
{
	return a->where == b->where && a->after_call == b->after_call;
}

const struct rule *mmap3_bare_rule(struct bare_rules *rules, const struct arch *arch, struct rule_store *store,
				   const struct code_position *position, bool generated)
{
	struct bare_rule *known, key = {
		.where = (uintptr_t)position->code.bytes + position->offset, .after_call = position->after_call,
	};

	known = table_intern(&rules->known, key.where, same_position, &key);
	if (known && !known->rule)
		known->rule = derive(arch, store, position, generated);
	return known ? known->rule : NULL;
}
