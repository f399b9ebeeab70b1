// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "pids.h"

/* Where @pid is, or where it would be inserted */
static size_t position_of(const struct pid_set *set, pid_t pid)
{
	size_t low = 0, high = set->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (set->pids[middle] < pid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int mmap3_pids_add(struct pid_set *set, pid_t pid)
{
	size_t i = position_of(set, pid);

	if (i < set->nr && set->pids[i] == pid)
		return 0;
	if (mmap3_grow(&set->pids, &set->capacity, set->nr + 1, sizeof(pid)))
		return -ENOMEM;
	memmove(&set->pids[i + 1], &set->pids[i], (set->nr++ - i) * sizeof(pid));
	set->pids[i] = pid;
	return 0;
}

bool mmap3_pids_has(const struct pid_set *set, pid_t pid)
{
	size_t i = position_of(set, pid);

	return i < set->nr && set->pids[i] == pid;
}

bool mmap3_pids_within(const struct pid_set *part, const struct pid_set *whole)
{
	for (size_t i = 0; i < part->nr; i++)
		if (!mmap3_pids_has(whole, part->pids[i]))
			return false;
	return true;
}

void mmap3_pids_free(struct pid_set *set)
{
	free(set->pids);
	*set = (struct pid_set){};
}
