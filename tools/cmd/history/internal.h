/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A recording's lives with their samples, and the tables that are made of them. */
#ifndef MMAP3_CMD_HISTORY_INTERNAL_H
#define MMAP3_CMD_HISTORY_INTERNAL_H

#include "cli/lives.h"
#include "history.h"

struct count {
	__u64 samples, period;
};

/* The samples of one event. @of_life is by the result of lives_follow(), except for @in_kernel. */
struct event_counts {
	const struct mmap3_event *event;
	struct count total, in_kernel, *of_life;
	size_t nr, alloc;
	__u64 without_address;
};

/**
 * struct history
 * @events: by their index
 * @shown: the first of those that has data addresses, or else the first with samples; or NULL
 * @order: the lives that were asked for, by process and then by birth
 */
struct history {
	const struct history_request *request;
	struct mmap3_reader *reader;
	struct mmap3_lives *lives;
	struct event_counts *events, *shown;
	const struct mmap3_life **order;
	size_t nr, alloc, nr_events, alloc_events;
	__u64 start;
	int width;
};

static inline struct count count_of(const struct history *h, __u32 number)
{
	return h->shown && number < h->shown->nr ? h->shown->of_life[number] : (struct count){};
}

/* The files follow in order: each calls only those above it. */

/* list.c */
/* Takes over @text. JSON has no room for it, so it then goes to stderr. */
void history_note(const struct history *h, char *text);
/* The last column of a row, after @used cells */
void history_name(const struct history *h, const char *name, bool doubtful, int used);
void history_list(const struct history *h);

/* summaries.c */
void history_files(const struct history *h);
void history_leaks(const struct history *h);

#endif /* MMAP3_CMD_HISTORY_INTERNAL_H */
