// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "pid-uses.h"

/* Of the processes with @pid, the last that was forked by @time, or NULL */
static struct pid_use *latest_use(const struct pid_uses *all, __u32 pid, __u64 time)
{
	struct table_probe probe = table_probe_start(&all->uses.index, pid);
	struct pid_use *latest = NULL;
	const struct table_slot *slot;

	while ((slot = table_probe_next(&probe))) {
		struct pid_use *use = &all->uses.items[slot->position - 1];

		if (use->pid == pid && use->forked <= time && (!latest || use->forked > latest->forked))
			latest = use;
	}
	return latest;
}

int mmap3_pid_uses_add(struct pid_uses *all, __u32 pid, __u64 forked)
{
	struct pid_use *last = latest_use(all, pid, ~0ULL);
	struct pid_use use = { .forked = forked, .pid = pid };

	/* Only a FORK proves a new process. A flight recorder's snapshot may end a parent several times. */
	if (last && !last->reused) {
		last->exited = 0;
		return 0;
	}
	if (last) {
		use.forked = max(forked, last->reused);
		use.previous_end = last->exited ?: last->reused;
	}
	return table_add(&all->uses, pid, &use) ? 0 : -ENOMEM;
}

void mmap3_pid_uses_exit(struct pid_uses *all, __u32 pid, __u64 time)
{
	struct pid_use *last = latest_use(all, pid, ~0ULL);

	if (last && !last->reused)
		last->exited = time;
}

void mmap3_pid_uses_fork(struct pid_uses *all, __u32 pid, __u64 time)
{
	struct pid_use *last = latest_use(all, pid, ~0ULL);

	if (last && !last->reused && time > last->forked)
		last->reused = time;
}

struct pid_use mmap3_pid_uses_find(const struct pid_uses *all, __u32 pid, __u64 time)
{
	const struct pid_use *use = latest_use(all, pid, time);

	return use && (!use->reused || time < use->reused) ? *use : (struct pid_use){ .pid = pid };
}
