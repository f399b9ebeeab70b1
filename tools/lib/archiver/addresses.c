// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "addresses.h"
#include "find/kind.h"

#define SCOPE_OF_MAPPING	(1ULL << 63)

int mmap3_addresses_init(struct addresses *addresses, struct mmap3_reader *reader,
			 const struct mmap3_symbolizer_opts *opts)
{
	int err = mmap3_symbolizer_new(reader, opts, &addresses->symbolizer);

	addresses->reader = reader;
	return err ? err : mmap3_walker_new(reader, addresses->symbolizer, &addresses->walker);
}

static bool same_mapping(const struct sampled_mapping *a, const struct sampled_mapping *b)
{
	return a->pid == b->pid && a->map.file == b->map.file && a->map.time == b->map.time &&
	       a->map.start == b->map.start && a->map.pgoff == b->map.pgoff && a->map.origin == b->map.origin;
}

static bool same_place(const struct sampled_address *a, const struct sampled_address *b)
{
	return a->scope == b->scope && a->offset == b->offset && a->version == b->version;
}

static int add_address(struct addresses *addresses, const struct mmap3_frame *frame, const struct mmap3_map *map,
		       __u64 time)
{
	const struct sampled_mapping *mapping, key = { *map, frame->pid };
	size_t nr_known = addresses->mappings.nr;
	struct sampled_address address = {
		.offset = frame->addr - map->start + map->pgoff,
		.addr = frame->addr,
		.time = time,
		.return_address = frame->return_address,
	};
	__u64 hash = hash_add(hash_add(hash_add((uintptr_t)map->file, key.pid), map->start), map->time);

	mapping = table_intern(&addresses->mappings, hash, same_mapping, &key);
	if (!mapping ||
	    mmap3_symbolizer_version(addresses->symbolizer, key.pid, map, frame->addr, time, &address.version) < 0)
		return -ENOMEM;
	address.mapping = mapping - addresses->mappings.items;
	address.scope = map->file->index;
	/* A new mapping has to be looked up, even if its address is known from another. */
	if (mmap3_likely_holds_jit_code(map->file) || address.mapping == nr_known)
		address.scope = SCOPE_OF_MAPPING | address.mapping;

	hash = hash_add(hash_add(hash_add((uintptr_t)addresses, address.scope), address.offset), address.version);
	return table_intern(&addresses->sampled, hash, same_place, &address) ? 0 : -ENOMEM;
}

int mmap3_addresses_add(struct addresses *addresses, const struct mmap3_record *record)
{
	const struct mmap3_frame *frame;
	int ret;

	if (mmap3_walker_start(addresses->walker, record, MMAP3_WALK_ADDRESSES))
		return 0;
	while ((ret = mmap3_walker_next(addresses->walker, &frame)) > 0 && !frame->end) {
		const struct mmap3_map *map = mmap3_reader_find(addresses->reader, frame->pid, frame->addr);

		if (map && add_address(addresses, frame, map, record->time))
			return -ENOMEM;
	}
	return min(ret, 0);
}

static void stop_walking(struct addresses *addresses)
{
	mmap3_walker_free(addresses->walker);
	mmap3_symbolizer_free(addresses->symbolizer);
	addresses->walker = NULL;
	addresses->symbolizer = NULL;
}

static int by_mapping(const void *left, const void *right)
{
	const struct sampled_address *a = left, *b = right;

	return a->mapping != b->mapping ? compare_numbers(a->mapping, b->mapping) : compare_numbers(a->time, b->time);
}

/* A symbolizer remembers only its latest failed search for a file, so it is fastest in this order. */
void mmap3_addresses_finish(struct addresses *addresses)
{
	stop_walking(addresses);
	table_drop_index(&addresses->sampled);
	if (addresses->sampled.nr)
		qsort(addresses->sampled.items, addresses->sampled.nr, sizeof(*addresses->sampled.items), by_mapping);
}

void mmap3_addresses_release(struct addresses *addresses)
{
	stop_walking(addresses);
	table_free(&addresses->mappings);
	table_free(&addresses->sampled);
}
