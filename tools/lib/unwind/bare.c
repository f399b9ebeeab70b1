// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "bare.h"

#define WORK_PER_STEP		8
#define WORK_PER_TRACE		256

/* In how many of a function's instructions its prologue is sought */
#define MAX_PROLOGUE		128

#define NOT_SAVED		INT64_MIN

/* What a function's first instructions do with the frame pointer. HotSpot's by default only save it. */
enum prologue { SETS_IT_UP, ONLY_SAVES_IT, DOES_NOT_TELL };

/* A prologue saves the frame pointer, and points it there. *@saved_at is relative to the stack pointer. */
static bool completes_prologue(const struct effect *effect, __s64 *saved_at)
{
	bool by_sp = effect->base == STACK_POINTER;

	if (effect->reg == FRAME_POINTER && by_sp && effect->kind == EFFECT_STORE)
		*saved_at = effect->offset;
	else if (effect->reg == STACK_POINTER && *saved_at != NOT_SAVED)
		*saved_at = by_sp && effect->kind == EFFECT_SET ? *saved_at - effect->offset : NOT_SAVED;
	return effect->reg == FRAME_POINTER && by_sp && effect->kind == EFFECT_SET && effect->offset == *saved_at;
}

static enum prologue read_prologue(const struct arch *arch, const struct code_position *position, __u64 *steps)
{
	__u64 offset = position->start;
	__s64 saved_at = NOT_SAVED;
	bool saved = false, set = false;

	for (int n = 0; position->start_known && offset < position->offset && n < MAX_PROLOGUE; n++, ++*steps) {
		struct insn insn = arch->decode(&position->code, offset);

		for (const struct effect *effect = insn.effects; effect < insn.effects + insn.nr_effects; effect++) {
			if (completes_prologue(effect, &saved_at))
				return SETS_IT_UP;
			saved |= saved_at != NOT_SAVED;
			set |= effect->kind == EFFECT_SET && effect->reg == FRAME_POINTER &&
			       effect->base == STACK_POINTER;
		}
		offset += insn.size ?: 1;
	}
	return saved && !set ? ONLY_SAVES_IT : DOES_NOT_TELL;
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
		enum prologue prologue = read_prologue(arch, position, &steps);

		/* Generated code may have its frame made by a helper, as in V8. */
		if (prologue == SETS_IT_UP || (generated && prologue == DOES_NOT_TELL))
			mmap3_rule_for_frame_pointer(arch, &rule, prologue != SETS_IT_UP);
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
