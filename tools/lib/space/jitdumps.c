// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Which process wrote which jitdump file, and when. */
#include "format/perf-data.h"
#include "machine.h"

#define STILL_USED	(~0ULL)

/* A process has one for each of its runtimes. A pid may be reused, but each search sees all of its. */
#define MAX_PER_PID	256
#define MAX_ANCESTORS	16

#define for_each_use(use, m, pid)								\
	for (struct table_probe probe = table_probe_start(&(m)->jitdumps.index, pid);		\
	     (use = next_use(m, &probe, pid));)

static struct jitdump_use *next_use(const struct machine *m, struct table_probe *probe, __u32 pid)
{
	const struct table_slot *slot;

	while ((slot = table_probe_next(probe)))
		if (m->jitdumps.items[slot->position - 1].pid == pid)
			return &m->jitdumps.items[slot->position - 1];
	return NULL;
}

/* In a container, the pid in the file's name is not the recorded one. */
static bool ancestor_uses(const struct machine *m, const struct process *p, const struct mmap3_file *file)
{
	const struct jitdump_use *use;

	for (int n = 0; n < MAX_ANCESTORS && (p = find_process(m, p->ppid)); n++) {
		for_each_use(use, m, p->pid) {
			if (use->until == STILL_USED && use->file->ino == file->ino &&
			    !strcmp(use->file->path, file->path))
				return true;
		}
	}
	return false;
}

/* A child inherits the mapping. It gets its parent's names as those of any inherited code. */
int mmap3_jitdumps_note(struct machine *m, const struct process *p, const struct mmap3_map *map)
{
	const struct jitdump_use *known, use = { map->file, p->started, m->time, STILL_USED, p->pid };
	__u32 named = jitdump_pid(map->file->path);
	size_t nr = 0;

	if (!named || map->origin == PERF_MMAP_ORIGIN_FORK)
		return 0;
	if (named != p->pid && (named == p->ppid || ancestor_uses(m, p, map->file)))
		return 0;
	for_each_use(known, m, p->pid) {
		if (++nr == MAX_PER_PID || (known->until == STILL_USED && known->file->ino == map->file->ino))
			return 0;
	}
	return table_add(&m->jitdumps, p->pid, &use) ? 0 : -ENOMEM;
}

void mmap3_jitdumps_end(struct machine *m, __u32 pid)
{
	struct jitdump_use *use;

	for_each_use(use, m, pid)
		use->until = min(use->until, m->time);
}

size_t mmap3_jitdumps_find(const struct machine *m, __u32 pid, struct span span, struct jitdump_use *found,
			   size_t room)
{
	const struct jitdump_use *use;
	size_t nr = 0;

	for_each_use(use, m, pid) {
		if (nr < room && use->since <= span.until && span.since <= use->until)
			found[nr++] = *use;
	}
	return nr;
}
