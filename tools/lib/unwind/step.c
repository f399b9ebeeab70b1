// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "expression.h"
#include "step.h"

/* What lies further than this above a dump is not taken to be in the same stack. */
#define MAX_STACK_SIZE	(8 << 20)

/* A function may use so many bytes below the stack pointer, which a dump does not have. */
#define RED_ZONE_SIZE	128

#define CACHE_LINE	64
#define PREFETCHED	8192U

/* A sample has one word for each bit of @mask, in perf's order. */
static void copy_registers(struct unwind_state *state, const __u64 *regs, __u64 mask)
{
	const struct arch *arch = state->arch;
	__u64 by_number[64];

	for (__u64 left = mask; left; left &= left - 1)
		by_number[__builtin_ctzll(left)] = *regs++;
	for (unsigned int reg = 0; reg <= arch->pc; reg++) {
		if (!(mask & REG_BIT(arch->perf_regs[reg])))
			continue;
		state->regs[reg] = by_number[arch->perf_regs[reg]];
		state->known |= REG_BIT(reg);
	}
}

enum mmap3_stack_end mmap3_state_init(struct unwind_state *state, const struct arch *arch,
				      const struct mmap3_record *record)
{
	const struct mmap3_sample *sample = &record->sample;

	state->arch = arch;
	state->known = 0;
	state->interrupted = true;
	if (arch && sample->regs)
		copy_registers(state, sample->regs, record->event->attr->sample_regs_user);
	if (sample->damaged_dump)
		return MMAP3_END_DAMAGED_DUMP;
	if (!arch || (sample->regs && sample->regs_abi != PERF_SAMPLE_REGS_ABI_64))
		return MMAP3_END_OTHER_ARCH;
	if (!sample->stack || ~state->known & (REG_BIT(arch->sp) | REG_BIT(arch->pc)))
		return MMAP3_END_NO_DUMP;

	state->stack = sample->stack;
	state->base = state->regs[arch->sp];
	state->size = sample->stack_size;
	state->full = sample->stack_size == sample->stack_room;
	state->steps_left = sample->stack_size / 8 + 2;

	/* Each frame's address depends on the last, so the cache misses would come one after the other. */
	for (__u32 offset = 0; offset < min(sample->stack_size, PREFETCHED); offset += CACHE_LINE)
		__builtin_prefetch(state->stack + offset);
	return MMAP3_END_NONE;
}

/* How many bytes below the CFA the whole word at @place is, or 0 if it is elsewhere */
static __u16 slot_of(const struct place *place)
{
	bool on_stack = place->in_memory && !place->nr_ops && place->base == BASE_CFA;

	return on_stack && place->offset <= -8 && place->offset >= -UINT16_MAX ? -place->offset : 0;
}

struct shortcut mmap3_shortcut_of(const struct arch *arch, const struct rule *rule)
{
	struct shortcut shortcut = { .cfa_offset = rule->cfa.offset, .cfa_base = rule->cfa.base };
	bool usual = rule->kind == RULE_PLAIN && !rule->unknown_sp && !rule->cfa.nr_ops && !rule->cfa.in_memory &&
		     shortcut.cfa_offset == rule->cfa.offset &&
		     (rule->cfa.base == arch->sp || rule->cfa.base == arch->fp);

	for (const struct place *place = rule->places; place < rule->places + rule->nr_places; place++) {
		if (place->reg == arch->pc)
			shortcut.pc_slot = slot_of(place);
		else if (place->reg == arch->fp)
			shortcut.fp_slot = slot_of(place);
		usual &= place->reg != arch->sp;
	}
	if (usual && shortcut.pc_slot && (shortcut.fp_slot || rule->kept & REG_BIT(arch->fp)))
		return shortcut;
	return (struct shortcut){};
}

static inline enum lack value_at(struct unwind_state *state, const struct rule *rule,
				 const struct place *place, __u64 *value)
{
	enum lack lack;

	if (unlikely(place->nr_ops)) {
		lack = mmap3_evaluate(state, rule->ops + place->offset, place->nr_ops, value);
	} else {
		*value = 0;
		lack = state_register(state, place->base, value);
		*value += place->offset;
	}
	return lack || !place->in_memory ? lack : state_read(state, *value, value);
}

static enum mmap3_stack_end explain(const struct unwind_state *state, const struct rule *rule, enum lack lack)
{
	if (lack != LACKS_MEMORY)
		return lack == LACKS_REGISTER ? MMAP3_END_NO_RULE : MMAP3_END_DAMAGED_TABLE;
	if (state->missed - state->base < MAX_STACK_SIZE)
		return state->full ? MMAP3_END_SMALL_DUMP : MMAP3_END_UNREAD_STACK;
	if (rule->kind == RULE_FRAME_POINTER || state->base - state->missed <= RED_ZONE_SIZE)
		return MMAP3_END_NO_RULE;
	return MMAP3_END_OTHER_STACK;
}

/*
 * On arm64 a frame pointer does not tell the caller's stack pointer. But the caller's own
 * frame pointer then points to where it has saved that register, next to the link register.
 */
static enum lack cfa_by_frame_record(const struct unwind_state *state, const struct rule *rule, __u64 *cfa)
{
	const struct place *fp = NULL, *pc = NULL;

	for (const struct place *place = rule->places; place < rule->places + rule->nr_places; place++) {
		if (!place->in_memory || place->nr_ops)
			continue;
		fp = place->reg == state->arch->fp ? place : fp;
		pc = place->reg == state->arch->pc ? place : pc;
	}
	if (!fp || !pc || fp->base != BASE_CFA || pc->base != BASE_CFA || pc->offset != fp->offset + 8LL ||
	    state_register(state, state->arch->fp, cfa))
		return LACKS_REGISTER;
	*cfa -= fp->offset;
	return LACKS_NOTHING;
}

/* A caller's frame lies above its callee's. One that was interrupted may have no frame yet. */
static bool moves_up(const struct unwind_state *state, const struct rule *rule, __u64 from, __u64 to)
{
	return rule->kind == RULE_SIGNAL || to > from || (to == from && state->interrupted);
}

static enum lack find_cfa(struct unwind_state *state, const struct rule *rule)
{
	enum lack lack = value_at(state, rule, &rule->cfa, &state->regs[BASE_CFA]);

	if (unlikely(lack == LACKS_REGISTER) && has_link_register(state->arch) &&
	    !(state->known & REG_BIT(state->arch->sp)))
		lack = cfa_by_frame_record(state, rule, &state->regs[BASE_CFA]);
	state->known |= REG_BIT(BASE_CFA);
	return lack;
}

/* Where the stack pointer is not known, its register has a lower bound for it. */
enum mmap3_stack_end mmap3_state_step(struct unwind_state *state, const struct rule *rule)
{
	const struct arch *arch = state->arch;
	__u64 values[NR_REGS], known = state->known & rule->kept, sp = state->regs[arch->sp];
	enum lack lack = find_cfa(state, rule);

	if (unlikely(lack))
		return explain(state, rule, lack);
	for (unsigned int i = 0; i < rule->nr_places; i++) {
		const struct place *place = &rule->places[i];

		/* Any other register may be missing, for as long as no rule needs it. */
		lack = value_at(state, rule, place, &values[i]);
		if (likely(!lack))
			known |= REG_BIT(place->reg);
		else if (place->reg == arch->pc || place->reg == arch->sp)
			return explain(state, rule, lack);
	}

	state->regs[arch->sp] = state->regs[BASE_CFA];
	for (unsigned int i = 0; i < rule->nr_places; i++)
		state->regs[rule->places[i].reg] = values[i];
	if (unlikely(!moves_up(state, rule, sp, state->regs[arch->sp]) || !state->steps_left--))
		return rule->kind == RULE_FRAME_POINTER ? MMAP3_END_NO_RULE : MMAP3_END_BAD_CALLER;
	state->known = known | (rule->unknown_sp ? 0 : REG_BIT(arch->sp));
	state->interrupted = rule->kind == RULE_SIGNAL;
	return MMAP3_END_NONE;
}
