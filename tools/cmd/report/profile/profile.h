/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A profile is what every output format is written from. It is built in two steps.
 * collect.c counts equal stacks, which are made of addresses and have no names yet.
 * resolve.c then names each distinct address once. Items refer to each other by
 * their index in the profile's tables.
 */
#ifndef MMAP3_CMD_PROFILE_H
#define MMAP3_CMD_PROFILE_H

#include "cli/lives.h"
#include "settings.h"
#include "table.h"
#include "threads.h"

/* table_intern(), which evaluates to the item's index, and exits if memory runs out */
#define intern_index(table, hash, equal, item) ({				\
	typeof(&(table)->items[0]) item_ = table_intern(table, hash, equal, item); \
										\
	if (unlikely(!item_))							\
		must(NULL);							\
	(__u32)(item_ - (table)->items);					\
})

struct counts {
	__u64 samples, period;
};

/*
 * The mappings of a file that are named alike: those of one @group, as the symbolizer tells it.
 * @map is the first, which @pid had at the @time of a sample. The addresses in the others are
 * moved into it. If @map.file is NULL, the region stands for all unmapped addresses.
 */
struct region {
	struct mmap3_map map;
	__u64 group, time;
	__u32 pid;
};

/**
 * struct frame - an address in a region
 * @version: tells apart the code that has lain there; @time is that of a sample in it, or 0
 * @function: the one that the code was compiled into. It and all that follows are set by resolve.c.
 * @line: in that function, which is that of the call if another was inlined there
 * @offset: from the start of that function, if it has a name
 * @inlined: the index in &profile.inlined of the @nr_inlined functions there, innermost first
 */
struct frame {
	__u64 addr, version, time;
	__u32 region, function;
	const char *source;
	__u32 line, offset, inlined;
	__u8 nr_inlined;
	bool return_address;
};

/*
 * Its frames are @depth entries of &profile.chains from @first on, innermost first. @pid and
 * @tid are 0 unless the settings keep threads apart. @end is an &enum mmap3_stack_end.
 * With SORT_MAPPING, @life is the result of lives_follow().
 */
struct stack {
	const char *comm;
	__u32 pid, tid;
	__u32 first, life;
	__u16 depth, event;
	__u8 end;
	bool doubtful;
	struct counts counts;
};

/*
 * One sample. @stack is an index. @event is that of the recording, even where the stack's stands
 * for several. @addr is its data address or 0, and @cpu is UINT16_MAX if it is unknown.
 */
struct moment {
	__u64 time, period, addr;
	__u32 stack;
	__u16 cpu, event;
};

/**
 * struct object - a file with one content, as the report lists it
 * @file: NULL for what was not mapped
 * @origin: the verified file that names were read from, or NULL
 * @build_id: in hex; empty if there is none
 */
struct object {
	const struct mmap3_file *file;
	const char *origin;
	char *build_id;
};

/**
 * struct function - a symbol, or an address that has none
 * @name: NULL without a symbol
 * @label: the name with its aliases, or else file+offset; escaped
 * @where: its offset, which tells it from others of the same name
 * @inlined: it stands for all the places in @object where a function of this name was inlined
 */
struct function {
	const char *name, *raw_name;
	const char *const *aliases;
	char *label;
	__u64 where;
	__u32 object, status, nr_aliases;
	bool unverified, inlined;
};

struct event_totals {
	const struct mmap3_event *event;
	struct counts counts;
	__u64 doubtful, unresolved;
};

/* Samples whose own address has no name, for one file and reason. */
struct unresolved {
	__u32 object, status;
	__u64 samples;
};

/* Samples whose stack ends early, for one reason and the file of its last function */
struct early_end {
	__u32 object, end;
	__u64 samples;
};

/**
 * struct profile
 * @lives: with the setting of that name
 * @threads: with the setting of that name
 * @timeline: with the setting of that name, the counted samples in order of time
 * @focus: for each direction that was asked for, whether each function is meant
 * @start: of the recording
 * @without_address: the samples that have no data address
 * @inlined: frames that have only a function and a line
 * @total: over all @events
 * @merged: stands for the events of several kinds of core, if they are shown as one
 * @filtered: the samples that the options left out
 * @unverified: those whose own address was named from a file that is not verified
 * @throttled: how often the kernel paused the sampling
 * @chained: the samples with a chain of frame pointers in user space, of which @broken_chains stop short
 * @times: of the samples that were counted; @all_times includes the filtered ones
 * @notes: sentences on what else may distort the figures
 */
struct profile {
	const struct report_settings *opts;
	struct mmap3_reader *reader;
	struct mmap3_symbolizer *symbolizer;
	struct mmap3_walker *walker;
	struct mmap3_lives *lives;
	struct threads threads;

	TABLE(struct region) regions;
	TABLE(struct frame) frames;
	TABLE(struct stack) stacks;
	__u32 *chains;
	size_t nr_chains, alloc_chains;
	struct moment *timeline;
	size_t nr_timeline, alloc_timeline;

	TABLE(struct object) objects;
	TABLE(struct function) functions;
	TABLE(struct unresolved) unresolved;
	TABLE(struct early_end) early_ends;
	struct frame *inlined;
	size_t nr_inlined, alloc_inlined;
	bool *focus[NR_DIRECTIONS];

	struct event_totals *events, total;
	size_t nr_events, alloc_events;
	struct mmap3_event merged;
	__u64 filtered, lost, unverified, throttled, chained, broken_chains;
	__u64 start, without_address;
	struct time_range times, all_times;
	char **notes;
	size_t nr_notes, alloc_notes;
	bool has_callers, has_trace, damaged;
};

static inline const struct frame *stack_frame(const struct profile *p, const struct stack *stack,
					      unsigned int level)
{
	return &p->frames.items[p->chains[stack->first + level]];
}

/* The functions at @frame's address, from 0 for the innermost to @frame->nr_inlined for @frame itself */
static inline const struct frame *frame_part(const struct profile *p, const struct frame *frame, unsigned int part)
{
	return part < frame->nr_inlined ? &p->inlined[frame->inlined + part] : frame;
}

static inline __u64 weight(const struct profile *p, struct counts counts)
{
	return p->opts->by_samples ? counts.samples : counts.period;
}

static inline void add_counts(struct counts *sum, struct counts counts)
{
	sum->samples += counts.samples;
	sum->period += counts.period;
}

static inline double percent(__u64 part, __u64 whole)
{
	return whole ? 100.0 * part / whole : 0;
}

/* For a loop over the stacks, which must be followed by progress_clear() */
static inline void show_counting(const struct profile *p, const struct stack *stack)
{
	if (unlikely(!((stack - p->stacks.items) % 1024)))
		progress_show("Summing up", stack - p->stacks.items, p->stacks.nr);
}

/* Start a zeroed profile from @reader, which it takes over. Release it also after an error. */
int profile_init(struct profile *p, const struct report_settings *opts, struct mmap3_reader *reader);
/* Call it between the two steps. */
int profile_review_files(struct profile *p);
void profile_release(struct profile *p);

#endif /* MMAP3_CMD_PROFILE_H */
