// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Giving ranges to lives and taking them away. A life counts only the bytes in its own address space. */
#include "internal.h"

/* A loss may have hidden the end of this mapping, and the birth of another in its place. */
void mmap3_life_review(const struct mmap3_lives *l, struct life *life)
{
	const struct process *p = find_process(l->machine, life->pub.pid);

	life->pub.doubtful |= l->machine->lost_until && l->machine->lost_until >= life->pub.born;
	life->pub.doubtful |= p && p->now.unseen_sharer;
}

void mmap3_life_end(struct mmap3_lives *l, struct life *life, enum mmap3_life_end end)
{
	mmap3_life_review(l, life);
	life->pub.end = end;
	life->pub.ended = l->machine->time;
}

static int add_life(struct mmap3_lives *l, struct owner *o, __u32 pid, struct mmap3_life pub)
{
	const struct process *p = find_process(l->machine, pid);

	if (l->nr == INT32_MAX || mmap3_grow(&l->all, &l->alloc, l->nr + 1, sizeof(*l->all)))
		return -ENOMEM;
	pub.number = l->nr + 1;
	pub.pid = pid;
	pub.space = o->serial;
	pub.comm = p ? p->comm : NULL;
	l->all[l->nr++] = (struct life){ .pub = pub, .previous = o->latest };
	o->latest = pub.number;
	return pub.number;
}

int mmap3_life_begin(struct mmap3_lives *l, struct owner *o, __u32 pid, const struct mmap3_map *map)
{
	return add_life(l, o, pid, (struct mmap3_life){
		.file = map->file,
		.name = map->file->path,
		.addr = map->start,
		.pgoff = map->pgoff,
		.born = map->time,
		.prot = map->prot,
		.flags = map->flags,
		.origin = in_checkpoint(l) ? PERF_MMAP_ORIGIN_SNAPSHOT : map->origin,
		.no_origin = l->record->type != PERF_RECORD_MMAP3,
		.no_munmap = !perf_attr_test_bit(l->record->event->attr, PERF_ATTR_BIT_MUNMAP),
	});
}

static int note_extent(struct mmap3_lives *l, struct life *life, const struct mmap3_map *map)
{
	struct extent *latest = life->extent ? &l->extents[life->extent - 1] : NULL;

	if (latest && map->start <= latest->end && map->end >= latest->start) {
		latest->start = min(latest->start, map->start);
		latest->end = max(latest->end, map->end);
		return 0;
	}
	if (mmap3_grow(&l->extents, &l->alloc_extents, l->nr_extents + 1, sizeof(*l->extents)))
		return -ENOMEM;
	l->extents[l->nr_extents++] = (struct extent){ map->start, map->end, life->extent };
	life->extent = l->nr_extents;
	return 0;
}

static int put_range(struct mmap3_lives *l, struct tree **tree, __u32 number, const struct mmap3_map *map)
{
	struct mmap3_map range = *map;

	range.time = number;
	if (note_extent(l, &l->all[number - 1], map))
		return -ENOMEM;
	return mmap3_tree_replace(tree, &range, &l->random);
}

static __u64 reserved_in(const struct mmap3_map *range)
{
	return range->prot ? 0 : range->end - range->start;
}

int mmap3_ranges_place(struct mmap3_lives *l, struct owner *o, __u32 number, const struct mmap3_map *map)
{
	struct mmap3_life *life = &l->all[number - 1].pub;

	life->left += map->end - map->start;
	life->reserved += reserved_in(map);
	life->size = max(life->size, life->left);
	life->prot |= map->prot;
	return put_range(l, &o->ranges, number, map);
}

int mmap3_ranges_protect(struct mmap3_lives *l, struct owner *o, const struct mmap3_map *part, __u32 prot)
{
	struct mmap3_life *life = &life_of(l, part)->pub;
	struct mmap3_map changed = *part;

	if (part->prot == prot)
		return 0;
	changed.prot = prot;
	if (life->space == o->serial) {
		life->prot |= prot;
		life->reserved += reserved_in(&changed) - reserved_in(part);
	}
	return mmap3_tree_replace(&o->ranges, &changed, &l->random);
}

/* Give the life @own what @o has of the life @inherited within @extent. */
static int take_over(struct mmap3_lives *l, struct owner *o, __u32 own, __u32 inherited, struct extent extent)
{
	struct mmap3_life *life = &l->all[own - 1].pub;

	for_each_part(part, o->ranges, extent.start, extent.end) {
		if (part.time != inherited)
			continue;
		if (!life->size || part.start < life->addr) {
			life->addr = part.start;
			life->pgoff = part.pgoff;
		}
		if (mmap3_ranges_place(l, o, own, &part))
			return -ENOMEM;
	}
	return 0;
}

int mmap3_life_adopt(struct mmap3_lives *l, struct owner *o, __u32 pid, __u32 number)
{
	const struct mmap3_life *parent = &l->all[number - 1].pub;
	size_t extent = l->all[number - 1].extent;
	int own;

	if (parent->space == o->serial)
		return number;
	own = add_life(l, o, pid, (struct mmap3_life){
		.file = parent->file,
		.name = parent->name,
		.born = o->forked,
		.flags = parent->flags,
		.origin = PERF_MMAP_ORIGIN_FORK,
		.doubtful = l->machine->lost_until && l->machine->lost_until >= parent->born,
		.no_origin = parent->no_origin,
		.no_munmap = parent->no_munmap,
	});
	for (; own > 0 && extent; extent = l->extents[extent - 1].previous)
		if (take_over(l, o, own, number, l->extents[extent - 1]))
			return -ENOMEM;
	return own;
}

static void take_bytes(struct mmap3_lives *l, const struct owner *o, const struct mmap3_map *part,
		       enum mmap3_life_end why)
{
	struct life *life = life_of(l, part);

	if (life->pub.space != o->serial)
		return;
	life->pub.reserved -= reserved_in(part);
	life->pub.left -= part->end - part->start;
	if (!life->pub.left)
		mmap3_life_end(l, life, why);
}

static int empty_range(struct mmap3_lives *l, struct owner *o, __u64 start, __u64 end)
{
	return mmap3_tree_replace(&o->ranges, &(struct mmap3_map){ .start = start, .end = end }, &l->random);
}

int mmap3_ranges_cut(struct mmap3_lives *l, struct owner *o, __u64 start, __u64 end, enum mmap3_life_end why)
{
	bool any = false;

	for_each_part(part, o->ranges, start, end) {
		take_bytes(l, o, &part, why);
		any = true;
	}
	return any ? empty_range(l, o, start, end) : 0;
}

int mmap3_ranges_lift(struct mmap3_lives *l, struct owner *o, __u64 start, __u64 end)
{
	o->moved_from = start;
	for_each_part(part, o->ranges, start, end) {
		int number = mmap3_life_adopt(l, o, l->record->pid, part.time);

		if (number < 0 || put_range(l, &o->moving, number, &part))
			return -ENOMEM;

	}
	return empty_range(l, o, start, end);
}

int mmap3_ranges_land(struct mmap3_lives *l, struct owner *o, const struct mmap3_map *map)
{
	const struct mmap3_map *range = range_from(o->moving, 0);
	int err = 0;

	for (; range && !err; range = range_from(o->moving, range->end)) {
		__u64 from = range->start - o->moved_from, to = range->end - o->moved_from;
		struct mmap3_map part;

		if (!map || to > map->end - map->start) {
			take_bytes(l, o, range, MMAP3_LIFE_UNSEEN);
			continue;
		}
		part = clipped(map, map->start + from, map->start + to);
		part.prot = range->prot;
		err = put_range(l, &o->ranges, range->time, &part);
	}
	mmap3_tree_put(o->moving);
	o->moving = NULL;
	return err;
}
