// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "ranges.h"

int mmap3_ranges_add(struct ranges *ranges, struct range range)
{
	if (range.end <= range.start)
		return 0;
	if (mmap3_grow(&ranges->items, &ranges->capacity, ranges->nr + 1, sizeof(range)))
		return -ENOMEM;
	ranges->items[ranges->nr++] = range;
	return 0;
}

static int by_start(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	if (a->start != b->start)
		return compare_numbers(a->start, b->start);
	return compare_numbers(a->end, b->end);
}

void mmap3_ranges_sort(struct ranges *ranges)
{
	if (ranges->nr)
		qsort(ranges->items, ranges->nr, sizeof(*ranges->items), by_start);
}

const struct range *mmap3_ranges_find(const struct ranges *ranges, __u64 addr)
{
	size_t nr = count_at_most(ranges->items, ranges->nr, start, addr);

	return nr && addr < ranges->items[nr - 1].end ? &ranges->items[nr - 1] : NULL;
}

__u64 mmap3_ranges_next_start(const struct ranges *ranges, __u64 addr)
{
	size_t nr = count_at_most(ranges->items, ranges->nr, start, addr);

	return nr < ranges->nr ? ranges->items[nr].start : ~0ULL;
}
