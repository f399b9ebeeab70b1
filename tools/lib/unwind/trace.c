// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "trace.h"

#define MAX_STEPS	4096
#define MAX_PENDING	64
#define MAX_TARGETS	256
#define MAX_STORES	4
#define MAX_FRAME_SIZE	(1 << 24)
#define MAX_SHORT_LOOP	64

/* "push -8(%r8)" to "push -8(%r15)", with which GCC copies the return address into a realigned stack */
#define PUSH_OF_COPY		0xf870ff41
#define PUSH_OF_COPY_MASK	0xfff8ffff

/* What @base held at the start, plus @offset; with @loaded, the word that was at that address */
struct value {
	enum role base;
	bool loaded;
	__s64 offset;
};

#define UNKNOWN			((struct value){ .base = OTHER_REGISTER })
#define AT_START(reg, plus)	((struct value){ .base = (reg), .offset = (plus) })
#define SAVED_FRAME_POINTER	((struct value){ .base = FRAME_POINTER, .loaded = true })

struct store {
	struct value address, value;
};

/**
 * struct path - one way through the code
 * @stores: where it has saved the frame pointer or the link register
 * @highest_push: the highest offset from the first stack pointer that it has written to
 * @sp_at_call: the highest stack pointer at any of its calls, if it has @called
 * @just_called: that was its last instruction
 */
struct path {
	__u64 offset;
	struct value regs[OTHER_REGISTER + 1], sp_at_call;
	struct store stores[MAX_STORES];
	unsigned int nr_stores;
	__s64 highest_push;
	bool called, just_called;
};

/**
 * struct trace
 * @targets: the offsets that have been jumped to
 * @frameless: the function is known to have left the stack pointer alone so far
 * @left_frame: the rule is that of a path which has popped its frame pointer, but not returned
 */
struct trace {
	const struct arch *arch;
	const struct code_position *position;
	struct rule *rule;
	struct path pending[MAX_PENDING];
	__u64 targets[MAX_TARGETS];
	unsigned int nr_pending, nr_targets, steps;
	bool frameless, left_frame;
};

static bool is_known(struct value value)
{
	return value.base != OTHER_REGISTER;
}

static bool same_value(struct value a, struct value b)
{
	return is_known(a) && a.base == b.base && a.loaded == b.loaded && a.offset == b.offset;
}

static struct value plus(struct value sum, __s64 offset)
{
	sum.offset += offset;
	return (sum.loaded && offset) || llabs(sum.offset) > MAX_FRAME_SIZE ? UNKNOWN : sum;
}

static struct value load(const struct path *path, struct value address)
{
	for (unsigned int i = path->nr_stores; i--;)
		if (same_value(path->stores[i].address, address))
			return path->stores[i].value;
	if (address.loaded || address.base == LINK_REGISTER ||
	    (address.base == STACK_POINTER && address.offset <= path->highest_push))
		return UNKNOWN;
	address.loaded = true;
	return address;
}

static void store(struct path *path, struct value address, enum role reg)
{
	if (reg != OTHER_REGISTER && is_known(address) && path->nr_stores < MAX_STORES)
		path->stores[path->nr_stores++] = (struct store){ address, path->regs[reg] };
}

/* Pushing only matters if it overwrites what a pop has left, as in moving a return address. */
static void note_push(const struct trace *t, struct path *path, struct value address)
{
	if (!has_link_register(t->arch) && address.base == STACK_POINTER && !address.loaded &&
	    same_value(address, path->regs[STACK_POINTER]))
		path->highest_push = max(path->highest_push, address.offset);
}

static void apply(const struct trace *t, struct path *path, const struct effect *effect)
{
	struct value operand = plus(path->regs[effect->base], effect->offset);

	if (effect->kind == EFFECT_STORE) {
		store(path, operand, effect->reg);
		note_push(t, path, operand);
	} else if (effect->reg != OTHER_REGISTER) {
		path->regs[effect->reg] = effect->kind == EFFECT_LOAD ? load(path, operand) : operand;
	}
}

static struct place place_of(const struct arch *arch, unsigned int reg, struct value value)
{
	const __u8 bases[] = { [STACK_POINTER] = arch->sp, [FRAME_POINTER] = arch->fp, [LINK_REGISTER] = arch->lr };

	return (struct place){ .reg = reg, .base = bases[value.base], .in_memory = value.loaded, .offset = value.offset };
}

static bool is_at_most(struct value a, struct value b)
{
	return is_known(a) && a.base == b.base && !a.loaded && !b.loaded && a.offset <= b.offset;
}

/* The function returns with these registers. On x86 it has yet to pop the return address and @arguments. */
static bool conclude(struct trace *t, const struct path *path, unsigned int arguments)
{
	struct value sp = path->regs[STACK_POINTER], fp = path->regs[FRAME_POINTER], pc = path->regs[LINK_REGISTER];
	const struct arch *arch = t->arch;

	/* A function that calls has a frame to free. Without that, a call has led into the next function. */
	if (path->called && is_at_most(sp, path->sp_at_call) && !(t->frameless && !sp.offset))
		return false;
	if (!has_link_register(arch)) {
		pc = load(path, sp);
		sp = plus(sp, 8 + arguments);
	}
	if (!is_known(sp) || sp.loaded || (sp.base == STACK_POINTER && sp.offset < 0) ||
	    !(pc.loaded ? is_known(pc) : same_value(pc, AT_START(LINK_REGISTER, 0))))
		return false;

	*t->rule = (struct rule){ .cfa = place_of(arch, 0, sp) };
	rule_add(t->rule, place_of(arch, arch->pc, pc));
	if (same_value(fp, AT_START(FRAME_POINTER, 0)))
		t->rule->kept = REG_BIT(arch->fp);
	else if (is_known(fp) && fp.loaded)
		rule_add(t->rule, place_of(arch, arch->fp, fp));
	return true;
}

/*
 * On x86 the return address lies right above the saved frame pointer. So a path may end as soon
 * as it sets up a frame before any call. Popping the frame pointer from where it points shows
 * the return address too, but in a realigned stack that is a copy, and the caller's frame is elsewhere.
 */
static bool concludes_early(struct trace *t, const struct path *path)
{
	struct value sp = path->regs[STACK_POINTER], fp = path->regs[FRAME_POINTER];
	struct path left = *path;

	if (has_link_register(t->arch))
		return false;
	if (same_value(fp, SAVED_FRAME_POINTER) &&
	    same_value(sp, AT_START(FRAME_POINTER, 8)) && conclude(t, path, 0)) {
		t->rule->unknown_sp = true;
		t->left_frame = true;
	}
	if (path->called || !same_value(fp, sp) || !same_value(sp, AT_START(STACK_POINTER, -8)))
		return false;
	left.regs[FRAME_POINTER] = load(path, sp);
	left.regs[STACK_POINTER] = plus(sp, 8);
	if (!same_value(left.regs[FRAME_POINTER], AT_START(FRAME_POINTER, 0)) || !conclude(t, &left, 0))
		return false;
	t->rule->unknown_sp =
		(view_number(&t->position->code, t->position->offset - 4, 4) & PUSH_OF_COPY_MASK) == PUSH_OF_COPY;
	return true;
}

/* A loop that probes a large frame moves the stack pointer, and its code does not tell how often. */
static bool loop_moves_stack(struct trace *t, __u64 start, __u64 end)
{
	__s64 moved = 0;

	if (end - start > MAX_SHORT_LOOP)
		return false;
	while (start < end) {
		struct insn insn = t->arch->decode(&t->position->code, start);

		if (insn.flow != FLOW_NEXT)
			return false;
		for (unsigned int i = 0; i < insn.nr_effects; i++)
			if (insn.effects[i].kind == EFFECT_SET && insn.effects[i].reg == STACK_POINTER)
				moved += insn.effects[i].offset;
		start += insn.size;
	}
	return moved;
}

static void note_call(struct path *path)
{
	path->regs[LINK_REGISTER] = UNKNOWN;
	if (!path->called || is_at_most(path->sp_at_call, path->regs[STACK_POINTER]))
		path->sp_at_call = path->regs[STACK_POINTER];
	path->called = true;
	path->just_called = true;
}

static void postpone(struct trace *t, const struct path *path, __u64 offset)
{
	if (t->nr_pending == MAX_PENDING)
		return;
	t->pending[t->nr_pending] = *path;
	t->pending[t->nr_pending++].offset = offset;
}

static void add_target(struct trace *t, const struct path *path, __u64 offset)
{
	for (unsigned int i = 0; i < t->nr_targets; i++)
		if (t->targets[i] == offset)
			return;
	if (t->nr_targets == MAX_TARGETS)
		return;
	t->targets[t->nr_targets++] = offset;
	postpone(t, path, offset);
}

/* Follow a path up to its next jump or call. Returns true if it has shown the rule. */
static bool follow(struct trace *t, struct path path)
{
	const struct code_position *position = t->position;

	while (path.offset < position->code.size && t->steps++ < MAX_STEPS) {
		struct insn insn = t->arch->decode(&position->code, path.offset);
		__u64 next = path.offset + insn.size;

		/* A call that ends its function, or that padding follows, may never return. */
		if (path.just_called && (insn.flow == FLOW_PADDING || path.offset == position->end))
			return false;
		path.just_called = false;
		if (insn.flow == FLOW_RETURN)
			return conclude(t, &path, insn.arguments);
		if (insn.flow == FLOW_BRANCH && loop_moves_stack(t, path.offset + insn.target, path.offset))
			path.regs[STACK_POINTER] = UNKNOWN;
		if (insn.flow == FLOW_CALL) {
			note_call(&path);
			postpone(t, &path, next);
		}
		if (insn.flow == FLOW_BRANCH || insn.flow == FLOW_JUMP)
			add_target(t, &path, path.offset + insn.target);
		if (insn.flow == FLOW_CALL || insn.flow == FLOW_JUMP || insn.flow == FLOW_UNKNOWN)
			return false;

		for (unsigned int i = 0; i < insn.nr_effects; i++)
			apply(t, &path, &insn.effects[i]);
		if (insn.nr_effects && concludes_early(t, &path))
			return true;
		path.offset = next;
	}
	return false;
}

/* The latest path that does not begin by returning from a call, since that may be into other code */
static struct path take_pending(struct trace *t)
{
	unsigned int chosen = 0;
	struct path path;

	for (unsigned int i = 0; i < t->nr_pending; i++)
		if (!t->pending[i].just_called)
			chosen = i;
	path = t->pending[chosen];
	memmove(&t->pending[chosen], &t->pending[chosen + 1], (--t->nr_pending - chosen) * sizeof(path));
	return path;
}

/* GCC lets a function call without a frame if it knows that the callee needs no aligned stack. */
static bool is_frameless(struct trace *t)
{
	const struct code_position *position = t->position;
	__u64 offset = position->start;

	if (has_link_register(t->arch) || !position->start_known)
		return false;
	while (offset < position->offset && t->steps++ < MAX_STEPS / 16) {
		struct insn insn = t->arch->decode(&position->code, offset);

		if (!insn.size || (insn.nr_effects && insn.effects[0].reg == STACK_POINTER))
			return false;
		offset += insn.size;
	}
	return offset == position->offset;
}

bool mmap3_trace_code(const struct arch *arch, const struct code_position *position, struct rule *rule,
		      __u64 *steps)
{
	struct path first = {
		.regs = { { .base = STACK_POINTER }, { .base = FRAME_POINTER }, { .base = LINK_REGISTER }, UNKNOWN },
		.highest_push = -1,
	};
	struct trace t = { .arch = arch, .position = position, .rule = rule };
	bool found = false;

	t.frameless = is_frameless(&t);
	if (position->after_call)
		note_call(&first);
	postpone(&t, &first, position->offset);
	while (!found && t.nr_pending && !(t.left_frame && t.steps > MAX_STEPS / 16))
		found = follow(&t, take_pending(&t));
	*steps = t.steps;
	return found || t.left_frame;
}
