// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Open addressing with linear probing, at most half full. */
#include "table.h"

static void place(struct table *t, struct table_slot slot)
{
	size_t i = table_home(t, slot.key);

	while (t->slots[i].value)
		i = (i + 1) & (t->capacity - 1);
	t->slots[i] = slot;
}

int mmap3_table_add(struct table *t, __u64 key, void *value)
{
	if (2 * (t->count + 1) > t->capacity) {
		struct table bigger = { .capacity = t->capacity * 2 ?: 16, .count = t->count };

		bigger.slots = calloc(bigger.capacity, sizeof(*bigger.slots));
		if (!bigger.slots)
			return -ENOMEM;
		for (size_t i = 0; i < t->capacity; i++)
			if (t->slots[i].value)
				place(&bigger, t->slots[i]);
		free(t->slots);
		*t = bigger;
	}
	place(t, (struct table_slot){ key, value });
	t->count++;
	return 0;
}

void mmap3_table_remove(struct table *t, __u64 key)
{
	size_t mask = t->capacity - 1, i;

	if (!table_get(t, key))
		return;
	for (i = table_home(t, key); t->slots[i].key != key; i = (i + 1) & mask)
		;
	t->slots[i].value = NULL;
	t->count--;

	/* The rest of the cluster may have probed past the new hole. */
	for (i = (i + 1) & mask; t->slots[i].value; i = (i + 1) & mask) {
		struct table_slot slot = t->slots[i];

		t->slots[i].value = NULL;
		place(t, slot);
	}
}

void mmap3_table_free(struct table *t, void (*release)(void *value))
{
	for (size_t i = 0; release && i < t->capacity; i++)
		if (t->slots[i].value)
			release(t->slots[i].value);
	free(t->slots);
	*t = (struct table){};
}

/* FNV-1a */
__u64 mmap3_hash(__u64 seed, const void *data, size_t size)
{
	const __u8 *bytes = data;

	for (size_t i = 0; i < size; i++)
		seed = (seed ^ bytes[i]) * 0x100000001b3ULL;
	return seed;
}

static bool same_string(const void *a, const void *b)
{
	return !strcmp(a, b);
}

const char *mmap3_table_intern(struct table *t, const char *s)
{
	__u64 key = mmap3_hash((uintptr_t)t, s, strlen(s));
	char *copy = table_match(t, key, same_string, s);

	if (copy)
		return copy;
	copy = strdup(s);
	if (copy && mmap3_table_add(t, key, copy)) {
		free(copy);
		return NULL;
	}
	return copy;
}
