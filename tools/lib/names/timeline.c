// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * The address space is cut into buckets of 64 bytes, again into buckets of 256, and so on.
 * An entry is listed in the smallest that are as large as it is, and so in one or two of them.
 * A lookup goes back in time through the address's bucket of each size.
 */
#include "timeline.h"

#define FIRST_LEVEL	6
#define LEVEL_STEP	2

/* How many entries of one bucket a lookup examines */
#define MAX_SCAN	4096

/* Sorted by all three members. Of two entries with one time, the later in the file wins. */
struct timeline_slot {
	__u64 bucket, time;
	size_t entry;
};

static __u64 bucket_of(__u64 addr, unsigned int level)
{
	return addr >> level << FIRST_LEVEL | level;
}

int mmap3_timeline_add(struct timeline *timeline, struct timeline_entry entry)
{
	if (entry.end <= entry.start)
		return 0;
	if (mmap3_grow(&timeline->entries, &timeline->capacity, timeline->nr + 1, sizeof(entry)))
		return -ENOMEM;
	timeline->entries[timeline->nr++] = entry;
	return 0;
}

static int compare_slots(const void *left, const void *right)
{
	const struct timeline_slot *a = left, *b = right;

	if (a->bucket != b->bucket)
		return compare_numbers(a->bucket, b->bucket);
	return a->time != b->time ? compare_numbers(a->time, b->time) : compare_numbers(a->entry, b->entry);
}

/* The slots serve as scratch space here, with an entry's start for its bucket. */
static bool has_overlap(struct timeline *timeline)
{
	struct timeline_slot *slots = timeline->slots;

	for (size_t i = 0; i < timeline->nr; i++)
		slots[i] = (struct timeline_slot){ .bucket = timeline->entries[i].start, .entry = i };
	qsort(slots, timeline->nr, sizeof(*slots), compare_slots);
	for (size_t i = 1; i < timeline->nr; i++)
		if (slots[i].bucket < timeline->entries[slots[i - 1].entry].end)
			return true;
	return false;
}

static void add_slots(struct timeline *timeline, size_t index)
{
	const struct timeline_entry *entry = &timeline->entries[index];
	unsigned int level = FIRST_LEVEL;
	__u64 first, last;

	while (entry->end - entry->start > 1ULL << level)
		level += LEVEL_STEP;
	first = bucket_of(entry->start, level);
	last = bucket_of(entry->end - 1, level);
	timeline->levels |= 1ULL << level;
	timeline->slots[timeline->nr_slots++] = (struct timeline_slot){ first, entry->time, index };
	if (last != first)
		timeline->slots[timeline->nr_slots++] = (struct timeline_slot){ last, entry->time, index };
}

int mmap3_timeline_sort(struct timeline *timeline)
{
	timeline->slots = calloc(2 * timeline->nr + 1, sizeof(*timeline->slots));
	if (!timeline->slots)
		return -ENOMEM;
	timeline->overlaps = has_overlap(timeline);
	for (size_t i = 0; i < timeline->nr; i++)
		add_slots(timeline, i);
	qsort(timeline->slots, timeline->nr_slots, sizeof(*timeline->slots), compare_slots);
	return 0;
}

/* How many slots come before those of @bucket that are later than @time */
static size_t count_up_to(const struct timeline *timeline, __u64 bucket, __u64 time)
{
	size_t low = 0, high = timeline->nr_slots;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct timeline_slot *slot = &timeline->slots[middle];

		if (slot->bucket < bucket || (slot->bucket == bucket && slot->time <= time))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool applies(const struct timeline_entry *entry, const struct timeline_query *query)
{
	if (query->addr < entry->start || query->addr >= entry->end)
		return false;
	return entry->owner ? entry->owner == query->owner : entry->time <= query->inherited_at;
}

static bool is_later(const struct timeline_entry *a, const struct timeline_entry *b)
{
	return !b || a->time > b->time || (a->time == b->time && a > b);
}

/* Returns the entry at which it gave up, or NULL. */
static const struct timeline_entry *search_bucket(const struct timeline *timeline, __u64 bucket,
						  const struct timeline_query *query, struct timeline_answer *answer)
{
	size_t later = count_up_to(timeline, bucket, query->time);

	if (later < timeline->nr_slots && timeline->slots[later].bucket == bucket)
		answer->until = min(answer->until, timeline->slots[later].time);
	for (size_t i = later; i-- && timeline->slots[i].bucket == bucket;) {
		const struct timeline_entry *entry = &timeline->entries[timeline->slots[i].entry];

		if (!is_later(entry, answer->entry))
			break;
		if (later - i > MAX_SCAN)
			return entry;
		if (applies(entry, query))
			answer->entry = entry;
	}
	return NULL;
}

struct timeline_answer mmap3_timeline_find(const struct timeline *timeline, const struct timeline_query *query)
{
	struct timeline_answer answer = { .until = ~0ULL };
	const struct timeline_entry *unseen = NULL;

	for (__u64 levels = timeline->levels; levels; levels &= levels - 1) {
		__u64 bucket = bucket_of(query->addr, __builtin_ctzll(levels));
		const struct timeline_entry *stop = search_bucket(timeline, bucket, query, &answer);

		if (stop && is_later(stop, unseen))
			unseen = stop;
	}
	answer.gave_up = unseen && is_later(unseen, answer.entry);
	if (answer.gave_up)
		answer.entry = NULL;
	return answer;
}

void mmap3_timeline_release(struct timeline *timeline)
{
	free(timeline->entries);
	free(timeline->slots);
}
