// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Whether a record of a mapping begins a life, continues one or ends one. */
#include "internal.h"

#define HEAP	"[heap]"
#define STACK	"[stack]"

/* Anonymous memory may be renamed, and its offset is no place in a file. */
static bool is_anonymous(const struct mmap3_file *file)
{
	return !file->ino && !file->build_id_size && (file->path[0] == '[' || !strcmp(file->path, "//anon"));
}

static bool in_line(const struct mmap3_map *a, const struct mmap3_map *b)
{
	return a->pgoff - a->start == b->pgoff - b->start;
}

/* Whether both may be parts of one mapping. A file may have been renamed or deleted in between. */
static bool alike(const struct mmap3_map *a, const struct mmap3_map *b)
{
	const struct mmap3_file *x = a->file, *y = b->file;

	if (is_anonymous(x) || is_anonymous(y))
		return is_anonymous(x) && is_anonymous(y);
	if (x->ino && y->ino)
		return x->ino == y->ino && x->maj == y->maj && x->min == y->min && in_line(a, b);
	return !strcmp(x->path, y->path) && in_line(a, b);
}

/* Beside exec, only brk() and a stack that grows make anonymous memory without mmap(). */
static bool is_heap(const struct mmap3_lives *l, const struct owner *o, const struct mmap3_map *map)
{
	return !strcmp(map->file->path, HEAP) || (l->record->type == PERF_RECORD_MMAP3 && o->loaded &&
	       map->origin == PERF_MMAP_ORIGIN_OTHER && !strcmp(map->file->path, "//anon"));
}

static int begin(struct mmap3_lives *l, struct owner *o, const struct mmap3_map *map)
{
	int number = mmap3_life_begin(l, o, l->record->pid, map);

	if (number < 0)
		return number;
	if (is_heap(l, o, map))
		l->all[number - 1].pub.name = HEAP;
	o->loaded |= !strcmp(map->file->path, "[vdso]");
	return mmap3_ranges_place(l, o, number, map);
}

/* Give the free parts of @map to the life with @number or, if that is 0, each to a new one. */
static int fill_gaps(struct mmap3_lives *l, struct owner *o, const struct mmap3_map *map, __u32 number)
{
	int err = 0;

	for (__u64 at = map->start; at < map->end && !err;) {
		const struct mmap3_map *next = range_from(o->ranges, at);
		struct mmap3_map gap = clipped(map, at, next ? max(next->start, at) : map->end);

		at = next ? next->end : map->end;
		if (gap.start < gap.end)
			err = number ? mmap3_ranges_place(l, o, number, &gap) : begin(l, o, &gap);
	}
	return err;
}

/* @map tells of what was there already: the lives in it go on, unless they are plainly others. */
static int describe(struct mmap3_lives *l, struct owner *o, const struct mmap3_map *map)
{
	for_each_part(part, o->ranges, map->start, map->end) {
		int err = alike(&part, map) ? mmap3_ranges_protect(l, o, &part, map->prot) :
					      mmap3_ranges_cut(l, o, part.start, part.end, MMAP3_LIFE_UNSEEN);

		if (err)
			return err;
	}
	return fill_gaps(l, o, map, 0);
}

static int grow(struct mmap3_lives *l, struct owner *o, const struct mmap3_map *range, const struct mmap3_map *map)
{
	int number = mmap3_life_adopt(l, o, l->record->pid, range->time);
	struct mmap3_life *life;

	if (number < 0)
		return number;
	life = &l->all[number - 1].pub;
	if (!strcmp(map->file->path, HEAP))
		life->name = HEAP;
	if (map->origin == PERF_MMAP_ORIGIN_OTHER)
		life->addr = min(life->addr, map->start);
	return fill_gaps(l, o, map, number);
}

/* If @map is a stack that has grown down, a range of that. MMAP2 has it whole, and MMAP3 its new part. */
static const struct mmap3_map *grown_stack(const struct mmap3_lives *l, const struct owner *o,
					   const struct mmap3_map *map)
{
	const struct mmap3_map *range = tree_find(o->ranges, map->end - 1) ?: tree_find(o->ranges, map->end);

	if (!range || strcmp(range->file->path, map->file->path))
		return NULL;
	if (!strcmp(map->file->path, STACK))
		return range;
	/* MAP_GROWSDOWN. The heap always keeps a page's distance from what lies above it. */
	return l->record->type == PERF_RECORD_MMAP3 && o->loaded && range->start == map->end &&
	       is_anonymous(map->file) ? range : NULL;
}

/* The same for the heap, whose first record may not have called it so */
static const struct mmap3_map *grown_heap(const struct mmap3_lives *l, const struct owner *o,
					  const struct mmap3_map *map)
{
	const struct mmap3_map *range = tree_find(o->ranges, map->start) ?: tree_find(o->ranges, map->start - 1);
	const struct mmap3_life *life = range ? &life_of(l, range)->pub : NULL;

	if (!life || !is_heap(l, o, map))
		return NULL;
	return !strcmp(life->name, HEAP) || (life->no_origin && is_anonymous(life->file)) ? range : NULL;
}

/* @map is the new place of what is moving, with any growth; or the new end of what grew in place; or a copy. */
static int remap(struct mmap3_lives *l, struct owner *o, const struct mmap3_map *map)
{
	const struct mmap3_map *last = NULL;

	if (!o->moving) {
		last = tree_find(o->ranges, map->start - 1);
		return last && alike(last, map) && in_line(last, map) ? grow(l, o, last, map) : begin(l, o, map);
	}
	if (mmap3_ranges_land(l, o, map))
		return -ENOMEM;
	for_each_part(part, o->ranges, map->start, map->end)
		last = tree_find(o->ranges, part.start);
	return last ? grow(l, o, last, map) : begin(l, o, map);
}

static int apply_map(struct mmap3_lives *l, struct owner *o, const struct mmap3_map *map)
{
	const struct mmap3_map *grown = NULL;

	if (map->origin != PERF_MMAP_ORIGIN_MREMAP && mmap3_ranges_land(l, o, NULL))
		return -ENOMEM;
	if (map->origin == PERF_MMAP_ORIGIN_SNAPSHOT || map->origin == PERF_MMAP_ORIGIN_FORK ||
	    map->origin == PERF_MMAP_ORIGIN_MPROTECT)
		return describe(l, o, map);
	if (map->origin == PERF_MMAP_ORIGIN_OTHER)
		grown = grown_stack(l, o, map);
	if (map->origin == PERF_MMAP_ORIGIN_OTHER && !grown)
		grown = grown_heap(l, o, map);
	if (grown)
		return grow(l, o, grown, map);
	if (mmap3_ranges_cut(l, o, map->start, map->end, MMAP3_LIFE_REPLACED))
		return -ENOMEM;
	return map->origin == PERF_MMAP_ORIGIN_MREMAP ? remap(l, o, map) : begin(l, o, map);
}

/* A child that was taken to share its parent's memory lists mappings, so it has its own. */
static int stop_sharing(struct mmap3_lives *l, __u32 pid)
{
	struct owner *o = mmap3_owner_find(l, pid);

	if (!o || o->refs == 1)
		return 0;
	mmap3_owner_leave(l, pid, MMAP3_LIFE_UNSEEN);
	return mmap3_owner_inherit(l, pid, o, false);
}

int mmap3_lives_mmap(struct mmap3_lives *l, const struct mmap3_record *rec)
{
	const struct process *p = find_process(l->machine, rec->pid);
	const struct mmap3_map *applied = p ? tree_find(p->now.maps, rec->mmap.addr) : NULL;
	struct mmap3_map map;
	struct owner *o;

	/* The reader has passed over the record if it is empty, or is not of a process. */
	if (!applied || !rec->mmap.len || applied->start != rec->mmap.addr || applied->time != rec->time)
		return 0;
	map = *applied;
	/* perf gives no time to the records that it makes up from /proc. */
	if (!rec->time && rec->type != PERF_RECORD_MMAP3)
		map.origin = PERF_MMAP_ORIGIN_SNAPSHOT;
	/* The parts of a heap or a stack still have to be joined. */
	if (in_checkpoint(l) && map.origin != PERF_MMAP_ORIGIN_OTHER)
		map.origin = PERF_MMAP_ORIGIN_SNAPSHOT;
	if (map.origin == PERF_MMAP_ORIGIN_FORK && stop_sharing(l, rec->pid))
		return -ENOMEM;
	o = mmap3_owner_get(l, rec->pid);
	return o ? apply_map(l, o, &map) : -ENOMEM;
}

int mmap3_lives_munmap(struct mmap3_lives *l, const struct mmap3_record *rec)
{
	__u64 start = rec->munmap.addr, end = start + min(rec->munmap.len, ~start);
	struct owner *o = mmap3_owner_find(l, rec->pid);

	if (!o)
		return 0;
	if (mmap3_ranges_land(l, o, NULL))
		return -ENOMEM;
	switch (rec->munmap.reason) {
	case PERF_MUNMAP_MOVED:
		return mmap3_ranges_lift(l, o, start, end);
	case PERF_MUNMAP_REPLACED:
		return mmap3_ranges_cut(l, o, start, end, MMAP3_LIFE_REPLACED);
	case PERF_MUNMAP_NOEXEC:
		return mmap3_ranges_cut(l, o, start, end, MMAP3_LIFE_NOEXEC);
	default:
		return mmap3_ranges_cut(l, o, start, end, MMAP3_LIFE_UNMAPPED);
	}
}
