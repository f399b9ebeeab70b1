// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Processes that share an address space without being threads of one another,
 * after vfork() or CLONE_VM. The kernel reports a change once, so it is applied
 * to each of them. They form a circular list, in which a lone process points to itself.
 */
#include "machine.h"

/* This bounds what one record can cost. */
#define MAX_SHARERS 256

static unsigned int count_sharers(const struct process *p)
{
	unsigned int count = 1;

	for (const struct process *q = p->sharer; q != p; q = q->sharer)
		count++;
	return count;
}

int mmap3_sharing_doubt(struct machine *m, struct process *p)
{
	struct process *q = p;
	int err;

	do {
		q->now.unseen_sharer = true;
		err = mmap3_process_changed(m, q);
		q = q->sharer;
	} while (!err && q != p);
	return err;
}

int mmap3_sharing_join(struct machine *m, struct process *child, struct process *parent,
		       bool recorded)
{
	int err;

	if (recorded && count_sharers(parent) < MAX_SHARERS) {
		child->sharer = parent->sharer;
		parent->sharer = child;
		return 0;
	}
	err = mmap3_sharing_doubt(m, parent);
	if (err)
		return err;
	return mmap3_sharing_doubt(m, child);
}

static bool shares_with(const struct process *p, const struct process *other)
{
	for (const struct process *q = p->sharer; q != p; q = q->sharer)
		if (q == other)
			return true;
	return false;
}

/* A cheap test: if @other lacks one mapping of @p, their address spaces differ. */
static bool may_be_same_space(const struct process *p, const struct process *other)
{
	const struct mmap3_map *ours = p->now.maps ? &p->now.maps->map : NULL;
	const struct mmap3_map *theirs = ours ? tree_find(other->now.maps, ours->start) : NULL;

	return !ours || (theirs && theirs->file->ino == ours->file->ino);
}

/* A snapshot flags a child of vfork(), but not the parent whose memory it may be changing. */
static int doubt_unflagged_parent(struct machine *m, const struct process *p)
{
	struct process *parent = p->shares ? find_process(m, p->ppid) : NULL;

	if (!parent || parent == p || parent->exited || shares_with(p, parent) ||
	    !may_be_same_space(p, parent))
		return 0;
	return mmap3_sharing_doubt(m, parent);
}

int mmap3_sharing_replace(struct machine *m, struct process *p, const struct mmap3_map *range)
{
	struct process *q = p;
	int err = doubt_unflagged_parent(m, p);

	if (err)
		return err;
	do {
		err = mmap3_tree_replace(&q->now.maps, range, &m->random);
		if (err)
			return err;
		q->changed = m->time;
		err = mmap3_process_changed(m, q);
		q = q->sharer;
	} while (!err && q != p);
	return err;
}
