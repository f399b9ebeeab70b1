// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <dwarf.h>

#include "cfi.h"

/* A register or the CFA, perhaps plus a constant, needs no expression. */
static bool set_simple(struct place *place, const Dwarf_Op *ops, size_t nr)
{
	__u64 base, offset;

	if (ops[0].atom == DW_OP_call_frame_cfa && (nr == 1 || (nr == 2 && ops[1].atom == DW_OP_plus_uconst))) {
		base = BASE_CFA;
		offset = nr == 2 ? ops[1].number : 0;
	} else if (nr == 1 && (ops[0].atom == DW_OP_bregx || ops[0].atom == DW_OP_regx) &&
		   ops[0].number < NR_REGS) {
		base = ops[0].number;
		offset = ops[0].atom == DW_OP_bregx ? ops[0].number2 : 0;
		place->in_memory &= ops[0].atom == DW_OP_bregx;
	} else {
		return false;
	}
	place->base = base;
	place->offset = offset;
	return (__u64)(__s64)place->offset == offset;
}

static bool set_place(struct rule *rule, struct place *place, const Dwarf_Op *ops, size_t nr)
{
	if (nr && ops[nr - 1].atom == DW_OP_stack_value) {
		place->in_memory = false;
		nr--;
	}
	if (!nr || set_simple(place, ops, nr))
		return nr;
	if (nr > (size_t)MAX_RULE_OPS - rule->nr_ops)
		return false;
	place->offset = rule->nr_ops;
	place->nr_ops = nr;
	for (size_t i = 0; i < nr; i++)
		rule->ops[rule->nr_ops++] = (struct op){ ops[i].atom, ops[i].number, ops[i].number2 };
	return true;
}

/*
 * Compilers for x86 go on saying that a register is on the stack after it has been popped.
 * Its slot is then below the stack pointer, where a dump does not reach, but the register has
 * its value again. One that was saved below the stack pointer in the first place has not.
 */
static bool was_popped(struct cfi_reading *reading, const struct place *place)
{
	const struct place *cfa = &reading->rule.cfa;

	if (place->in_memory && !place->nr_ops && place->base == BASE_CFA && !cfa->nr_ops &&
	    cfa->base == reading->arch->sp && (__s64)cfa->offset + place->offset < 0)
		return reading->pushed & REG_BIT(place->reg);
	reading->pushed |= REG_BIT(place->reg);
	return false;
}

/* The caller's @reg comes from the table's @column. They differ for the return address. */
static bool add_register(struct cfi_reading *reading, Dwarf_Frame *frame, unsigned int reg, unsigned int column)
{
	struct place place = { .reg = reg, .in_memory = true };
	struct rule *rule = &reading->rule;
	bool is_pc = reg == reading->arch->pc;
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(frame, column, room, &ops, &nr))
		return false;
	if (!nr)
		reading->pushed &= ~REG_BIT(reg);
	/* Without operations, the register is undefined if there is a pointer, and else unchanged. */
	if (!nr && ops) {
		rule->kind = is_pc ? RULE_OUTERMOST : rule->kind;
		return true;
	}
	if (nr && !set_place(rule, &place, ops, nr))
		return false;

	if (nr && !was_popped(reading, &place))
		rule_add(rule, place);
	else if (!is_pc)
		rule->kept |= REG_BIT(reg);
	else if (column != reg)
		rule_add(rule, (struct place){ .reg = reg, .base = column });
	else
		return false;
	return true;
}

/* The stack pointer is the CFA, unless the table has a rule for it, as that of longjmp() does. */
static bool add_stack_pointer(struct cfi_reading *reading, Dwarf_Frame *frame)
{
	struct rule *rule = &reading->rule;
	const struct place *added = &rule->places[rule->nr_places];

	if (!add_register(reading, frame, reading->arch->sp, reading->arch->sp))
		return false;
	rule->kept &= ~REG_BIT(reading->arch->sp);
	if (added < &rule->places[rule->nr_places] && added->base == BASE_CFA && !added->offset &&
	    !added->in_memory && !added->nr_ops)
		rule->nr_places--;
	return true;
}

/* A caller can use only the preserved registers, unless a signal has interrupted it. */
static bool make_rule(struct cfi_reading *reading, Dwarf_Frame *frame, int return_column)
{
	const struct arch *arch = reading->arch;
	struct rule *rule = &reading->rule;
	Dwarf_Op *ops;
	size_t nr;

	*rule = (struct rule){ .kind = reading->signal_frame ? RULE_SIGNAL : RULE_PLAIN, .ops = reading->ops };
	if (dwarf_frame_cfa(frame, &ops, &nr) || !set_place(rule, &rule->cfa, ops, nr) ||
	    !add_register(reading, frame, arch->pc, return_column))
		return false;
	for (unsigned int reg = 0; reg < arch->pc; reg++)
		if (reg != arch->sp && (reading->signal_frame || arch->preserved & REG_BIT(reg)) &&
		    !add_register(reading, frame, reg, reg))
			return false;
	return add_stack_pointer(reading, frame);
}

/* libdw also tells where a row starts, but that is too early after DW_CFA_restore_state. */
bool mmap3_cfi_next_row(struct cfi_reading *reading)
{
	Dwarf_Frame *frame;
	Dwarf_Addr end = 0;
	int return_column;

	if (dwarf_cfi_addrframe(reading->cfi, reading->offset, &frame))
		return false;
	return_column = dwarf_frame_info(frame, NULL, &end, NULL);
	if (return_column < 0 || end <= reading->offset || !make_rule(reading, frame, return_column)) {
		/* The rows that follow may be intact. */
		reading->rule = *mmap3_rule_ending(MMAP3_END_DAMAGED_TABLE);
	}
	free(frame);
	if (end <= reading->offset)
		return false;
	reading->offset = end;
	return true;
}
