/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Address ranges that replace one another over time, and what lay at an address at a time. */
#ifndef MMAP3_NAMES_TIMELINE_H
#define MMAP3_NAMES_TIMELINE_H

#include "util.h"

/* As an item: the range is empty from that time on. */
#define NO_ITEM		(~0U)

/* If @owner is not 0, the entry is that process's alone: a child that shares its parent's file. */
struct timeline_entry {
	__u64 start, end, time;
	__u32 item, owner;
};

/**
 * struct timeline - a zeroed one is empty. Add all entries, sort, and then look them up.
 * @slots: an index of the entries, which timeline.c explains
 * @levels: a bit for each size of bucket that the index uses
 * @overlaps: some address has more than one entry
 */
struct timeline {
	struct timeline_entry *entries;
	size_t nr, capacity;
	struct timeline_slot *slots;
	size_t nr_slots;
	__u64 levels;
	bool overlaps;
};

/* Entries without an owner count only up to @inherited_at, and the others only for their @owner. */
struct timeline_query {
	__u64 addr, time, inherited_at;
	__u32 owner;
};

/**
 * struct timeline_answer
 * @entry: the latest that covers the address, or NULL
 * @until: the answer is the same from the time of @entry up to just before this one
 * @gave_up: too many later entries lie close by, so @entry is NULL although there may be one
 */
struct timeline_answer {
	const struct timeline_entry *entry;
	__u64 until;
	bool gave_up;
};

/* A range that is empty or wraps is ignored. None may be larger than 1 GiB. */
int mmap3_timeline_add(struct timeline *timeline, struct timeline_entry entry);
int mmap3_timeline_sort(struct timeline *timeline);
struct timeline_answer mmap3_timeline_find(const struct timeline *timeline, const struct timeline_query *query);
void mmap3_timeline_release(struct timeline *timeline);

#endif /* MMAP3_NAMES_TIMELINE_H */
