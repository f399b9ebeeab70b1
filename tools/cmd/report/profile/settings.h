/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Which samples a report has, and how it groups and weighs them. */
#ifndef MMAP3_CMD_REPORT_PROFILE_SETTINGS_H
#define MMAP3_CMD_REPORT_PROFILE_SETTINGS_H

#include "cli/times.h"

enum sort_key {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_FILE,
	SORT_SYMBOL,
	SORT_SRCLINE,
	SORT_MAPPING,
	NR_SORT_KEYS,
};

/* @mask has a bit for each of the @keys. */
struct sort_order {
	enum sort_key keys[NR_SORT_KEYS];
	unsigned int nr, mask;
};

static inline bool sorts_by(const struct sort_order *order, enum sort_key key)
{
	return order->mask & 1U << key;
}

static inline void sort_order_add(struct sort_order *order, enum sort_key key)
{
	if (!sorts_by(order, key))
		order->keys[order->nr++] = key;
	order->mask |= 1U << key;
}

/* An empty list selects every ID. */
struct id_list {
	__u32 *ids;
	size_t nr, alloc;
};

struct name_list {
	char **names;
	size_t nr, alloc;
};

enum call_side { CALLERS, CALLEES, NR_DIRECTIONS };

/* What "mmap3 script" prints of a sample */
enum script_field {
	FIELD_COMM, FIELD_PID, FIELD_TID, FIELD_CPU, FIELD_TIME, FIELD_PERIOD, FIELD_EVENT, FIELD_ADDR,
	FIELD_IP, FIELD_SYM, FIELD_SYMOFF, FIELD_DSO, FIELD_SRCLINE, NR_FIELDS,
};

/* @fields has a bit for each of those. @max_stack counts inlined functions too. */
struct script_settings {
	unsigned int fields;
	__u64 max_stack;
	bool header, nanoseconds, relative_times;
};

/**
 * struct report_settings
 * @comms: the thread names to select, separated by commas
 * @focus: for each direction, the symbol whose callers or callees are asked for, or NULL
 * @width: what a table has to fit into, or 0
 * @short_names: label functions without their template arguments and parameters
 * @timeline: keep each sample, and not only the sums
 * @lives: follow the life of each mapping
 * @threads: follow the lifetime and the names of each thread
 * @list_files: precede the table with one by file
 * @self_only: ignore call chains
 * @by_total: order rows by their total, with callees
 * @by_samples: weigh each sample as one, and not by its period
 * @by_thread: keep the samples of different threads apart, also if they have one name
 * @by_address: keep the mappings of a file apart if their processes or addresses differ
 */
struct report_settings {
	const char *input, *title;
	struct sort_order order;
	struct id_list pids, tids;
	const char *comms, *event;
	struct time_spans times;
	struct name_list only_symbols, only_files;
	const char *focus[NR_DIRECTIONS];
	__u64 max_rows;
	double percent_limit;
	int width;
	struct script_settings script;
	bool has_percent_limit, short_names, timeline, lives, threads;
	bool list_files, self_only, by_total, by_samples, by_thread, by_address;
	struct mmap3_symbolizer_opts symbols;
};

#endif /* MMAP3_CMD_REPORT_PROFILE_SETTINGS_H */
