/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * mmap3 report works in three steps. collect.c counts equal stacks, made of
 * equal frames, without knowing a name. resolve.c then names each frame once.
 * Last, a writer turns the profile into its format.
 */
#ifndef MMAP3_REPORT_H
#define MMAP3_REPORT_H

#include "pool.h"

enum sort_key {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_FILE,
	SORT_SYMBOL,
	SORT_SRCLINE,
	NR_SORT_KEYS,
};

struct sort_order {
	enum sort_key keys[NR_SORT_KEYS];
	unsigned int nr, mask;
};

static inline bool sorts_by(const struct sort_order *order, enum sort_key key)
{
	return order->mask & 1U << key;
}

struct id_list {
	__u32 *ids;
	size_t nr, alloc;
};

struct profile;

/**
 * struct format - an output format
 * @suffixes: of file names that imply it
 * @table: it has rows, for all events; otherwise it has stacks, of one
 */
struct format {
	const char *name;
	const char *suffixes[2];
	void (*write)(const struct profile *profile, FILE *out);
	bool table, binary;
};

/**
 * struct report_opts - the command line
 * @list_files: precede the table with one by file
 * @comms: separated by commas
 * @self_only: ignore call chains
 * @by_samples: weigh each sample as one, and not by its period
 */
struct report_opts {
	const char *input, *output, *title;
	const struct format *format;
	struct sort_order order;
	struct id_list pids, tids;
	const char *comms, *event;
	__u64 since, until, max_rows;
	double percent_limit;
	bool list_files, self_only, by_total, by_samples;
	struct mmap3_symbolizer_opts symbols;
};

struct counts {
	__u64 samples, period;
};

/* One mapping of one process. Without a file, all that the process had not mapped. */
struct region {
	struct mmap3_map map;
	__u32 pid;
};

/* @function, @source and @line are filled in by resolve.c. */
struct frame {
	__u64 addr;
	__u32 region, function;
	const char *source;
	__u32 line;
};

/* Its frames are @depth entries of &profile.chains from @first on, innermost first. */
struct stack {
	const char *comm;
	__u32 pid, tid;
	__u32 first;
	__u32 depth : 15, doubtful : 1, event : 16;
	struct counts counts;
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
 * @label: the name, or else file+offset; escaped
 * @where: tells it from others of the same name; without a symbol, the offset
 */
struct function {
	const char *name, *raw_name;
	char *label;
	__u64 where;
	__u32 object, status;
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

/* @total is over all @events; @filtered counts the samples that the options left out. */
struct profile {
	const struct report_opts *opts;
	struct mmap3_reader *reader;
	struct mmap3_symbolizer *symbolizer;

	POOL(struct region) regions;
	POOL(struct frame) frames;
	POOL(struct stack) stacks;
	__u32 *chains;
	size_t nr_chains, alloc_chains;

	POOL(struct object) objects;
	POOL(struct function) functions;
	POOL(struct unresolved) unresolved;

	struct event_totals *events, total;
	size_t nr_events, alloc_events;
	__u64 filtered, lost;
	bool has_callers, damaged;
};

static inline const struct frame *stack_frame(const struct profile *p, const struct stack *stack,
					      unsigned int level)
{
	return &p->frames.items[p->chains[stack->first + level]];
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

/* options.c; returns -1 to go on, or an exit status */
int report_parse_options(int argc, char **argv, struct report_opts *opts);
void sort_order_add(struct sort_order *order, enum sort_key key);

/* collect.c; returns the reader's last result */
int profile_collect(struct profile *p);
void profile_keep_event(struct profile *p, unsigned int event);

/* resolve.c */
int profile_resolve(struct profile *p);
void profile_release(struct profile *p);

/* labels.c; what is not const is the caller's to free */
char *format_string(const char *fmt, ...) __printf(1, 2);
char *escaped(const char *text);
const char *object_path(const struct object *object);
const char *object_name(const struct object *object);
bool object_is_kernel(const struct object *object);
char *stack_comm(const struct stack *stack);
char *profile_summary(const struct profile *p);
char *unresolved_line(const struct profile *p, const struct unresolved *unresolved);

/**
 * struct row - a line of a table; fields that are not sorted by are zero
 * @total: of the stacks that it appears in, each counted once
 * @doubtful: how many of @self's samples are
 * @last_stack: the one that @total took in last
 */
struct row {
	const char *comm, *source;
	__u32 event, pid, tid, object, function, line;
	struct counts self, total;
	__u64 doubtful;
	const struct stack *last_stack;
};

/* rows.c: by event, then heaviest first. The caller frees them. */
size_t profile_rows(const struct profile *p, const struct sort_order *order, struct row **rows);

enum node_kind {
	NODE_ROOT,
	NODE_DOUBTFUL,
	NODE_COMM,
	NODE_FUNCTION,
};

/**
 * struct node - a box of a flame graph; the root is the first
 * @what: the function's index; for a thread's name, the string's address
 * @start: the weight of everything to its left
 */
struct node {
	uintptr_t what;
	__u32 parent;
	__u16 depth, kind;
	char *label;
	struct counts self, total;
	__u64 start;
};

/* @order lists the nodes level by level, and by label within a parent. */
struct tree {
	POOL(struct node) nodes;
	__u32 *order;
};

/* tree.c */
void tree_build(struct tree *tree, const struct profile *p);
void tree_release(struct tree *tree);

void write_text(const struct profile *p, FILE *out);
void write_json(const struct profile *p, FILE *out);
void write_folded(const struct profile *p, FILE *out);
void write_svg(const struct profile *p, FILE *out);
void write_pprof(const struct profile *p, FILE *out);

#endif /* MMAP3_REPORT_H */
