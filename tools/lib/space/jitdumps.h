/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Which process wrote which jitdump file, and when. */
#ifndef MMAP3_SPACE_JITDUMPS_H
#define MMAP3_SPACE_JITDUMPS_H

#include <mmap3/reader.h>

#include "base/span.h"
#include "table.h"

#define STILL_USED	(~0ULL)

/* Process @pid, which had @started at that time or at 0, wrote this jitdump from @since to @until. */
struct jitdump_use {
	const struct mmap3_file *file;
	__u64 started, since, until;
	__u32 pid;
};

/* A zeroed one is empty. */
struct jitdumps {
	TABLE(struct jitdump_use) uses;
};

int mmap3_jitdumps_add(struct jitdumps *all, const struct jitdump_use *use);
bool mmap3_jitdumps_in_use(const struct jitdumps *all, __u32 pid, const struct mmap3_file *file);
/* The process with this pid has exited at @time, or runs another program since. */
void mmap3_jitdumps_end(struct jitdumps *all, __u32 pid, __u64 time);
/* Fill in at most @room of those that @pid used at any time in @span. Returns their number. */
size_t mmap3_jitdumps_find(const struct jitdumps *all, __u32 pid, struct span span, struct jitdump_use *found,
			   size_t room);

#endif /* MMAP3_SPACE_JITDUMPS_H */
