// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <dwarf.h>

#include "expression.h"

/* No operation pushes more than one value, so it cannot overflow. */
struct stack {
	__u64 values[MAX_RULE_OPS];
	size_t nr;
};

static bool combine(__u8 atom, __u64 a, __u64 b, __u64 *result)
{
	switch (atom) {
	case DW_OP_plus:
		*result = a + b;
		break;
	case DW_OP_minus:
		*result = a - b;
		break;
	case DW_OP_mul:
		*result = a * b;
		break;
	case DW_OP_and:
		*result = a & b;
		break;
	case DW_OP_or:
		*result = a | b;
		break;
	case DW_OP_xor:
		*result = a ^ b;
		break;
	case DW_OP_shl:
		*result = b < 64 ? a << b : 0;
		break;
	case DW_OP_shr:
		*result = b < 64 ? a >> b : 0;
		break;
	case DW_OP_eq:
	case DW_OP_ne:
		*result = (a == b) == (atom == DW_OP_eq);
		break;
	case DW_OP_lt:
	case DW_OP_ge:
		*result = ((__s64)a < (__s64)b) == (atom == DW_OP_lt);
		break;
	case DW_OP_gt:
	case DW_OP_le:
		*result = ((__s64)a > (__s64)b) == (atom == DW_OP_gt);
		break;
	default:
		return false;
	}
	return true;
}

static enum lack push_register(const struct unwind_state *state, struct stack *stack, __u64 reg, __u64 offset)
{
	__u64 value = 0;
	enum lack lack = state_register(state, reg, &value);

	stack->values[stack->nr++] = value + offset;
	return lack;
}

/* The operations that take values from the stack, which is not empty */
static enum lack transform(struct unwind_state *state, struct stack *stack, const struct op *op)
{
	__u64 *top = &stack->values[stack->nr - 1];

	switch (op->atom) {
	case DW_OP_deref:
		return state_read(state, *top, top);
	case DW_OP_plus_uconst:
		*top += op->first;
		return LACKS_NOTHING;
	case DW_OP_neg:
		*top = -*top;
		return LACKS_NOTHING;
	case DW_OP_dup:
		stack->values[stack->nr++] = *top;
		return LACKS_NOTHING;
	case DW_OP_drop:
		stack->nr--;
		return LACKS_NOTHING;
	default:
		return --stack->nr && combine(op->atom, top[-1], top[0], &top[-1]) ? LACKS_NOTHING : LACKS_SENSE;
	}
}

static enum lack run(struct unwind_state *state, struct stack *stack, const struct op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		stack->values[stack->nr++] = op->atom - DW_OP_lit0;
		return LACKS_NOTHING;
	case DW_OP_const1u ... DW_OP_consts:
		stack->values[stack->nr++] = op->first;
		return LACKS_NOTHING;
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(state, stack, op->atom - DW_OP_breg0, op->first);
	case DW_OP_bregx:
		return op->first < NR_REGS ? push_register(state, stack, op->first, op->second) : LACKS_REGISTER;
	case DW_OP_call_frame_cfa:
		return push_register(state, stack, BASE_CFA, 0);
	case DW_OP_nop:
		return LACKS_NOTHING;
	default:
		return stack->nr ? transform(state, stack, op) : LACKS_SENSE;
	}
}

enum lack mmap3_evaluate(struct unwind_state *state, const struct op *ops, size_t nr, __u64 *result)
{
	struct stack stack = {};

	for (size_t i = 0; i < nr; i++) {
		enum lack lack = run(state, &stack, &ops[i]);

		if (lack)
			return lack;
	}
	if (!stack.nr)
		return LACKS_SENSE;
	*result = stack.values[stack.nr - 1];
	return LACKS_NOTHING;
}
