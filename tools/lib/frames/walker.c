// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The walker: it takes addresses from callchain.h, and makes one or more frames of each. */
#include "callchain.h"
#include "read/lookup.h"
#include "symbolize/symbolizer.h"

/**
 * struct mmap3_walker
 * @frame: the one that the caller has
 * @time: the sample's
 * @at_start: @frame has the first address, and has not been yielded yet
 * @maps_from: where the mapping of an address comes from; NO_MAPS also means no names
 * @symbols: the functions at the present address, of which @next_symbol is yielded next
 */
struct mmap3_walker {
	struct mmap3_frame frame;
	struct callchain chain;
	__u64 time;
	bool at_start;
	enum { NO_MAPS, MAPS_NOW, MAPS_AT_TIME, MAP_GIVEN } maps_from;
	int next_symbol, nr_symbols;
	struct mmap3_reader *reader;
	struct mmap3_symbolizer *symbolizer;
	struct mmap3_symbol symbols[MAX_SYMBOLS_AT_ADDRESS];
};

int mmap3_walker_new(struct mmap3_reader *reader, struct mmap3_symbolizer *symbolizer,
		     struct mmap3_walker **walker)
{
	*walker = calloc(1, sizeof(**walker));
	if (!*walker)
		return -ENOMEM;
	(*walker)->reader = reader;
	(*walker)->symbolizer = symbolizer;
	return 0;
}

void mmap3_walker_free(struct mmap3_walker *w)
{
	free(w);
}

static void end_walk(struct mmap3_walker *w)
{
	w->chain.next = w->chain.end;
	w->at_start = false;
	w->next_symbol = 0;
	w->nr_symbols = 0;
}

int mmap3_walker_start(struct mmap3_walker *w, const struct mmap3_record *sample,
		       unsigned int flags)
{
	end_walk(w);
	if (sample->type != PERF_RECORD_SAMPLE || flags & ~MMAP3_WALK_ADDRESSES)
		return -EINVAL;
	callchain_start(&w->chain, sample, &w->frame);
	w->at_start = true;
	w->time = sample->time;
	if (flags & MMAP3_WALK_ADDRESSES)
		w->maps_from = NO_MAPS;
	else
		w->maps_from = mmap3_reader_is_at(w->reader, sample) ? MAPS_NOW : MAPS_AT_TIME;
	return 0;
}

void mmap3_walker_start_at(struct mmap3_walker *w, const struct mmap3_frame *at, __u64 time)
{
	end_walk(w);
	w->frame = (struct mmap3_frame){
		.addr = at->addr, .map = at->map, .pid = at->pid, .return_address = at->return_address,
	};
	w->at_start = true;
	w->time = time;
	w->maps_from = MAP_GIVEN;
}

static int find_mapping(struct mmap3_walker *w)
{
	struct mmap3_location location = { .sz = sizeof(location) };
	struct mmap3_frame *frame = &w->frame;
	int err;

	switch (w->maps_from) {
	case MAPS_NOW:
		frame->map = mmap3_reader_find(w->reader, frame->pid, frame->addr);
		return 0;
	case MAPS_AT_TIME:
		frame->map = NULL;
		if (frame->pid == MMAP3_FOREIGN)
			return 0;
		err = mmap3_reader_resolve(w->reader, frame->pid, w->time, frame->addr, &location);
		frame->map = location.map;
		return err == -ENOENT ? 0 : err;
	default:
		return 0;
	}
}

static int yield_symbol(struct mmap3_walker *w)
{
	w->frame.symbol = &w->symbols[w->next_symbol++];
	w->frame.inlined = w->next_symbol < w->nr_symbols;
	return 1;
}

/*
 * Find the mapping and the functions at a new address. Returns 1 or an error. It is not
 * inlined, so that a walk of addresses alone does not pay for its stack frame.
 */
static __noinline int resolve_address(struct mmap3_walker *w)
{
	struct mmap3_frame *frame = &w->frame;
	int ret = find_mapping(w);

	if (!ret && w->symbolizer) {
		struct query query = { frame->pid, frame->map, frame->addr, w->time, frame->return_address };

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

int mmap3_walker_next(struct mmap3_walker *w, const struct mmap3_frame **frame)
{
	*frame = &w->frame;
	if (unlikely(w->next_symbol < w->nr_symbols))
		return yield_symbol(w);

	if (w->at_start)
		w->at_start = false;
	else if (!callchain_next(&w->chain, &w->frame))
		return 0;
	return w->maps_from == NO_MAPS ? 1 : resolve_address(w);
}
