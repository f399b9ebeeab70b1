// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "ends.h"
#include "labels.h"

/* What a function says of the stack that it is in */
enum role { ROLE_NONE, ROLE_NOT_USER, ROLE_C_LIBRARY, ROLE_START, ROLE_UNPROVEN };

static bool is_start(const char *name)
{
	static const char * const names[] = {
		"main", "_start", "_dl_start", "_dl_start_user", "start_thread", "thread_start", "clone", "clone3",
		"__clone", "__clone3", "__start_context", "runtime.main", "runtime.goexit",
		"runtime.goexit.abi0", "runtime.mstart", "runtime.mstart.abi0",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return starts_with(name, "__libc_start_");
}

static enum role role_of(const struct profile *p, const struct function *function)
{
	const struct object *object = &p->objects.items[function->object];
	const char *file = object_name(object);

	if (!object->file || object_is_kernel(object))
		return ROLE_NOT_USER;
	if (function->status == MMAP3_SYMBOL_SHARED_ID)
		return ROLE_UNPROVEN;
	if (function->name && is_start(function->name))
		return ROLE_START;
	/* A stripped C library has no name for the functions that start a program or a thread. */
	if (!function->name && (starts_with(file, "libc.so") || starts_with(file, "libc-") ||
				starts_with(file, "libpthread") || starts_with(file, "ld-musl")))
		return ROLE_C_LIBRARY;
	return ROLE_NONE;
}

/* A file that has turned out to share its build ID may have lent wrong tables. */
static void review_unwound(const struct profile *p, const __u8 *roles, struct stack *stack)
{
	for (unsigned int level = 0; level < stack->depth; level++) {
		if (roles[stack_frame(p, stack, level)->function] == ROLE_UNPROVEN) {
			stack->depth = level + 1;
			stack->end = MMAP3_END_NO_FILE;
		}
	}
}

/*
 * A chain of frame pointers has no mark at its end, and whatever the code that starts a thread
 * leaves in that register is followed too. So it counts as whole if it has reached such code.
 * A nameless function of the C library may be that, or may be qsort() calling back, so a chain
 * that is known to break there keeps its end.
 */
static void review_chain(struct profile *p, const __u8 *roles, struct stack *stack)
{
	bool in_user = false, whole = false;
	enum role callee = ROLE_NOT_USER;

	if (stack->end && stack->end != MMAP3_END_BAD_FRAME_POINTER && stack->end != MMAP3_END_CHAIN_LIMIT)
		return;
	for (unsigned int level = 0; level < stack->depth; level++) {
		enum role role = roles[stack_frame(p, stack, level)->function];

		in_user |= role != ROLE_NOT_USER;
		whole |= role == ROLE_START || (level + 1 == stack->depth && role == ROLE_C_LIBRARY &&
						callee != ROLE_NOT_USER && !stack->end);
		callee = role;
	}
	if (whole)
		stack->end = MMAP3_END_NONE;
	p->chained += in_user ? stack->counts.samples : 0;
	if (in_user && !whole && stack->end != MMAP3_END_CHAIN_LIMIT)
		p->broken_chains += stack->counts.samples;
}

static bool same_end(const struct early_end *a, const struct early_end *b)
{
	return a->object == b->object && a->end == b->end;
}

static void count_end(struct profile *p, const struct stack *stack)
{
	const struct frame *last = stack_frame(p, stack, stack->depth - 1);
	struct early_end key = { .object = p->functions.items[last->function].object, .end = stack->end };
	__u32 index = intern_index(&p->early_ends, hash_add(key.end, key.object), same_end, &key);

	p->early_ends.items[index].samples += stack->counts.samples;
}

static int most_samples_first(const void *left, const void *right)
{
	const struct early_end *a = left, *b = right;

	if (a->samples != b->samples)
		return compare_numbers(b->samples, a->samples);
	return a->end != b->end ? compare_numbers(a->end, b->end) : compare_numbers(a->object, b->object);
}

void profile_review_ends(struct profile *p)
{
	__u8 *roles;

	if (p->opts->self_only)
		return;
	roles = must(calloc(p->functions.nr + 1, sizeof(*roles)));
	for (size_t i = 0; i < p->functions.nr; i++)
		roles[i] = role_of(p, &p->functions.items[i]);
	table_for_each(stack, &p->stacks) {
		const struct perf_event_attr *attr = p->events[stack->event].event->attr;

		if (attr->sample_type & PERF_SAMPLE_STACK_USER)
			review_unwound(p, roles, stack);
		else if (attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_user)
			review_chain(p, roles, stack);
		if (stack->end)
			count_end(p, stack);
	}
	free(roles);
	table_drop_index(&p->early_ends);
	if (p->early_ends.nr)
		qsort(p->early_ends.items, p->early_ends.nr, sizeof(*p->early_ends.items), most_samples_first);
}
