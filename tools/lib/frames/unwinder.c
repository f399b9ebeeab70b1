// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbolize/symbolizer.h"
#include "system/kernel.h"
#include "unwind/step.h"
#include "unwinder.h"

#define RECENT_BITS	14

/* @offset is twice that in @file, plus 1 for a return address. The time tells a file's versions apart. */
struct recent_rule {
	const struct mmap3_file *file;
	__u64 offset, mapped_at;
	const struct rule *rule;
};

/* A reader that is fed from this machine's rings has no architecture on record. */
static const struct arch *recorded_arch(const struct mmap3_reader *reader)
{
	const char *name = mmap3_reader_info(reader, "arch");
	struct utsname uts;

	if (!name && !mmap3_sys_uname(&uts))
		name = uts.machine;
	if (name && !strcmp(name, "x86_64"))
		return &mmap3_arch_x86_64;
	return name && (!strcmp(name, "aarch64") || !strcmp(name, "arm64")) ? &mmap3_arch_arm64 : NULL;
}

bool mmap3_unwinder_start(struct unwinder *u, const struct mmap3_record *record)
{
	const struct perf_event_attr *attr = record->event->attr;

	/* A kernel thread has no user's registers. */
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER) || (!record->sample.regs && !record->sample.damaged_dump))
		return false;
	if (!u->arch)
		u->arch = recorded_arch(u->maps->reader);
	u->end = mmap3_state_init(&u->state, u->arch, record);
	if (!u->end && !u->symbolizer)
		u->end = MMAP3_END_NO_FILE;
	return !u->end || attr->exclude_callchain_user || !record->sample.callchain;
}

static int yield(const struct unwinder *u, struct mmap3_frame *frame)
{
	frame->return_address = !u->state.interrupted;
	frame->addr = u->state.regs[u->arch->pc] - frame->return_address;
	frame->pid = u->maps->pid;
	return 1;
}

static int yield_end(struct mmap3_frame *frame, enum mmap3_stack_end end)
{
	frame->end = end;
	return 1;
}

/* The pc is 0 in a worker that the kernel runs on behalf of a process, as for io_uring. */
int mmap3_unwinder_first(struct unwinder *u, struct mmap3_frame *frame)
{
	if (!u->arch || !(u->state.known & REG_BIT(u->arch->pc)))
		return yield_end(frame, u->end);
	return u->state.regs[u->arch->pc] ? yield(u, frame) : 0;
}

static __noinline int ask_for_rule(struct unwinder *u, const struct mmap3_map *map, __u64 addr,
				   const struct rule **rule)
{
	const struct query query = { u->maps->pid, map, addr, u->maps->time, !u->state.interrupted };

	return mmap3_symbolizer_rule(u->symbolizer, &query, u->arch, rule);
}

/* NULL without memory */
static const struct rule *find_rule(struct unwinder *u, const struct mmap3_map *map, __u64 addr)
{
	struct recent_rule *recent, key = {
		.file = map->file,
		.offset = 2 * (addr - map->start + map->pgoff) + !u->state.interrupted,
		.mapped_at = map->time,
	};
	int lasting;

	if (unlikely(!u->recent))
		u->recent = calloc(1 << RECENT_BITS, sizeof(*u->recent));
	if (unlikely(!u->recent))
		return NULL;
	recent = &u->recent[hash_add(key.mapped_at, key.offset) >> (64 - RECENT_BITS)];
	if (likely(recent->offset == key.offset && recent->file == key.file && recent->mapped_at == key.mapped_at))
		return recent->rule;

	lasting = ask_for_rule(u, map, addr, &key.rule);
	if (lasting > 0)
		*recent = key;
	return lasting < 0 ? NULL : key.rule;
}

/*
 * Until a function has set up its frame pointer, and again once it has given it up, following
 * it would skip the caller. The return address is then on top of the stack, or under the frame
 * pointer that was just pushed. On arm64 it is in the link register, and not in the frame record.
 */
static bool may_lack_frame(struct unwinder *u)
{
	struct unwind_state *state = &u->state;
	const struct arch *arch = u->arch;
	__u64 sp = state->regs[arch->sp], fp = state->regs[arch->fp], word = 0;

	if (!state->interrupted)
		return false;
	if (has_link_register(arch))
		return state_read(state, fp + 8, &word) || word != state->regs[arch->lr];
	if (!state_read(state, sp, &word) && word == fp && sp != fp)
		state_read(state, sp + 8, &word);
	return find_code(u->maps, word);
}

/* With pointer authentication, arm64 keeps a signature in the bits that addresses do not use. */
static const struct mmap3_map *find_signed(struct unwinder *u, __u64 *pc)
{
	static const int address_bits[] = { 48, 47, 42, 39 };
	const struct mmap3_map *map = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(address_bits) && !map && has_link_register(u->arch); i++) {
		*pc &= (1ULL << address_bits[i]) - 1;
		map = find_code(u->maps, *pc - !u->state.interrupted);
	}
	return map;
}

int mmap3_unwinder_next(struct unwinder *u, struct mmap3_frame *frame)
{
	const struct mmap3_map *map;
	enum mmap3_stack_end end;
	const struct rule *rule;
	__u64 *pc;

	if (unlikely(u->end))
		return yield_end(frame, u->end);
	pc = &u->state.regs[u->arch->pc];
	map = find_code(u->maps, *pc - !u->state.interrupted);
	rule = map ? find_rule(u, map, *pc - !u->state.interrupted) : mmap3_rule_ending(MMAP3_END_NO_FILE);
	if (unlikely(!rule))
		return -ENOMEM;
	if (rule->kind >= RULE_OUTERMOST)
		return rule->end ? yield_end(frame, rule->end) : 0;
	if (unlikely(rule->kind == RULE_FRAME_POINTER) && may_lack_frame(u))
		return yield_end(frame, MMAP3_END_NO_RULE);

	end = mmap3_state_step(&u->state, rule);
	if (unlikely(end))
		return yield_end(frame, end);
	if (likely(find_code(u->maps, *pc - !u->state.interrupted)) || find_signed(u, pc))
		return yield(u, frame);
	return yield_end(frame, rule->kind == RULE_FRAME_POINTER ? MMAP3_END_NO_RULE : MMAP3_END_BAD_CALLER);
}

void mmap3_unwinder_release(struct unwinder *u)
{
	free(u->recent);
}
