// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "jitdumps.h"

/* A process has one for each of its runtimes. A pid may be reused, but each search sees all of its. */
#define MAX_PER_PID	256

#define for_each_use(use, all, pid)								\
	for (struct table_probe probe = table_probe_start(&(all)->uses.index, pid);		\
	     (use = next_use(all, &probe, pid));)

static struct jitdump_use *next_use(const struct jitdumps *all, struct table_probe *probe, __u32 pid)
{
	const struct table_slot *slot;

	while ((slot = table_probe_next(probe)))
		if (all->uses.items[slot->position - 1].pid == pid)
			return &all->uses.items[slot->position - 1];
	return NULL;
}

bool mmap3_jitdumps_in_use(const struct jitdumps *all, __u32 pid, const struct mmap3_file *file)
{
	const struct jitdump_use *use;

	for_each_use(use, all, pid) {
		if (use->until == STILL_USED && use->file->ino == file->ino && !strcmp(use->file->path, file->path))
			return true;
	}
	return false;
}

int mmap3_jitdumps_add(struct jitdumps *all, const struct jitdump_use *use)
{
	const struct jitdump_use *known;
	size_t nr = 0;

	for_each_use(known, all, use->pid) {
		if (++nr == MAX_PER_PID || (known->until == STILL_USED && known->file->ino == use->file->ino))
			return 0;
	}
	return table_add(&all->uses, use->pid, use) ? 0 : -ENOMEM;
}

void mmap3_jitdumps_end(struct jitdumps *all, __u32 pid, __u64 time)
{
	struct jitdump_use *use;

	for_each_use(use, all, pid)
		use->until = min(use->until, time);
}

size_t mmap3_jitdumps_find(const struct jitdumps *all, __u32 pid, struct span span, struct jitdump_use *found,
			   size_t room)
{
	const struct jitdump_use *use;
	size_t nr = 0;

	for_each_use(use, all, pid) {
		if (nr < room && use->since <= span.until && span.since <= use->until)
			found[nr++] = *use;
	}
	return nr;
}
