/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A hash table of pointers by 64-bit key. A zeroed one is empty. */
#ifndef MMAP3_TABLE_H
#define MMAP3_TABLE_H

#include "util.h"

struct table_slot {
	__u64 key;
	void *value;
};

struct table {
	struct table_slot *slots;
	size_t capacity, count;
};

/* Addresses seed the hashes, so that a file cannot choose keys that collide. */
static inline size_t table_home(const struct table *t, __u64 key)
{
	key = (key ^ (uintptr_t)t->slots) * 0x9e3779b97f4a7c15ULL;
	key = (key ^ key >> 32) * 0xd6e8feb86659fd93ULL;
	return (key >> 32) & (t->capacity - 1);
}

/* Where the key is a hash, @match tells the values that share it apart. */
static inline void *table_match(const struct table *t, __u64 key,
				bool (*match)(const void *value, const void *arg), const void *arg)
{
	if (!t->count)
		return NULL;
	for (size_t i = table_home(t, key); t->slots[i].value; i = (i + 1) & (t->capacity - 1))
		if (t->slots[i].key == key && (!match || match(t->slots[i].value, arg)))
			return t->slots[i].value;
	return NULL;
}

static inline void *table_get(const struct table *t, __u64 key)
{
	return table_match(t, key, NULL, NULL);
}

int mmap3_table_add(struct table *t, __u64 key, void *value);
void mmap3_table_remove(struct table *t, __u64 key);
/* @release may be NULL. */
void mmap3_table_free(struct table *t, void (*release)(void *value));

__u64 mmap3_hash(__u64 seed, const void *data, size_t size);

/* The table's own copy of a string, the same for equal strings. Release with free(). */
const char *mmap3_table_intern(struct table *t, const char *s);

#endif /* MMAP3_TABLE_H */
