/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What the files of the keeper share. The keeper copies sampled files into the symbol
 * cache in two passes. While recording, a thread copies the files that may be gone by the
 * end. Afterwards, a pass over the complete recording copies all the others.
 *
 * That pass has a thread too, so that the caller can leave either behind in a file system
 * that does not answer. Whoever is done last frees the keeper.
 */
#ifndef MMAP3_CAPTURE_INTERNAL_H
#define MMAP3_CAPTURE_INTERNAL_H

#include <mmap3/symbols.h>
#include <pthread.h>

#include "cache/cache.h"
#include "system/kernel.h"
#include "system/perf-map.h"
#include "system/process.h"

/* A file as process @pid mapped it from @offset at the address @start, at the time of day @time */
struct mapping {
	const struct mmap3_file *file;
	__u64 time, start, offset;
	__u32 pid;
};

/* An open file that would be out of reach by the end. @name is made from its key in the cache. */
struct held_file {
	char *name;
	int fd;
};

/* What the final pass leaves for the caller. The paths in @unkept are its own. */
struct outcome {
	struct mmap3_keeper_stats stats;
	struct mmap3_unkept_file *unkept;
	size_t nr_unkept, unkept_capacity;
	int err;
};

/**
 * struct mmap3_keeper
 * @opts: the caller's, whose strings are not valid any more
 * @cache: the handle that each copier starts from
 * @recording: a descriptor of it
 * @started: a time of day before any mapping of the recording
 * @follower: the copier of the thread that follows the recording
 * @wakeup: an eventfd
 * @end: how far the recording may be read; atomic, as are the members down to @refs
 * @stop: the recording is complete
 * @hurried: the user has asked to stop
 * @abandoned: the caller waits no more
 * @dropped_perf_map: there was no descriptor left to hold one
 * @tid: of the thread that was started last, or 0 until that has run
 * @lock: guards the members down to @waiting_for
 * @held_places: where processes in containers write their perf map files
 * @waiting_for: what a thread has to announce, or ""
 */
struct mmap3_keeper {
	struct mmap3_keeper_opts opts;
	struct cache cache;
	char boot_id[BOOT_ID_SIZE];
	int recording;
	__u64 started;

	struct copier *follower;
	pthread_t thread;
	int wakeup;
	__aligned_u64 end;
	bool stop, hurried, abandoned, dropped_perf_map;
	pid_t tid;
	int refs;

	pthread_mutex_t lock;

	TABLE(struct held_file) held;
	TABLE(struct perf_map_place) held_places;
	char waiting_for[PATH_MAX + 32];
	struct outcome outcome;
};

/* What one thread needs to copy files. It holds a reference to the keeper. */
struct copier {
	struct mmap3_keeper *keeper;
	struct cache cache;
	struct reach reach;
};

static inline bool keeper_flag(const bool *flag)
{
	return __atomic_load_n(flag, __ATOMIC_ACQUIRE);
}

/* Each thread calls this first. */
static inline void keeper_enter(struct mmap3_keeper *keeper)
{
	__atomic_store_n(&keeper->tid, gettid(), __ATOMIC_RELEASE);
}

/* Whether copying failed for lack of disk space or memory, and not because of the file */
static inline bool is_out_of_space(int err)
{
	return err == -ENOSPC || err == -EDQUOT || err == -ENOMEM;
}

/* The files follow in order: each calls only those above it. */

/* copier.c */
void mmap3_keeper_put(struct mmap3_keeper *keeper);
/* NULL without memory */
struct copier *mmap3_copier_new(struct mmap3_keeper *keeper);
void mmap3_copier_free(struct copier *copier);

/* held.c */
/* Whether too few descriptors would be left if the new @fd stayed open */
bool mmap3_is_scarce(int fd);
/* Keep @fd open until the end. If descriptors are scarce, close it and return false. */
bool mmap3_hold(struct mmap3_keeper *keeper, const struct cache_key *key, int fd);
bool mmap3_is_held(struct mmap3_keeper *keeper, const struct cache_key *key);
/* A new descriptor of a file that is held, or -ENOENT */
int mmap3_open_held(struct mmap3_keeper *keeper, const struct cache_key *key);

/* mapped-file.c */
/* Whether @file is still at its path */
bool mmap3_is_in_place(struct copier *copier, const struct mmap3_file *file);
/* If @file is one that only a package manager replaces, hold it open, and return true. */
bool mmap3_hold_packaged_file(struct copier *copier, const struct mmap3_file *file);
/* Make sure that the cache has the file. On success, *@valid has the times that the copy serves. */
int mmap3_capture_file(struct copier *copier, const struct mapping *mapping, struct span *valid);

/* debug-file.c: for a file that the cache has. -ENOENT if it has no debug file to keep. */
int mmap3_capture_debug_file(struct copier *copier, const struct mapping *mapping,
			     char path[PATH_MAX]);

/* kernel.c */
int mmap3_capture_vdso(struct cache *cache, const struct mmap3_file *file);
int mmap3_capture_kallsyms(struct cache *cache, const struct mmap3_file *kernel,
			   const char *boot_id);

/* perf-map.c */
/* Keep a container's perf map file open. Returns false if the file has not appeared yet. */
bool mmap3_hold_perf_map(struct copier *copier, __u32 pid);
/* @map has generated code, which process @pid may have made. */
int mmap3_capture_perf_map(struct copier *copier, const struct mmap3_reader *reader, __u32 pid,
			   const struct mmap3_map *map);

/* jitdump.c: @pid has mapped @file */
void mmap3_hold_jitdump(struct copier *copier, const struct mmap3_file *file, __u32 pid);
int mmap3_capture_jitdump(struct copier *copier, const struct mmap3_file *file, __u32 pid);

/* follow.c: the first thread, which reads through tail.c */
void *mmap3_follow_recording(void *copier);

/* unkept.c: note a file that is not in the cache because of @err, or of NO_ROOM */
#define NO_ROOM		(-ENOBUFS)
void mmap3_note_unkept(struct outcome *outcome, const char *path, int err, bool in_place);

/* final-pass.c: the second thread, which has account.c fill in the keeper's outcome, and frees the copier */
void *mmap3_capture_sampled(void *copier);

#endif /* MMAP3_CAPTURE_INTERNAL_H */
