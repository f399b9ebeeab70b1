/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the parts of the keeper share. */
#ifndef MMAP3_KEEPER_H
#define MMAP3_KEEPER_H

#include <pthread.h>

#include "symbolizer.h"

/* How many perf map files of containers are held open. Descriptors may be scarce. */
#define MAX_HELD_PERF_MAPS	16

/*
 * A file as one process mapped it at @start, at the time of day @time. Once it
 * is in the cache, @kept says for which other times that copy will do.
 */
struct sighting {
	const struct mmap3_file *file;
	__u64 time;
	__u32 pid;
	__u64 start;
	struct span kept;
};

/**
 * struct mmap3_keeper - the thread owns it until it is joined, but for the atomics
 * @started: a time of day before any mapping of the recording
 * @wakeup: an eventfd
 * @end: how far the recording may be read; atomic
 * @stop: no more will come; atomic
 * @held: perf map files that go when their container does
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

/* capture.c */
bool mmap3_is_here_to_stay(const struct mmap3_file *file);
int mmap3_capture_file(struct cache *cache, struct sighting *seen);
int mmap3_capture_vdso(struct cache *cache, const struct mmap3_file *file);
int mmap3_capture_kallsyms(struct cache *cache, const struct mmap3_file *kernel,
			   const char *boot_id);
int mmap3_open_perf_map_of(__u32 pid, bool *contained);

/* follow.c */
void *mmap3_follow_recording(void *keeper);

/* sampled.c */
int mmap3_keep_sampled(struct mmap3_keeper *keeper, struct mmap3_keeper_stats *stats);

#endif /* MMAP3_KEEPER_H */
