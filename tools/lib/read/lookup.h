/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What other folders may ask a reader, beyond its public functions. */
#ifndef MMAP3_READ_LOOKUP_H
#define MMAP3_READ_LOOKUP_H

#include "space/machine.h"

/* Whether @record is the one that the reader handed out last, and not a copy */
bool mmap3_reader_is_at(const struct mmap3_reader *r, const struct mmap3_record *record);

#define MAX_MAKERS	8

/* At @time the process had the mapping. That tells it from others with its @pid. */
struct maker {
	__u64 time;
	__u32 pid;
};

/*
 * The processes that may have generated the code in @map: @pid, and then each ancestor from
 * which it has inherited the mapping. @time is that of a sample, or 0. Returns their number.
 */
size_t mmap3_reader_makers(const struct mmap3_reader *r, __u32 pid, const struct mmap3_map *map,
			   __u64 time, struct maker makers[MAX_MAKERS]);
struct pid_use mmap3_reader_pid_use(const struct mmap3_reader *r, const struct maker *maker);

#define MAX_JITDUMPS	8

/* What its writer has added to the file after @inherited_at is not the asking process's. */
struct jitdump_link {
	struct jitdump_use use;
	__u64 inherited_at;
};

/* The jitdump files of those processes, in the same order. Returns their number. */
size_t mmap3_reader_jitdumps(const struct mmap3_reader *r, __u32 pid, const struct mmap3_map *map,
			     __u64 time, struct jitdump_link links[MAX_JITDUMPS]);

#endif /* MMAP3_READ_LOOKUP_H */
