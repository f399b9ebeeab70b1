// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "pool.h"

void *must(void *allocated)
{
	if (!allocated)
		exit(cmd_error("out of memory"));
	return allocated;
}

/* Indices have 32 bits. */
void must_grow(void *arrayp, size_t *capacity, size_t need, size_t elem_size)
{
	if (need >= UINT32_MAX || mmap3_grow(arrayp, capacity, need, elem_size))
		must(NULL);
}

void pool_index_grow(struct pool_index *index)
{
	size_t mask = index->slots ? index->mask * 2 + 1 : 255;
	struct pool_slot *slots = must(calloc(mask + 1, sizeof(*slots)));

	for (size_t i = 0; index->slots && i <= index->mask; i++) {
		size_t to = index->slots[i].hash;

		if (!index->slots[i].index_plus_1)
			continue;
		while (slots[to & mask].index_plus_1)
			to++;
		slots[to & mask] = index->slots[i];
	}
	free(index->slots);
	*index = (struct pool_index){ slots, mask };
}

__u64 hash_string(const char *text)
{
	__u64 hash = 0;

	while (*text)
		hash = hash_add(hash, *text++);
	return hash;
}
