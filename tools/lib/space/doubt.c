// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * When our mappings of a process may be wrong, so that its samples are doubtful.
 *
 * A lost record may have been any process's mapping. So from the start of a loss
 * every address space is doubtful, until all its mappings are known again after the
 * loss has ended: from an exec, a snapshot, or the kernel's list at a fork.
 *
 * A fork makes single addresses doubtful: those that the parent's other threads
 * changed during the fork, and those that the kernel has not listed yet.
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

bool mmap3_change_missed_samples(const struct machine *m, const struct mmap3_record *rec)
{
	const struct process *p = find_process(m, rec->pid);

	switch (rec->type) {
	case PERF_RECORD_COMM:
		if (!(rec->misc & PERF_RECORD_MISC_COMM_EXEC))
			return false;
		break;
	case PERF_RECORD_FORK:
		if (rec->pid != rec->tid)
			return false;
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_MMAP3:
	case PERF_RECORD_MUNMAP:
		break;
	default:
		return false;
	}
	/* A process that has exited since is forgotten, and may have had samples. */
	return p ? p->sampled > rec->time : m->last_exit > rec->time;
}

bool mmap3_sample_missed_change(const struct machine *m, const struct mmap3_record *rec)
{
	const struct process *p = find_process(m, rec->pid);

	return rec->type == PERF_RECORD_SAMPLE && rec->pid != PID_OUTSIDE && p && p->now.time > rec->time;
}

bool mmap3_was_doubtful_at(const struct machine *m, const struct space *space, __u64 time)
{
	size_t begun;

	if (space && space->unseen_sharer)
		return true;
	begun = count_at_most(m->losses, m->nr_losses, since, time);
	return begun && (!space || space->complete_at <= m->losses[begun - 1].until);
}

bool mmap3_space_raced(const struct space *space, const struct mmap3_map *map)
{
	if (!space || !space->raced_until)
		return false;
	return !map || (map->time > space->raced_since && map->time <= space->raced_until);
}

/* @must_be_mapped: the CPU was executing there. A caller's address in a chain can be garbage. */
static bool fork_doubts_address(const struct process *p, __u64 addr, bool must_be_mapped)
{
	const struct mmap3_map *map = tree_find(p->now.maps, addr);

	if (map)
		return mmap3_space_raced(&p->now, map);
	return must_be_mapped || (p->listing && tree_find(p->parent_maps, addr));
}

bool mmap3_fork_doubts_sample(const struct process *p, const struct mmap3_record *rec)
{
	const struct mmap3_sample *sample = &rec->sample;
	bool user = false, first = false;

	if (cpu_mode(rec->misc) == PERF_RECORD_MISC_USER && fork_doubts_address(p, sample->ip, true))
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

/* End the processes that a system-wide snapshot did not list: their EXIT was lost. */
static int end_unlisted_processes(struct machine *m)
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

/* The mappings that are older than the description were kept only until it was complete. */
int mmap3_end_description(struct machine *m)
{
	struct process *p = m->snapshot_since ? find_process(m, m->snapshot_pid) : NULL;
	const struct mmap3_map *map;
	bool changed = false;

	if (!p || p->exited)
		return 0;
	map = tree_find(p->now.maps, 0) ?: tree_next(p->now.maps, 0);
	while (map) {
		struct mmap3_map gap = { .start = map->start, .end = map->end };

		if (map->time < p->described) {
			if (mmap3_tree_replace(&p->now.maps, &gap, &m->random))
				return -ENOMEM;
			changed = true;
		}
		map = tree_next(p->now.maps, gap.start);
	}
	return changed ? mmap3_process_changed(m, p) : 0;
}

static int end_snapshot(struct machine *m, const struct mmap3_note *note)
{
	bool listed_all = note->pid == -1 && note->out_flags == PERF_SNAPSHOT_OUT_DONE &&
			  m->snapshot_since && m->snapshot_pid;
	int err = mmap3_end_description(m);

	/* An EXIT goes missing only in a loss, so this is needed once after each. */
	if (!err && listed_all && m->lost_until > m->pruned_until) {
		m->pruned_until = m->lost_until;
		err = end_unlisted_processes(m);
	}
	m->snapshot_since = 0;
	return err;
}

int mmap3_machine_note(struct machine *m, const struct mmap3_note *note, __u64 time)
{
	switch (note->kind) {
	case MMAP3_NOTE_LOSS:
		return mmap3_machine_loss(m, note->until);
	case MMAP3_NOTE_SNAPSHOT_BEGIN:
		m->snapshot_since = time;
		m->snapshot_pid = 0;
		return 0;
	case MMAP3_NOTE_SNAPSHOT_END:
		return end_snapshot(m, note);
	default:
		return 0;
	}
}
