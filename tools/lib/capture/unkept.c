// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The list of sampled files that are not in the cache, with the reasons. */
#include "internal.h"

static const char *reason_for(int err)
{
	switch (err) {
	case -EFBIG:
		return "it is larger than the symbol cache's limit";
	case NO_ROOM:
		return "the symbol cache has no room for it within its limit";
	case -ETIMEDOUT:
		return "its file system does not answer";
	case -ESTALE:
		return "it was replaced or rewritten before it could be copied";
	case -ENOENT:
		return "it was deleted, or out of reach, before it could be copied";
	case -EACCES:
	case -EPERM:
		return "no permission to read it";
	case -ENOSPC:
	case -EDQUOT:
		return "the disk of the symbol cache is full";
	default:
		return strerror(-err);
	}
}

void mmap3_note_unkept(struct outcome *outcome, const char *path, int err, bool in_place)
{
	struct mmap3_unkept_file file = { strdup(path), reason_for(err), in_place };

	if (!file.path || mmap3_grow(&outcome->unkept, &outcome->unkept_capacity, outcome->nr_unkept + 1,
				     sizeof(file))) {
		free((char *)file.path);
		outcome->err = -ENOMEM;
		return;
	}
	outcome->unkept[outcome->nr_unkept++] = file;
}

void mmap3_tell_unkept(const struct mmap3_keeper *keeper, const struct outcome *outcome)
{
	for (size_t i = 0; keeper->opts.unkept && i < outcome->nr_unkept; i++)
		keeper->opts.unkept(keeper->opts.arg, &outcome->unkept[i]);
}

void mmap3_outcome_free(struct outcome *outcome)
{
	for (size_t i = 0; i < outcome->nr_unkept; i++)
		free((char *)outcome->unkept[i].path);
	free(outcome->unkept);
}
