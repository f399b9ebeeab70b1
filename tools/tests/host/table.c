// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The hash table, against a plain array, under random additions and removals. */
#include "script.h"
#include "table.h"

#define NR_KEYS		5000
#define NR_STEPS	200000

static __u64 nr_hashes;

static bool same_key(const __u64 *a, const __u64 *b)
{
	return *a == *b;
}

static __u64 hash_of(const __u64 *key)
{
	return *key % nr_hashes;
}

static void test_against_array(const char *name)
{
	bool present[NR_KEYS] = {};
	size_t nr = 0, wrong = 0;
	__u64 seed = first_seed();

	TABLE(__u64) table = {};

	for (int step = 0; step < NR_STEPS; step++) {
		__u64 key = random_below(&seed, NR_KEYS);
		__u64 *item = table_find(&table, hash_of(&key), same_key, &key);
		size_t index;

		wrong += !!item != present[key];
		if (item && random_below(&seed, 2)) {
			table_remove(&table, item, hash_of);
			present[key] = false;
			nr--;
			continue;
		}
		/* An item that is there stays where it is, and a new one goes to the end. */
		index = item ? (size_t)(item - table.items) : nr++;
		item = table_intern(&table, hash_of(&key), same_key, &key);
		wrong += item != &table.items[index] || *item != key;
		present[key] = true;
	}
	table_for_each(key, &table)
		wrong += !present[*key];
	tap_is(wrong + (table.nr != nr), 0, name);
	table_free(&table);
}

int main(void)
{
	nr_hashes = NR_KEYS;
	test_against_array("keys that are their own hash");
	nr_hashes = NR_KEYS / 20;
	test_against_array("twenty keys to each hash");
	return tap_done();
}
