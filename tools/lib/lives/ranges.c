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
	pub.comm = p ? p->comm : NULL;
	l->all[l->nr++] = (struct life){ .pub = pub, .low = ~0ULL, .owner = o->serial, .previous = o->latest };
	o->latest = pub.number;
	return pub.number;
}

int mmap3_life_begin(struct mmap3_lives *l, struct owner *o, __u32 pid, const struct mmap3_map *map)
{
	return add_life(l, o, pid, (struct mmap3_life){
		.file = map->file,
		.addr = map->start,
		.pgoff = map->pgoff,
		.born = map->time,
		.prot = map->prot,
		.flags = map->flags,
		.origin = map->origin,
		.no_origin = l->record->type != PERF_RECORD_MMAP3,
		.no_munmap = !perf_attr_test_bit(l->record->event->attr, PERF_ATTR_BIT_MUNMAP),
	});
}

static int put_range(struct mmap3_lives *l, struct tree **tree, __u32 number, const struct mmap3_map *map)
{
	struct life *life = &l->all[number - 1];
	struct mmap3_map range = *map;

	range.time = number;
	life->low = min(life->low, map->start);
	life->high = max(life->high, map->end);
	return mmap3_tree_replace(tree, &range, &l->random);
}

int mmap3_ranges_place(struct mmap3_lives *l, struct owner *o, __u32 number, const struct mmap3_map *map)
{
	struct mmap3_life *life = &l->all[number - 1].pub;

	life->left += map->end - map->start;
	life->size = max(life->size, life->left);
	life->prot |= map->prot;
	return put_range(l, &o->ranges, number, map);
}

int mmap3_life_adopt(struct mmap3_lives *l, struct owner *o, __u32 pid, __u32 number)
{
	const struct life parent = l->all[number - 1];
	struct mmap3_life pub = parent.pub;

	int own;

	if (parent.owner == o->serial)
		return number;
	pub.origin = PERF_MMAP_ORIGIN_FORK;
	pub.born = o->forked;
	pub.doubtful = l->machine->lost_until && l->machine->lost_until >= parent.pub.born;
	pub.end = MMAP3_LIFE_MAPPED;
	pub.ended = 0;
	pub.size = 0;
	pub.left = 0;
	own = add_life(l, o, pid, pub);
	if (own < 0)
		return own;

	for_each_part(part, o->ranges, parent.low, parent.high) {
		struct mmap3_life *life = &l->all[own - 1].pub;

		if (part.time != number)
			continue;
		if (!life->size) {
			life->addr = part.start;
			life->pgoff = part.pgoff;
		}
		if (mmap3_ranges_place(l, o, own, &part))
			return -ENOMEM;
	}
	return own;
}

static void take_bytes(struct mmap3_lives *l, const struct owner *o, const struct mmap3_map *part,
		       enum mmap3_life_end why)
{
	struct life *life = life_of(l, part);

	if (life->owner != o->serial)
		return;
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
		err = put_range(l, &o->ranges, range->time, &part);
	}
	mmap3_tree_put(o->moving);
	o->moving = NULL;
	return err;
}
