// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The walker: it takes addresses from callchain.h and unwinder.h, and makes one or more frames of each. */
#include "callchain.h"
#include "read/lookup.h"
#include "symbolize/symbolizer.h"
#include "unwinder.h"

/* Where the next address comes from */
enum phase { PHASE_DONE, PHASE_GIVEN, PHASE_CHAIN, PHASE_DUMP };

/**
 * struct mmap3_walker
 * @frame: the one that the caller has
 * @after_given: the phase that follows once @frame has been yielded as it was given
 * @chain_end: why the call chain is not whole, if that is known from the start
 * @has_dump: the user's frames come from @unwinder
 * @in_user: the sample's own address is the first of those
 * @wants: what a frame gets beside its address
 * @symbols: the functions at the present address, of which @next_symbol is yielded next
 */
struct mmap3_walker {
	struct mmap3_frame frame;
	struct callchain chain;
	struct sample_maps maps;
	enum phase phase, after_given;
	enum mmap3_stack_end chain_end;
	bool has_dump, in_user;
	enum { WANTS_NOTHING, WANTS_SYMBOL, WANTS_MAP_AND_SYMBOL } wants;
	int next_symbol, nr_symbols;
	struct mmap3_symbolizer *symbolizer;
	struct unwinder unwinder;
	struct mmap3_symbol symbols[MAX_SYMBOLS_AT_ADDRESS];
};

int mmap3_walker_new(struct mmap3_reader *reader, struct mmap3_symbolizer *symbolizer,
		     struct mmap3_walker **walker)
{
	struct mmap3_walker *w = calloc(1, sizeof(*w));

	*walker = w;
	if (!w)
		return -ENOMEM;
	w->maps.reader = reader;
	w->symbolizer = symbolizer;
	w->unwinder.maps = &w->maps;
	w->unwinder.symbolizer = symbolizer;
	return 0;
}

void mmap3_walker_free(struct mmap3_walker *w)
{
	if (w)
		mmap3_unwinder_release(&w->unwinder);
	free(w);
}

static void end_walk(struct mmap3_walker *w)
{
	w->phase = PHASE_DONE;
	w->next_symbol = 0;
	w->nr_symbols = 0;
	w->maps.err = 0;
}

static void start_sample(struct mmap3_walker *w, const struct mmap3_record *record)
{
	const struct mmap3_sample *sample = &record->sample;

	callchain_start(&w->chain, record, &w->frame);
	w->phase = PHASE_GIVEN;
	w->after_given = PHASE_CHAIN;
	w->in_user = w->frame.pid == record->pid && cpu_mode(record->misc) != PERF_RECORD_MISC_KERNEL;
	if (!record->event)
		return;
	w->has_dump = (sample->regs || sample->damaged_dump) && mmap3_unwinder_start(&w->unwinder, record);
	if (callchain_is_cut(record))
		w->chain_end = MMAP3_END_CHAIN_LIMIT;
	else if (sample->cookie)
		w->chain_end = MMAP3_END_DEFERRED;
}

int mmap3_walker_start(struct mmap3_walker *w, const struct mmap3_record *record, unsigned int flags)
{
	bool deferred = record->type == MMAP3_RECORD_CALLCHAIN_DEFERRED;

	end_walk(w);
	if ((record->type != PERF_RECORD_SAMPLE && !deferred) || flags & ~MMAP3_WALK_ADDRESSES)
		return -EINVAL;
	w->maps.time = record->time;
	w->maps.pid = record->pid;
	w->maps.is_past = !mmap3_reader_is_at(w->maps.reader, record);
	w->maps.code = NULL;
	w->wants = flags & MMAP3_WALK_ADDRESSES ? WANTS_NOTHING : WANTS_MAP_AND_SYMBOL;
	w->chain_end = MMAP3_END_NONE;
	w->has_dump = false;
	if (likely(!deferred)) {
		start_sample(w, record);
		return 0;
	}
	callchain_start_deferred(&w->chain, record);
	w->frame = (struct mmap3_frame){};
	w->phase = PHASE_CHAIN;
	return 0;
}

void mmap3_walker_start_at(struct mmap3_walker *w, const struct mmap3_frame *at, __u64 time)
{
	end_walk(w);
	w->frame = (struct mmap3_frame){
		.addr = at->addr, .map = at->map, .pid = at->pid, .return_address = at->return_address, .end = at->end,
	};
	w->phase = PHASE_GIVEN;
	w->after_given = PHASE_DONE;
	w->maps.time = time;
	w->wants = WANTS_SYMBOL;
}

static int yield_symbol(struct mmap3_walker *w)
{
	w->frame.symbol = &w->symbols[w->next_symbol++];
	w->frame.inlined = w->next_symbol < w->nr_symbols;
	return 1;
}

static __noinline int yield_end(struct mmap3_walker *w, enum mmap3_stack_end end)
{
	const char *label = mmap3_stack_end_label(end);
	int err = w->maps.err;

	end_walk(w);
	w->frame = (struct mmap3_frame){ .pid = w->frame.pid, .end = end };
	if (err || !end)
		return err;
	w->symbols[0] = (struct mmap3_symbol){ .sz = sizeof(struct mmap3_symbol), .name = label, .raw_name = label };
	if (w->symbolizer && w->wants != WANTS_NOTHING)
		w->frame.symbol = &w->symbols[0];
	return 1;
}

/*
 * Find the mapping and the functions at a new address. Returns 1 or an error. It is not
 * inlined, so that a walk of addresses alone does not pay for its stack frame.
 */
static __noinline int resolve_address(struct mmap3_walker *w)
{
	struct mmap3_frame *frame = &w->frame;
	int ret;

	if (w->wants == WANTS_MAP_AND_SYMBOL)
		frame->map = find_mapping(&w->maps, frame->pid, frame->addr);
	ret = w->maps.err;
	if (!ret && w->symbolizer) {
		struct query query = { frame->pid, frame->map, frame->addr, w->maps.time, frame->return_address };

		ret = mmap3_symbolize_all(w->symbolizer, &query, w->symbols);
		frame->addr = query.addr;
		frame->return_address = query.return_address;
	}
	if (ret < 0) {
		end_walk(w);
		return ret;
	}
	w->next_symbol = 0;
	w->nr_symbols = ret;
	return w->nr_symbols ? yield_symbol(w) : 1;
}

static inline int yield_address(struct mmap3_walker *w)
{
	return w->wants == WANTS_NOTHING ? 1 : resolve_address(w);
}

/* @ret is the unwinder's result. */
static inline int yield_unwound(struct mmap3_walker *w, int ret)
{
	if (likely(ret > 0 && !w->frame.end))
		return yield_address(w);
	if (ret >= 0)
		return yield_end(w, w->frame.end);
	end_walk(w);
	return ret;
}

/* A dump makes up for the user's part of a chain, but not for what is cut from the kernel's. */
static __noinline int leave_chain(struct mmap3_walker *w)
{
	if (!w->has_dump || (w->chain_end == MMAP3_END_CHAIN_LIMIT && w->chain.space == MMAP3_KERNEL))
		return yield_end(w, w->chain_end);
	w->phase = PHASE_DUMP;
	return yield_unwound(w, (w->in_user ? mmap3_unwinder_next : mmap3_unwinder_first)(&w->unwinder, &w->frame));
}

/* Code that keeps no frame pointer leaves anything in that register, and the kernel follows it. */
static inline int next_in_chain(struct mmap3_walker *w)
{
	struct mmap3_frame *frame = &w->frame;

	if (!callchain_next(&w->chain, frame))
		return leave_chain(w);
	if (frame->pid < MMAP3_FOREIGN) {
		if (unlikely(w->has_dump))
			return leave_chain(w);
		if (frame->return_address && unlikely(!find_code(&w->maps, frame->addr)))
			return yield_end(w, MMAP3_END_BAD_FRAME_POINTER);
	}
	return yield_address(w);
}

int mmap3_walker_next(struct mmap3_walker *w, const struct mmap3_frame **frame)
{
	*frame = &w->frame;
	if (unlikely(w->next_symbol < w->nr_symbols))
		return yield_symbol(w);

	if (likely(w->phase == PHASE_CHAIN))
		return next_in_chain(w);
	if (w->phase == PHASE_DUMP)
		return yield_unwound(w, mmap3_unwinder_next(&w->unwinder, &w->frame));
	if (w->phase == PHASE_DONE)
		return 0;
	w->phase = w->after_given;
	return unlikely(w->frame.end) ? yield_end(w, w->frame.end) : yield_address(w);
}
