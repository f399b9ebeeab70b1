// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The index of a table: open addressing with linear probing, at most three quarters full. */
#include "table.h"

#define FIRST_NR_SLOTS	16

static void place(struct table_index *index, struct table_slot slot)
{
	size_t i = slot.hash & index->mask;

	while (index->slots[i].position)
		i = (i + 1) & index->mask;
	index->slots[i] = slot;
}

static int grow(struct table_index *index)
{
	size_t old_nr = index->slots ? index->mask + 1 : 0;
	size_t new_nr = old_nr ? 2 * old_nr : FIRST_NR_SLOTS;
	struct table_slot *slots = calloc(new_nr, sizeof(*slots));
	struct table_slot *old = index->slots;

	if (!slots)
		return -ENOMEM;
	if (!old)
		index->seed = (uintptr_t)slots;
	index->slots = slots;
	index->mask = new_nr - 1;

	for (size_t i = 0; i < old_nr; i++)
		if (old[i].position)
			place(index, old[i]);
	free(old);
	return 0;
}

/* Items are added at the end, so @item is also the number of slots in use. */
int mmap3_table_index_add(struct table_index *index, __u64 hash, size_t item)
{
	if (item >= UINT32_MAX - 1)
		return -ENOMEM;
	if (item >= index->mask / 4 * 3 && grow(index))
		return -ENOMEM;
	place(index, (struct table_slot){ table_probe_start(index, hash).hash, item + 1 });
	return 0;
}

static struct table_slot *slot_of(const struct table_index *index, __u64 hash, size_t item)
{
	struct table_probe probe = table_probe_start(index, hash);
	struct table_slot *slot = table_probe_next(&probe);

	while (slot->position != item + 1)
		slot = table_probe_next(&probe);
	return slot;
}

void mmap3_table_index_remove(struct table_index *index, __u64 hash, size_t item)
{
	struct table_slot *slots = index->slots;
	size_t i = slot_of(index, hash, item) - slots;

	slots[i].position = 0;

	/* A probe stops at a free slot, so the slots that follow this one are placed again. */
	for (i = (i + 1) & index->mask; slots[i].position; i = (i + 1) & index->mask) {
		struct table_slot slot = slots[i];

		slots[i].position = 0;
		place(index, slot);
	}
}

void mmap3_table_index_move(struct table_index *index, __u64 hash, size_t from, size_t to)
{
	slot_of(index, hash, from)->position = to + 1;
}
