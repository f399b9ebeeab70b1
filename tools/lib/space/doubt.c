// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * A lost record may have been any process's mapping. So from the start of a
 * loss every picture is in doubt, until something after the loss's end makes
 * it complete again: an exec, a snapshot, or the kernel's list at a fork.
 *
 * A fork casts doubt on single addresses: on those that the parent's other
 * threads changed meanwhile, and on those that the kernel has yet to list.
 */
#include "machine.h"

int mmap3_machine_loss(struct machine *m, __u64 until)
{
	m->lost_until = max(m->lost_until, until ?: 1);
	if (!(m->flags & MMAP3_READ_HISTORY))
		return 0;

	if (mmap3_grow(&m->losses, &m->max_losses, m->nr_losses + 1, sizeof(*m->losses)))
		return -ENOMEM;
	m->losses[m->nr_losses++] = (struct loss){ m->time, m->lost_until };
	return 0;
}

/* Whether @v was in doubt at @time, for a machine with history */
bool mmap3_machine_doubted(const struct machine *m, const struct version *v, __u64 time)
{
	size_t low = 0, high = m->nr_losses;

	if (v && v->unseen_sharer)
		return true;
	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (m->losses[mid].since <= time)
			low = mid + 1;
		else
			high = mid;
	}
	return low && (!v || v->complete <= m->losses[low - 1].until);
}

bool mmap3_version_raced(const struct version *v, const struct mmap3_map *map)
{
	if (!v || !v->raced_until)
		return false;
	return !map || (map->time > v->raced_since && map->time <= v->raced_until);
}

/* @mapped: the address is sure to lie in a mapping, unlike the callers in a chain. */
static bool fork_doubts_address(const struct process *p, __u64 addr, bool mapped)
{
	const struct mmap3_map *map = tree_find(p->now.maps, addr);

	if (map)
		return mmap3_version_raced(&p->now, map);
	return mapped || (p->listing && tree_find(p->guess, addr));
}

bool mmap3_fork_doubts_sample(const struct process *p, const struct mmap3_record *rec)
{
	const struct mmap3_sample *sample = &rec->sample;
	bool user = false, first = false;

	if ((rec->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER &&
	    fork_doubts_address(p, sample->ip, true))
		return true;
	if (sample->addr && fork_doubts_address(p, sample->addr, false))
		return true;

	for (__u32 i = 0; i < sample->nr_callchain; i++) {
		__u64 addr = sample->callchain[i];

		if (addr >= PERF_CONTEXT_MAX)
			user = addr == PERF_CONTEXT_USER;
		else if (user && fork_doubts_address(p, addr, first))
			return true;
		first = addr == PERF_CONTEXT_USER;
	}
	return false;
}

/* Whom a snapshot of everything did not meet is gone, and the EXIT was lost. */
static int end_missing(struct machine *m)
{
	struct process **list = mmap3_process_list(m);
	int err = 0;

	if (!list)
		return -ENOMEM;
	for (struct process **p = list; *p && !err; p++)
		if (!(*p)->exited && (*p)->pid && (*p)->now.time < m->snapshot_since)
			err = mmap3_process_end(m, *p);
	free(list);
	return err;
}

int mmap3_machine_note(struct machine *m, const struct note *note)
{
	int err = 0;

	switch (note->kind) {
	case NOTE_LOSS:
		return mmap3_machine_loss(m, note->loss.until);
	case NOTE_SNAPSHOT_BEGIN:
		m->snapshot_since = note->time;
		m->describing = 0;
		break;
	case NOTE_SNAPSHOT_END:
		/* Only a loss hides an EXIT, so one sweep for each is enough. */
		if (note->snapshot.pid == -1 && note->snapshot.out_flags == PERF_SNAPSHOT_OUT_DONE &&
		    m->snapshot_since && m->describing && m->lost_until > m->swept_until) {
			m->swept_until = m->lost_until;
			err = end_missing(m);
		}
		m->snapshot_since = 0;
		break;
	}
	return err;
}
