/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The hash table that the library and the command use for every lookup by key.
 *
 * A TABLE(type) is an array of items in the order in which they were added, and
 * a hash index over it. A zeroed table is empty. Adding or removing an item may
 * move the others, so an object that needs a fixed address is stored as a pointer.
 *
 * The caller supplies each key's hash. A number can be its own hash, because the
 * index scrambles it. For longer keys, use hash_add() or hash_bytes(). Start those
 * from an address if a hostile recording could otherwise choose keys with one hash.
 */
#ifndef MMAP3_TABLE_H
#define MMAP3_TABLE_H

#include "util.h"

/* @position is the item's index plus 1, or 0 in a free slot. */
struct table_slot {
	__u32 hash, position;
};

/* @seed is an address, so that the slots of different hashes cannot be predicted. */
struct table_index {
	struct table_slot *slots;
	size_t mask;
	__u64 seed;
};

#define TABLE(type) struct {		\
	type *items;			\
	size_t nr, capacity;		\
	struct table_index index;	\
}

/* Mix one more word into a hash. */
static inline __u64 hash_add(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/* FNV-1a, starting from @hash. Names in the symbol cache depend on this exact function. */
static inline __u64 hash_bytes(__u64 hash, const void *data, size_t size)
{
	const __u8 *bytes = data;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ bytes[i]) * 0x100000001b3ULL;
	return hash;
}

static inline __u64 hash_string(__u64 hash, const char *text)
{
	return hash_bytes(hash, text, strlen(text));
}

/* A search of the index for the items that have one hash */
struct table_probe {
	const struct table_index *index;
	size_t next_slot;
	__u32 hash;
};

static inline struct table_probe table_probe_start(const struct table_index *index, __u64 hash)
{
	__u32 scrambled = (hash_add(index->seed, hash) * 0xd6e8feb86659fd93ULL) >> 32;

	return (struct table_probe){ .index = index, .next_slot = scrambled, .hash = scrambled };
}

/* The next slot with the probe's hash, or NULL if there are no more. */
static inline struct table_slot *table_probe_next(struct table_probe *probe)
{
	const struct table_index *index = probe->index;

	if (unlikely(!index->slots))
		return NULL;
	for (;;) {
		struct table_slot *slot = &index->slots[probe->next_slot++ & index->mask];

		if (!slot->position)
			return NULL;
		if (slot->hash == probe->hash)
			return slot;
	}
}

/* The macros below call these. @item is an index into the array. */
int mmap3_table_index_add(struct table_index *index, __u64 hash, size_t item);
void mmap3_table_index_remove(struct table_index *index, __u64 hash, size_t item);
void mmap3_table_index_move(struct table_index *index, __u64 hash, size_t from, size_t to);

/* A pointer to the item for which matches(pointer, key) is true, or NULL. */
#define table_find(table, hash, matches, key) ({					\
	struct table_probe probe_ = table_probe_start(&(table)->index, hash);		\
	const struct table_slot *slot_ = table_probe_next(&probe_);			\
											\
	while (slot_ && !matches(&(table)->items[slot_->position - 1], key))		\
		slot_ = table_probe_next(&probe_);					\
	slot_ ? &(table)->items[slot_->position - 1] : NULL;				\
})

/* Append a copy of *@item. Evaluates to a pointer to the copy, or to NULL without memory. */
#define table_add(table, hash, item) ({							\
	typeof(&(table)->items[0]) added_ = NULL;					\
											\
	if (!mmap3_grow(&(table)->items, &(table)->capacity, (table)->nr + 1,		\
			sizeof(*added_)) &&						\
	    !mmap3_table_index_add(&(table)->index, hash, (table)->nr)) {		\
		added_ = &(table)->items[(table)->nr++];				\
		*added_ = *(item);							\
	}										\
	added_;										\
})

/* Find the item that equals *@item, and add a copy if there is none. NULL without memory. */
#define table_intern(table, hash, equal, item) ({					\
	__u64 hash_ = (hash);								\
	__auto_type found_ = table_find(table, hash_, equal, item);			\
											\
	if (!found_)									\
		found_ = table_add(table, hash_, item);					\
	found_;										\
})

/* Remove *@item, and move the last item to its place. hash_of(pointer) gives an item's hash. */
#define table_remove(table, item, hash_of) do {						\
	size_t gone_ = (item) - (table)->items, last_ = --(table)->nr;			\
											\
	mmap3_table_index_remove(&(table)->index, hash_of(&(table)->items[gone_]), gone_); \
	if (gone_ != last_)								\
		mmap3_table_index_move(&(table)->index, hash_of(&(table)->items[last_]), \
				       last_, gone_);					\
	(table)->items[gone_] = (table)->items[last_];					\
} while (0)

#define table_for_each(item, table) \
	for (__auto_type item = (table)->items; \
	     (size_t)(item - (table)->items) < (table)->nr; item++)

/* Free the index alone. What remains is a plain array, which may be sorted. */
#define table_drop_index(table) do {			\
	free((table)->index.slots);			\
	(table)->index = (struct table_index){};	\
} while (0)

/* Whatever the items point to is the caller's to free. */
#define table_free(table) do {				\
	free((table)->index.slots);			\
	free((table)->items);				\
} while (0)

#endif /* MMAP3_TABLE_H */
