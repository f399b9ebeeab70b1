/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Which samples a report has, and how it groups and weighs them. */
#ifndef MMAP3_CMD_REPORT_PROFILE_SETTINGS_H
#define MMAP3_CMD_REPORT_PROFILE_SETTINGS_H

#include "cli/cli.h"

enum sort_key {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_FILE,
	SORT_SYMBOL,
	SORT_SRCLINE,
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

/**
 * struct report_settings
 * @comms: the thread names to select, separated by commas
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
	__u64 since, until, max_rows;
	double percent_limit;
	bool list_files, self_only, by_total, by_samples, by_thread, by_address;
	struct mmap3_symbolizer_opts symbols;
};

#endif /* MMAP3_CMD_REPORT_PROFILE_SETTINGS_H */
