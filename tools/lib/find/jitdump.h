/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Finding the jitdump file that a process has mapped. It grows, so only its inode identifies it. */
#ifndef MMAP3_FIND_JITDUMP_H
#define MMAP3_FIND_JITDUMP_H

#include "finder.h"

/* Open the recorded inode at its path or, with another @path, in the root directory of @pid. */
int mmap3_open_mapped_jitdump(struct reach *reach, const struct mmap3_file *file, __u32 pid, char path[PATH_MAX]);

/* @written_by is a time of day after its last record, or 0. @fd is negative if nothing was found. */
struct found_jitdump {
	char path[PATH_MAX];
	__u64 written_by;
	int fd;
	bool unverified;
};

/* @pid had mapped @file at the @time of the recording. */
void mmap3_find_jitdump(struct finder *finder, const struct mmap3_file *file, __u32 pid, __u64 time,
			struct found_jitdump *found);

#endif /* MMAP3_FIND_JITDUMP_H */
