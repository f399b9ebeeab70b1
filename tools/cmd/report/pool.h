/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * An array in which equal items are stored once, and known by their index. The
 * report has no use for half a profile, so running out of memory ends it.
 */
#ifndef MMAP3_POOL_H
#define MMAP3_POOL_H

#include "cmd.h"

struct pool_slot {
	__u32 hash, index_plus_1;
};

struct pool_index {
	struct pool_slot *slots;
	size_t mask;
};

#define POOL(type) struct {		\
	type *items;			\
	size_t nr, alloc;		\
	struct pool_index index;	\
}

void *must(void *allocated);
void must_grow(void *arrayp, size_t *capacity, size_t need, size_t elem_size);
void pool_index_grow(struct pool_index *index);
__u64 hash_string(const char *text);

static inline __u64 hash_add(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/*
 * The index of the item for which equal(item, key) holds. If there is none, *key
 * is appended. That may move the items.
 */
#define pool_intern(pool, hash_value, key, equal) ({					\
	__u32 hash_ = (hash_value) >> 32;						\
	struct pool_slot *slot_;							\
											\
	if (unlikely((pool)->nr * 4 >= (pool)->index.mask * 3))				\
		pool_index_grow(&(pool)->index);					\
	for (size_t i_ = hash_; ; i_++) {						\
		slot_ = &(pool)->index.slots[i_ & (pool)->index.mask];			\
		if (!slot_->index_plus_1 ||						\
		    (slot_->hash == hash_ &&						\
		     equal(&(pool)->items[slot_->index_plus_1 - 1], key)))		\
			break;								\
	}										\
	if (!slot_->index_plus_1) {							\
		must_grow(&(pool)->items, &(pool)->alloc, (pool)->nr + 1,		\
			  sizeof(*(pool)->items));					\
		(pool)->items[(pool)->nr++] = *(key);					\
		*slot_ = (struct pool_slot){ hash_, (pool)->nr };			\
	}										\
	slot_->index_plus_1 - 1;							\
})

/* Frees the index. The items stay, and may be sorted. */
#define pool_seal(pool) do {				\
	free((pool)->index.slots);			\
	(pool)->index = (struct pool_index){};		\
} while (0)

#define pool_release(pool) do {				\
	free((pool)->index.slots);			\
	free((pool)->items);				\
} while (0)

#define pool_for_each(item, pool) \
	for (__auto_type item = (pool)->items; \
	     (size_t)(item - (pool)->items) < (pool)->nr; item++)

#endif /* MMAP3_POOL_H */
