// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbolize/symbolizer.h"
#include "system/kernel.h"
#include "unwind/step.h"
#include "unwinder.h"

#define RECENT_BITS	16

/* The frame of a trampoline, such as Python's. Further up, a real frame often has stale addresses. */
#define SMALL_FRAME	16

/* A dump has no room for more frames. */
#define MAX_STEPS	(UINT16_MAX / 8 + 2)

/* @offset is twice that in @file, plus 1 for a return address. The time tells a file's versions apart. */
struct recent_rule {
	const struct mmap3_file *file;
	__u64 offset, mapped_at;
	const struct rule *rule;
	struct shortcut shortcut;
};

/**
 * struct unwinder_cache
 * @recent: the rules for addresses, direct-mapped
 * @skipped: the rules whose shortcuts were taken, starting from the state @complete
 */
struct unwinder_cache {
	struct recent_rule recent[1 << RECENT_BITS];
	struct unwind_state complete;
	const struct rule *skipped[MAX_STEPS];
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
	u->nr_skipped = 0;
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

/* Late in an exec the registers are still the old program's, and the mappings already the new one's. */
static bool has_stale_registers(struct unwinder *u)
{
	return !u->end && !u->state.size && !find_mapping(u->maps, u->maps->pid, u->state.base);
}

/* The pc is 0 in a worker that the kernel runs on behalf of a process, as for io_uring. */
int mmap3_unwinder_first(struct unwinder *u, struct mmap3_frame *frame)
{
	if (!u->arch || !(u->state.known & REG_BIT(u->arch->pc)))
		return yield_end(frame, u->end);
	if (!u->state.regs[u->arch->pc])
		return 0;
	return has_stale_registers(u) ? yield_end(frame, MMAP3_END_NO_DUMP) : yield(u, frame);
}

/* Fill in @slot. If the rule may change, the slot will not match again. Returns false without memory. */
static __noinline bool ask_for_rule(struct unwinder *u, const struct mmap3_map *map, __u64 addr,
				    struct recent_rule *slot)
{
	const struct query query = { u->maps->pid, map, addr, u->maps->time, !u->state.interrupted };
	int lasting = mmap3_symbolizer_rule(u->symbolizer, &query, u->arch, &slot->rule);

	if (lasting <= 0)
		slot->file = NULL;
	if (lasting >= 0)
		slot->shortcut = mmap3_shortcut_of(u->arch, slot->rule);
	return lasting >= 0;
}

/* NULL without memory */
static const struct recent_rule *find_rule(struct unwinder *u, const struct mmap3_map *map, __u64 addr)
{
	__u64 offset = 2 * (addr - map->start + map->pgoff) + !u->state.interrupted;
	struct recent_rule *slot;

	if (unlikely(!u->cache))
		u->cache = calloc(1, sizeof(*u->cache));
	if (unlikely(!u->cache))
		return NULL;
	slot = &u->cache->recent[hash_add(map->time, offset) >> (64 - RECENT_BITS)];
	if (likely(slot->offset == offset && slot->file == map->file && slot->mapped_at == map->time))
		return slot;
	*slot = (struct recent_rule){ .file = map->file, .offset = offset, .mapped_at = map->time };
	return ask_for_rule(u, map, addr, slot) ? slot : NULL;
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

/*
 * If generated code keeps no frame pointer, the register may still be a caller's. The return
 * address into that caller then lies within what seems to be the frame.
 */
static bool may_skip_caller(struct unwinder *u)
{
	struct unwind_state *state = &u->state;
	__u64 sp = state->regs[u->arch->sp], fp = state->regs[u->arch->fp], word;
	const struct mmap3_map *map = find_code(u->maps, state->regs[u->arch->pc] - !state->interrupted);
	const struct mmap3_file *generated = map ? map->file : NULL;

	if (!(state->known & REG_BIT(u->arch->sp)))
		return false;
	for (__u64 at = sp; at < fp && at - sp < SMALL_FRAME && !state_read(state, at, &word); at += 8) {
		map = find_code(u->maps, word);
		if (map && map->file != generated && (map->file->ino || map->file->build_id_size))
			return true;
	}
	return false;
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

/* An unusual rule may need any register, so those that the shortcuts have left out are worked out now. */
static __noinline enum mmap3_stack_end take_whole_step(struct unwinder *u, const struct rule *rule)
{
	if (rule->kind == RULE_NONE)
		return rule->end;
	if (u->nr_skipped) {
		__u64 pc = u->state.regs[u->arch->pc];

		u->state = u->cache->complete;
		for (unsigned int i = 0; i < u->nr_skipped; i++)
			mmap3_state_step(&u->state, u->cache->skipped[i]);
		u->state.regs[u->arch->pc] = pc;
		u->nr_skipped = 0;
	}
	if (rule->kind == RULE_FRAME_POINTER && (may_lack_frame(u) || (rule->assumed && may_skip_caller(u))))
		return MMAP3_END_NO_RULE;
	return mmap3_state_step(&u->state, rule);
}

static enum mmap3_stack_end take_step(struct unwinder *u, const struct recent_rule *slot)
{
	if (!u->nr_skipped && slot->shortcut.cfa_offset)
		u->cache->complete = u->state;
	if (unlikely(!state_take_shortcut(&u->state, slot->shortcut)))
		return take_whole_step(u, slot->rule);
	u->cache->skipped[u->nr_skipped++] = slot->rule;
	return MMAP3_END_NONE;
}

int mmap3_unwinder_next(struct unwinder *u, struct mmap3_frame *frame)
{
	const struct recent_rule *slot;
	const struct mmap3_map *map;
	enum mmap3_stack_end end;
	__u64 *pc;

	if (unlikely(u->end))
		return yield_end(frame, u->end);
	pc = &u->state.regs[u->arch->pc];
	map = find_code(u->maps, *pc - !u->state.interrupted);
	if (unlikely(!map))
		return yield_end(frame, MMAP3_END_NO_FILE);
	slot = find_rule(u, map, *pc - !u->state.interrupted);
	if (unlikely(!slot))
		return -ENOMEM;
	if (!slot->shortcut.cfa_offset && slot->rule->kind == RULE_OUTERMOST)
		return 0;

	end = take_step(u, slot);
	if (unlikely(end))
		return yield_end(frame, end);
	if (likely(find_code(u->maps, *pc - !u->state.interrupted)) || find_signed(u, pc))
		return yield(u, frame);
	return yield_end(frame, slot->rule->kind == RULE_FRAME_POINTER ? MMAP3_END_NO_RULE : MMAP3_END_BAD_CALLER);
}

void mmap3_unwinder_release(struct unwinder *u)
{
	free(u->cache);
}
