/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The lives of mappings, which are followed beside the reader's own address spaces. */
#ifndef MMAP3_LIVES_INTERNAL_H
#define MMAP3_LIVES_INTERNAL_H

#include <mmap3/lives.h>

#include "space/machine.h"

/* A stretch of addresses that a life has had. @previous is the index plus 1 of its one before, or 0. */
struct extent {
	__u64 start, end;
	size_t previous;
};

/**
 * struct life
 * @extent: the index plus 1 of its latest extent. A child may have it in any of them.
 * @previous: the number of the life that was born in its address space before it, or 0
 */
struct life {
	struct mmap3_life pub;
	size_t extent;
	__u32 previous;
};

/**
 * struct owner - an address space from its fork or exec on, whichever processes share it
 * @ranges: what is mapped. The time member of a range holds the number of its life.
 * @moving: the ranges that mremap() has taken from @moved_from, and not yet put down
 * @forked: when it was copied from another, whose lives its ranges have at first
 * @latest: the number of its youngest life, or 0
 * @loaded: exec has mapped all that it maps, of which the vDSO is the last
 */
struct owner {
	struct tree *ranges, *moving;
	__u64 moved_from, forked;
	__u32 serial, latest, refs;
	bool loaded;
};

struct owner_of_pid {
	__u32 pid;
	struct owner *owner;
};

/* @record is the one that is being added. */
struct mmap3_lives {
	struct mmap3_reader *reader;
	const struct machine *machine;
	const struct mmap3_record *record;

	TABLE(struct owner_of_pid) owners;
	struct life *all;
	struct extent *extents;
	size_t nr, alloc, nr_extents, alloc_extents;
	__u32 serials;
	__u64 random;
};

static inline struct life *life_of(const struct mmap3_lives *l, const struct mmap3_map *range)
{
	return &l->all[range->time - 1];
}

/* A checkpoint repeats the last record of each range, whose origin need not be that of its life. */
static inline bool in_checkpoint(const struct mmap3_lives *l)
{
	return l->machine->snapshot_since == CHECKPOINT_TIME;
}

/* The lowest range of @t that ends above @addr, or NULL */
static inline const struct mmap3_map *range_from(const struct tree *t, __u64 addr)
{
	return tree_find(t, addr) ?: tree_next(t, addr);
}

/* The part of @range from @start to @end. The two must overlap. */
static inline struct mmap3_map clipped(const struct mmap3_map *range, __u64 start, __u64 end)
{
	struct mmap3_map part = *range;

	part.start = max(start, range->start);
	part.end = min(end, range->end);
	part.pgoff += part.start - range->start;
	return part;
}

static inline bool first_part(const struct tree *t, __u64 start, __u64 end, struct mmap3_map *part)
{
	const struct mmap3_map *range = start < end ? range_from(t, start) : NULL;

	if (!range || range->start >= end)
		return false;
	*part = clipped(range, start, end);
	return true;
}

/* Set @part to each piece of a range that lies between @from and @to. The body may change @tree. */
#define for_each_part(part, tree, from, to) \
	for (struct mmap3_map part = { .end = (from) }; first_part(tree, part.end, to, &part);)

/* The files follow in order: each calls only those above it. Unless stated, the result is 0 or -ENOMEM. */

/* ranges.c */
void mmap3_life_review(const struct mmap3_lives *l, struct life *life);
void mmap3_life_end(struct mmap3_lives *l, struct life *life, enum mmap3_life_end end);
/* Begin a life without any bytes for what the reader has in @map. Returns its number. */
int mmap3_life_begin(struct mmap3_lives *l, struct owner *o, __u32 pid, const struct mmap3_map *map);
/* The number of @o's own life for the one with @number, which @o may have inherited */
int mmap3_life_adopt(struct mmap3_lives *l, struct owner *o, __u32 pid, __u32 number);
/* Give the life with @number the range @map, which must be free. */
int mmap3_ranges_place(struct mmap3_lives *l, struct owner *o, __u32 number, const struct mmap3_map *map);
/* Give @part, which is in @o's ranges, other permissions. */
int mmap3_ranges_protect(struct mmap3_lives *l, struct owner *o, const struct mmap3_map *part, __u32 prot);
/* Empty a range, and end the lives that have nothing else. */
int mmap3_ranges_cut(struct mmap3_lives *l, struct owner *o, __u64 start, __u64 end, enum mmap3_life_end why);
/* The two halves of a move. The second puts down what fits into @map, and may be given NULL. */
int mmap3_ranges_lift(struct mmap3_lives *l, struct owner *o, __u64 start, __u64 end);
int mmap3_ranges_land(struct mmap3_lives *l, struct owner *o, const struct mmap3_map *map);

/* owners.c */
struct owner *mmap3_owner_find(const struct mmap3_lives *l, __u32 pid);
/* The same, but an empty one is made if need be. NULL without memory. */
struct owner *mmap3_owner_get(struct mmap3_lives *l, __u32 pid);
/* The process has no address space any more. Its lives end, unless another process shares it. */
void mmap3_owner_leave(struct mmap3_lives *l, __u32 pid, enum mmap3_life_end why);
/* @pid gets @parent's address space, or a copy of it. */
int mmap3_owner_inherit(struct mmap3_lives *l, __u32 pid, struct owner *parent, bool shared);
/* Drop what the reader no longer has for @pid, or for all processes if that is -1. */
int mmap3_owners_prune(struct mmap3_lives *l, __s32 pid);

/* changes.c */
int mmap3_lives_mmap(struct mmap3_lives *l, const struct mmap3_record *rec);
int mmap3_lives_munmap(struct mmap3_lives *l, const struct mmap3_record *rec);

#endif /* MMAP3_LIVES_INTERNAL_H */
