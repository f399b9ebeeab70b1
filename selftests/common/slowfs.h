/* SPDX-License-Identifier: GPL-2.0 */
/* A FUSE file system with one file, whose reads can be made to stall or fail. */
#ifndef PERF_MMAP3_SLOWFS_H
#define PERF_MMAP3_SLOWFS_H

#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct slowfs {
	/* The file's contents come from here, and any name finds it. */
	int backing_fd;
	bool direct_io;
	/* Later opens cannot seek. */
	bool stream;

	/* Reads that start at or after this offset get no answer. */
	uint64_t stall_from;
	/* Posted for each of them. */
	sem_t stalled;
	bool fail_reads;
	unsigned int reads;

	pid_t server;
};

/* Returns NULL, with errno set, if FUSE cannot be mounted on @dir. */
struct slowfs *slowfs_mount(const char *dir, int backing_fd, bool direct_io);
void slowfs_stall(struct slowfs *fs, uint64_t from);
/* Answer the stalled reads, and all later ones. */
void slowfs_resume(struct slowfs *fs);
void slowfs_stop(struct slowfs *fs);

#endif
