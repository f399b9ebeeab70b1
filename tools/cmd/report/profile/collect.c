// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "collect.h"

#define RECENT_BITS	15
#define EPOCH_BUCKETS	4096
#define BATCH_SIZE	32

/* A sample's 16-bit size leaves room for fewer frames than this. */
#define MAX_DEPTH	8192
#define MAX_EVENTS	65536

/* A slot of the cache of frames. It is valid until its address space gets a new epoch. */
struct recent {
	__u64 addr, epoch;
	__u32 space, frame;
};

/* A sample that is not counted yet. Its frames are at @frames, and @stack has no counts. */
struct sample {
	struct stack stack;
	const __u32 *frames;
	__u64 hash, period;
};

/**
 * struct collector
 * @recent: a direct-mapped cache that spares most frames the lookup of their mapping
 * @epochs: counters, hashed by pid, of the records that may have changed a mapping
 * @shared_epoch: counts the records that changed several processes, and applies to all
 * @batch: samples are counted several at a time, so that their cache misses overlap
 * @batch_frames: the frames of those samples
 */
struct collector {
	struct profile *p;
	struct recent recent[1 << RECENT_BITS];
	__u64 epochs[EPOCH_BUCKETS], shared_epoch;
	struct sample batch[BATCH_SIZE];
	__u32 batch_frames[2 * MAX_DEPTH];
	size_t nr_batched, nr_batch_frames;
};

static bool same_region(const struct region *a, const struct region *b)
{
	return a->pid == b->pid && a->map.file == b->map.file && a->map.start == b->map.start &&
	       a->map.end == b->map.end && a->map.pgoff == b->map.pgoff &&
	       a->map.time == b->map.time;
}

static bool same_frame(const struct frame *a, const struct frame *b)
{
	return a->addr == b->addr && a->region == b->region;
}

static __u32 intern_frame(struct profile *p, __u32 space, __u64 addr, bool caller)
{
	const struct mmap3_map *map = mmap3_reader_find(p->reader, space, addr);
	struct region region = { .pid = space };
	struct frame frame = { .addr = addr };
	__u64 hash;

	if (map)
		region.map = *map;
	else if (caller)
		/* Code without frame pointers leaves garbage in a chain. All of it is one frame. */
		frame.addr = 0;
	hash = hash_add(hash_add(hash_add(0, space), region.map.start), region.map.time);
	frame.region = intern_index(&p->regions, hash, same_region, &region);
	return intern_index(&p->frames, hash_add(hash, frame.addr), same_frame, &frame);
}

static __u32 find_frame(struct collector *c, const struct mmap3_frame *at, bool caller)
{
	/* Bit 0 tells a caller from a sampled address. With 2 added, a zeroed slot never matches. */
	__u64 epoch = (c->epochs[at->pid % EPOCH_BUCKETS] + c->shared_epoch) * 2 + caller + 2;
	__u64 hash = hash_add((__u64)at->pid << 32 | caller, at->addr);
	struct recent *recent = &c->recent[hash >> (64 - RECENT_BITS)];

	if (unlikely(recent->addr != at->addr || recent->space != at->pid || recent->epoch != epoch))
		*recent = (struct recent){
			.addr = at->addr,
			.epoch = epoch,
			.space = at->pid,
			.frame = intern_frame(c->p, at->pid, at->addr, caller),
		};
	return recent->frame;
}

static bool is_stack_of(const struct profile *p, const struct stack *a, const struct sample *sample)
{
	const struct stack *b = &sample->stack;

	return a->tid == b->tid && a->pid == b->pid && a->comm == b->comm && a->depth == b->depth &&
	       a->event == b->event && a->doubtful == b->doubtful &&
	       !memcmp(p->chains + a->first, sample->frames, a->depth * sizeof(*p->chains));
}

#define is_stack_in_p(stack, sample)	is_stack_of(p, stack, sample)

static struct stack *add_stack(struct profile *p, const struct sample *sample)
{
	struct stack *stack = must(table_add(&p->stacks, sample->hash, &sample->stack));

	must_grow(&p->chains, &p->alloc_chains, p->nr_chains + stack->depth, sizeof(*p->chains));
	memcpy(p->chains + p->nr_chains, sample->frames, stack->depth * sizeof(*p->chains));
	stack->first = p->nr_chains;
	p->nr_chains += stack->depth;
	return stack;
}

static void count_batch(struct collector *c)
{
	struct profile *p = c->p;

	for (const struct sample *sample = c->batch; sample < c->batch + c->nr_batched; sample++) {
		struct stack *stack = table_find(&p->stacks, sample->hash, is_stack_in_p, sample);

		if (!stack)
			stack = add_stack(p, sample);
		add_counts(&stack->counts, (struct counts){ 1, sample->period });
	}
	c->nr_batched = 0;
	c->nr_batch_frames = 0;
}

static void add_sample(struct collector *c, const struct mmap3_record *record)
{
	struct profile *p = c->p;
	__u32 depth = 0, max_depth = p->opts->self_only ? 1 : MAX_DEPTH;
	__u64 hash = hash_add(record->tid, record->event->index);
	__u32 *frames = c->batch_frames + c->nr_batch_frames;
	const struct mmap3_frame *at;

	mmap3_walker_start(p->walker, record, MMAP3_WALK_ADDRESSES);
	while (depth < max_depth && mmap3_walker_next(p->walker, &at) > 0) {
		__u32 frame = find_frame(c, at, depth);

		/* Several unknown callers in a row are shown as one. */
		if (depth && frame == frames[depth - 1] && !p->frames.items[frame].addr)
			continue;
		frames[depth++] = frame;
		hash = hash_add(hash, frame);
	}

	c->batch[c->nr_batched++] = (struct sample){
		.stack = {
			.comm = record->comm,
			.pid = record->pid,
			.tid = record->tid,
			.depth = depth,
			.doubtful = record->doubtful,
			.event = record->event->index,
		},
		.frames = frames,
		.hash = hash,
		.period = record->sample.period ?: 1,
	};
	c->nr_batch_frames += depth;
	if (c->nr_batched == BATCH_SIZE || c->nr_batch_frames > MAX_DEPTH)
		count_batch(c);
}

static bool id_wanted(const struct id_list *list, __u32 id)
{
	for (size_t i = 0; i < list->nr; i++) {
		if (list->ids[i] == id)
			return true;
	}
	return !list->nr;
}

static bool comm_wanted(const char *list, const char *comm)
{
	if (!list || !comm)
		return !list;
	for (size_t len = strlen(comm); ; list++) {
		if (!strncmp(list, comm, len) && (!list[len] || list[len] == ','))
			return true;
		list = strchr(list, ',');
		if (!list)
			return false;
	}
}

static bool wanted(const struct report_settings *opts, const struct mmap3_record *record)
{
	return record->time >= opts->since && record->time <= opts->until &&
	       id_wanted(&opts->pids, record->pid) && id_wanted(&opts->tids, record->tid) &&
	       comm_wanted(opts->comms, record->comm) && record->event->index < MAX_EVENTS;
}

static void count_events(struct profile *p)
{
	const struct mmap3_event *event;

	while ((event = mmap3_reader_event(p->reader, p->nr_events))) {
		must_grow(&p->events, &p->alloc_events, p->nr_events + 1, sizeof(*p->events));
		p->events[p->nr_events++] = (struct event_totals){ .event = event };
	}
	table_for_each(stack, &p->stacks) {
		add_counts(&p->events[stack->event].counts, stack->counts);
		p->has_callers |= stack->depth > 1;
	}
}

static void note_change(struct collector *c, const struct mmap3_record *record)
{
	c->epochs[record->pid % EPOCH_BUCKETS]++;
	c->shared_epoch += record->shared_vm;
	/* Old recordings give the kernel's mappings under other pids than -1. */
	if ((record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
	    (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		c->epochs[MMAP3_KERNEL % EPOCH_BUCKETS]++;
}

int profile_collect(struct profile *p)
{
	const struct mmap3_stats *stats = mmap3_reader_stats(p->reader);
	struct collector *c = must(calloc(1, sizeof(*c)));
	const struct mmap3_record *record;
	int ret;

	c->p = p;
	while ((ret = input_next(p->reader, &record)) > 0) {
		if (record->type != PERF_RECORD_SAMPLE) {
			if (record->event)
				note_change(c, record);
		} else if (wanted(p->opts, record)) {
			add_sample(c, record);
		} else {
			p->filtered++;
		}
	}
	count_batch(c);
	free(c);
	/* perf ends a recording with LOST_SAMPLES records that repeat the LOST ones. */
	p->lost = max(stats->lost, stats->lost_samples);
	table_drop_index(&p->regions);
	table_drop_index(&p->frames);
	table_drop_index(&p->stacks);
	count_events(p);
	return ret;
}

void profile_keep_event(struct profile *p, unsigned int event)
{
	size_t kept = 0;

	table_for_each(stack, &p->stacks) {
		if (stack->event == event)
			p->stacks.items[kept++] = *stack;
		else
			p->filtered += stack->counts.samples;
	}
	p->stacks.nr = kept;
	for (size_t i = 0; i < p->nr_events; i++) {
		if (i != event)
			p->events[i].counts = (struct counts){};
	}
	p->total.event = p->events[event].event;
}
