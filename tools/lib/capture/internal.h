/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What the files of the keeper share. The keeper copies sampled files into the symbol
 * cache in two passes. While recording, a thread copies the files that may be gone by the
 * end. Afterwards, a pass over the complete recording copies all the others.
 */
#ifndef MMAP3_CAPTURE_INTERNAL_H
#define MMAP3_CAPTURE_INTERNAL_H

#include <pthread.h>

#include <mmap3/symbols.h>

#include "cache/cache.h"
#include "system/kernel.h"

/* At most this many perf map files are held open, because descriptors may be scarce. */
#define MAX_HELD_PERF_MAPS	16

/* A file as process @pid mapped it at the address @start, at the time of day @time */
struct mapping {
	const struct mmap3_file *file;
	__u64 time, start;
	__u32 pid;
};

/**
 * struct mmap3_keeper - while its thread runs, only that thread uses the non-atomic members
 * @recording: a descriptor of it
 * @started: a time of day before any mapping of the recording
 * @wakeup: an eventfd
 * @end: how far the recording may be read; atomic
 * @stop: the recording is complete; atomic
 * @held: the perf map files of containers, which vanish with their container
 */
struct mmap3_keeper {
	struct cache cache;
	char boot_id[BOOT_ID_SIZE];
	int recording;
	__u64 data_offset, sample_type, started;
	clockid_t clockid;

	pthread_t thread;
	int wakeup;
	__aligned_u64 end;
	bool stop;

	struct {
		__u32 pid;
		int fd;
	} held[MAX_HELD_PERF_MAPS];
	int nr_held;
};

/* Whether copying failed for lack of disk space or memory, and not because of the file */
static inline bool is_out_of_space(int err)
{
	return err == -ENOSPC || err == -EDQUOT || err == -ENOMEM;
}

/* The files follow in order: each calls only those above it. */

/* mapped-file.c */
/* Whether @file is still at its path, in a directory that only a package manager changes */
bool mmap3_is_system_file(const struct mmap3_file *file);
/* Make sure that the cache has the file. On success, *@valid has the times that the copy serves. */
int mmap3_capture_file(struct cache *cache, const struct mapping *mapping, struct span *valid);

/* kernel.c */
int mmap3_capture_vdso(struct cache *cache, const struct mmap3_file *file);
int mmap3_capture_kallsyms(struct cache *cache, const struct mmap3_file *kernel,
			   const char *boot_id);

/* perf-map.c */
/* Keep a container's perf map file open. Returns false if the file has not appeared yet. */
bool mmap3_hold_perf_map(struct mmap3_keeper *keeper, __u32 pid);
/* @map has generated code, and was made at the time of day @mapped_at, or 0 if that is unknown. */
int mmap3_capture_perf_map(struct mmap3_keeper *keeper, __u32 pid, const struct mmap3_map *map,
			   __u64 mapped_at);

/* follow.c: the thread */
void *mmap3_follow_recording(void *keeper);

/* final-pass.c */
int mmap3_capture_sampled(struct mmap3_keeper *keeper, struct mmap3_keeper_stats *stats);

#endif /* MMAP3_CAPTURE_INTERNAL_H */
