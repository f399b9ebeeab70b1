// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Which process has which address space. */
#include "internal.h"

static bool has_pid(const struct owner_of_pid *item, __u32 pid)
{
	return item->pid == pid;
}

static __u64 pid_of(const struct owner_of_pid *item)
{
	return item->pid;
}

struct owner *mmap3_owner_find(const struct mmap3_lives *l, __u32 pid)
{
	const struct owner_of_pid *item = table_find(&l->owners, pid, has_pid, pid);

	return item ? item->owner : NULL;
}

static int join(struct mmap3_lives *l, __u32 pid, struct owner *o)
{
	const struct owner_of_pid item = { pid, o };

	if (!table_add(&l->owners, pid, &item))
		return -ENOMEM;
	o->refs++;
	return 0;
}

struct owner *mmap3_owner_get(struct mmap3_lives *l, __u32 pid)
{
	struct owner *o = mmap3_owner_find(l, pid);

	if (o)
		return o;
	o = calloc(1, sizeof(*o));
	if (!o || join(l, pid, o)) {
		free(o);
		return NULL;
	}
	o->serial = ++l->serials;
	return o;
}

void mmap3_owner_leave(struct mmap3_lives *l, __u32 pid, enum mmap3_life_end why)
{
	struct owner_of_pid *item = table_find(&l->owners, pid, has_pid, pid);
	struct owner *o = item ? item->owner : NULL;

	if (!o)
		return;
	table_remove(&l->owners, item, pid_of);
	if (--o->refs)
		return;
	for (__u32 number = o->latest; number; number = l->all[number - 1].previous)
		if (!l->all[number - 1].pub.end)
			mmap3_life_end(l, &l->all[number - 1], why);
	mmap3_tree_put(o->ranges);
	mmap3_tree_put(o->moving);
	free(o);
}

int mmap3_owner_inherit(struct mmap3_lives *l, __u32 pid, struct owner *parent, bool shared)
{
	struct owner *o;

	if (shared)
		return join(l, pid, parent);
	o = mmap3_owner_get(l, pid);
	if (!o)
		return -ENOMEM;
	o->ranges = tree_get(parent->ranges);
	o->loaded = parent->loaded;
	o->forked = l->machine->time;
	return 0;
}

static int prune(struct mmap3_lives *l, __u32 pid)
{
	const struct process *p = find_process(l->machine, pid);
	struct owner *o = mmap3_owner_find(l, pid);
	const struct mmap3_map *map;
	__u64 gap = 0;

	if (!o || !p || p->exited) {
		mmap3_owner_leave(l, pid, MMAP3_LIFE_UNSEEN);
		return 0;
	}
	for (map = range_from(p->now.maps, 0); map; map = range_from(p->now.maps, gap)) {
		if (mmap3_ranges_cut(l, o, gap, map->start, MMAP3_LIFE_UNSEEN))
			return -ENOMEM;
		gap = map->end;
	}
	return mmap3_ranges_cut(l, o, gap, ~0ULL, MMAP3_LIFE_UNSEEN);
}

int mmap3_owners_prune(struct mmap3_lives *l, __s32 pid)
{
	int err = 0;

	if (pid != -1)
		return prune(l, pid);
	/* Backwards, because a removal moves the last item. */
	for (size_t i = l->owners.nr; i-- && !err;)
		err = prune(l, l->owners.items[i].pid);
	return err;
}
