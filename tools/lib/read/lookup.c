// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The public functions that look into the reader's address spaces. */
#include <sys/mman.h>

#include "base/sized.h"
#include "internal.h"
#include "lookup.h"

const struct mmap3_map *mmap3_reader_find(struct mmap3_reader *r, __u32 pid, __u64 addr)
{
	struct machine *m = &r->machine;
	const struct mmap3_map *map = m->recent_map;

	if (pid == MMAP3_KERNEL)
		return tree_find(m->kernel, addr);

	if (unlikely(!m->recent || m->recent->pid != pid)) {
		struct process *p = find_process(m, pid);

		if (!p || p->exited)
			return NULL;
		m->recent = p;
	} else if (map && addr >= map->start && addr < map->end) {
		return map;
	}
	m->recent_map = tree_find(m->recent->now.maps, addr);
	return m->recent_map;
}

bool mmap3_reader_is_at(const struct mmap3_reader *r, const struct mmap3_record *record)
{
	return record == &r->record;
}

/*
 * A mapping that the kernel listed at a fork has the time of that, and not of its mmap().
 * @forked_at gets the time at which each ancestor handed the mapping down.
 */
static size_t find_makers(const struct mmap3_reader *r, __u32 pid, const struct mmap3_map *map, __u64 time,
			  __u32 pids[MAX_MAKERS], __u64 forked_at[MAX_MAKERS])
{
	bool listed = map->origin == PERF_MMAP_ORIGIN_FORK;
	size_t nr = 0;

	forked_at[nr] = ~0ULL;
	pids[nr++] = pid;
	for (time = time ?: ~0ULL; nr < MAX_MAKERS;) {
		const struct jit_fork *fork = mmap3_jit_fork_find(&r->machine, pids[nr - 1], time);

		if (!fork || (!listed && map->time > fork->time))
			break;
		forked_at[nr] = fork->time;
		pids[nr++] = fork->parent;
		if (listed && map->time >= fork->time && fork->parent_made_code)
			break;
		time = fork->time;
	}
	return nr;
}

size_t mmap3_reader_makers(const struct mmap3_reader *r, __u32 pid, const struct mmap3_map *map,
			   __u64 time, struct maker makers[MAX_MAKERS])
{
	__u64 forked_at[MAX_MAKERS];
	__u32 pids[MAX_MAKERS];
	size_t nr = find_makers(r, pid, map, time, pids, forked_at);

	/* All but the last have had the mapping since their own fork. */
	for (size_t i = 0; i < nr; i++) {
		makers[i].pid = pids[i];
		makers[i].time = i + 1 < nr ? forked_at[i + 1] : min(map->time, forked_at[i]);
	}
	return nr;
}

struct pid_use mmap3_reader_pid_use(const struct mmap3_reader *r, const struct maker *maker)
{
	return mmap3_pid_uses_find(&r->machine.pid_uses, maker->pid, maker->time);
}

size_t mmap3_reader_jitdumps(const struct mmap3_reader *r, __u32 pid, const struct mmap3_map *map,
			     __u64 time, struct jitdump_link links[MAX_JITDUMPS])
{
	struct span own = time ? (struct span){ time, time } : (struct span){ map->time, ~0ULL };
	size_t nr = 0, nr_makers;
	__u64 forked_at[MAX_MAKERS];
	__u32 pids[MAX_MAKERS];

	if (likely(!r->machine.jitdumps.uses.nr))
		return 0;
	nr_makers = find_makers(r, pid, map, time, pids, forked_at);
	for (size_t i = 0; i < nr_makers; i++) {
		struct span span = i ? (struct span){ forked_at[i], forked_at[i] } : own;
		struct jitdump_use uses[MAX_JITDUMPS];
		size_t found = mmap3_jitdumps_find(&r->machine.jitdumps, pids[i], span, uses, MAX_JITDUMPS - nr);

		for (size_t j = 0; j < found; j++)
			links[nr++] = (struct jitdump_link){ uses[j], map->flags & MAP_SHARED ? ~0ULL : forked_at[i] };
	}
	return nr;
}

/* The last state of @p's address space that began by @time, or NULL. @p may be NULL. */
static const struct space *space_at(const struct process *p, __u64 time)
{
	size_t nr = p ? count_at_most(p->past, p->nr_past, time, time) : 0;

	return nr ? &p->past[nr - 1] : NULL;
}

int mmap3_reader_resolve(struct mmap3_reader *r, __u32 pid, __u64 time, __u64 addr,
			 struct mmap3_location *location)
{
	const struct machine *m = &r->machine;
	const struct process *p = find_process(m, pid);
	struct mmap3_location found = {};
	bool past = time < m->time && pid != MMAP3_KERNEL;

	if (location->sz < sizeof(location->sz))
		return -EINVAL;

	if (past && m->flags & MMAP3_READ_HISTORY) {
		const struct space *space = space_at(p, time);

		found.map = space ? tree_find(space->maps, addr) : NULL;
		found.doubtful = mmap3_was_doubtful_at(m, space, time) ||
				 mmap3_space_raced(space, found.map);
	} else {
		if (past && time < (p ? p->now.time : m->last_exit))
			return -ERANGE;
		found.map = mmap3_reader_find(r, pid, addr);
		found.doubtful = is_doubtful_now(m, pid, p) ||
				 (p && mmap3_space_raced(&p->now, found.map));
	}

	if (found.map) {
		found.file = found.map->file;
		found.offset = addr - found.map->start + found.map->pgoff;
	}
	copy_sized_out(location, &found, sizeof(found));
	return found.map ? 0 : -ENOENT;
}

static bool listed(const struct machine *m, const struct process *p)
{
	return p && (!p->exited || m->flags & MMAP3_READ_KEEP_EXITED);
}

int mmap3_reader_for_each_process(struct mmap3_reader *r,
				  int (*fn)(const struct mmap3_process *, void *), void *arg)
{
	const struct machine *m = &r->machine;
	struct process **list = mmap3_process_list(m);
	int ret = 0;

	if (!list)
		return -ENOMEM;
	for (size_t i = 0; list[i] && !ret; i++) {
		const struct process *p = list[i];
		struct mmap3_process process = {
			.comm = p->comm,
			.pid = p->pid,
			.ppid = p->ppid,
			.exited = p->exited,
			.doubtful = p->exited ? p->exited_in_doubt : is_doubtful_now(m, p->pid, p),
		};

		process.doubtful |= !!p->now.raced_until;
		if (listed(m, p))
			ret = fn(&process, arg);
	}
	free(list);
	return ret;
}

int mmap3_reader_for_each_map(struct mmap3_reader *r, __u32 pid,
			      int (*fn)(const struct mmap3_map *, void *), void *arg)
{
	const struct process *p = find_process(&r->machine, pid);

	if (pid == MMAP3_KERNEL)
		return mmap3_tree_for_each(r->machine.kernel, fn, arg);
	return listed(&r->machine, p) ? mmap3_tree_for_each(p->now.maps, fn, arg) : -ESRCH;
}

const struct mmap3_file *mmap3_reader_file(const struct mmap3_reader *r, unsigned int index)
{
	const struct file_set *files = &r->machine.files;

	return index < files->all.nr ? files->all.items[index] : NULL;
}
