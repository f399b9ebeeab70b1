/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What the files of the keeper share. The keeper copies sampled files into the symbol
 * cache in two passes. While recording, a thread copies the files that may be gone by the
 * end. Afterwards, a pass over the complete recording copies all the others.
 *
 * That pass has a thread too, so that the caller can leave either behind in a file system
 * that does not answer. Whoever is done last frees the keeper. For a series of recordings,
 * that thread runs all along: see series.h.
 */
#ifndef MMAP3_CAPTURE_INTERNAL_H
#define MMAP3_CAPTURE_INTERNAL_H

#include <mmap3/symbols.h>
#include <pthread.h>
#include <signal.h>

#include "base/bytes.h"
#include "cache/cache.h"
#include "read/lookup.h"
#include "system/kernel.h"
#include "system/perf-map.h"
#include "system/process.h"

/* A file as process @pid mapped it from @offset at the address @start, at the time of day @time */
struct mapping {
	const struct mmap3_file *file;
	__u64 time, start, offset;
	__u32 pid;
};

/**
 * struct held_file - an open file that would be out of reach by the end
 * @name: made from @key, which it has in the cache
 * @writer: for a jitdump, its process; otherwise 0
 */
struct held_file {
	char *name;
	struct cache_key key;
	pid_t writer;
	int fd;
};

/**
 * struct growing_log - a perf map or a jitdump that is to be copied
 * @span: the times of the mappings that the copy serves
 * @origin: its lasting path, or NULL
 * @may_be_rewritten: it is known to be the same process's as an earlier copy, even if it differs
 */
struct growing_log {
	const struct cache_key *key;
	struct span span;
	const char *origin;
	int fd;
	bool may_be_rewritten;
};

/**
 * struct jit_process - a process that may have made sampled code
 * @forked: with the pid in @maker, identifies it
 * @map: the earliest mapping of such code
 * @earliest: the time of its earliest mapping of any kind
 * @copied: the cache has its perf map file
 */
struct jit_process {
	struct maker maker;
	__u64 forked, earliest;
	struct mmap3_map map;
	bool copied;
};

/* What the final pass leaves for the caller. The paths in @unkept are its own. */
struct outcome {
	struct mmap3_keeper_stats stats;
	struct mmap3_unkept_file *unkept;
	size_t nr_unkept, unkept_capacity;
	int err;
};

/**
 * struct series - what the keeper of a series has in place of one recording
 * @outbox: the records that the caller has fed, until it can have the keeper's lock
 * @inbox: the same after that
 * @files: a pipe that takes the finished recordings to @thread
 * @nr_waiting: how many those are; atomic, as is the thread's @tid
 * @told: the hashes of the paths that were reported as not kept
 */
struct series {
	__u64 clock_offset;
	struct bytes outbox, inbox;
	int files[2], nr_waiting;
	pthread_t thread;
	pid_t tid;

	TABLE(__u64) told;
};

/**
 * struct mmap3_keeper
 * @opts: the caller's, whose strings are not valid any more
 * @cache: the handle that each copier starts from
 * @recording: a descriptor of it, unless the keeper @is_series
 * @started: a time of day before any mapping of the recording
 * @follower: the copier of the thread that follows the recording
 * @wakeup: an eventfd
 * @end: how far the recording may be read; atomic, as are the members down to @refs
 * @stop: the recording is complete
 * @hurried: the user has asked to stop
 * @abandoned: the caller waits no more
 * @dropped_perf_map: there was no descriptor left to hold one
 * @tid: of the thread that was started last, or 0 until that has run
 * @lock: guards the members down to @waiting_for, and for a series its inbox and @outcome
 * @held_places: where processes in containers write their perf map files
 * @waiting_for: what a thread has to announce, or ""
 */
struct mmap3_keeper {
	struct mmap3_keeper_opts opts;
	struct cache cache;
	char boot_id[BOOT_ID_SIZE];
	int recording;
	bool is_series;
	struct series series;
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

static inline bool is_gone(pid_t pid)
{
	return kill(pid, 0) && errno == ESRCH;
}

/* The files follow in order: each calls only those above it. */

/* unkept.c: note a file that is not in the cache because of @err, or of NO_ROOM */
#define NO_ROOM		(-ENOBUFS)
void mmap3_note_unkept(struct outcome *outcome, const char *path, int err, bool in_place);
/* Only in the caller's thread */
void mmap3_tell_unkept(const struct mmap3_keeper *keeper, const struct outcome *outcome);
void mmap3_outcome_free(struct outcome *outcome);

/* copier.c */
void mmap3_keeper_put(struct mmap3_keeper *keeper);
/* NULL without memory */
struct copier *mmap3_copier_new(struct mmap3_keeper *keeper);
/* Drop what it has learned of the cache. */
void mmap3_copier_refresh(struct copier *copier);
void mmap3_copier_free(struct copier *copier);
/* For the calling thread */
void mmap3_lower_priority(void);

/* held.c */
/* Whether too few descriptors would be left if the new @fd stayed open */
bool mmap3_is_scarce(int fd);
/* Keep @fd open until the end. If descriptors are scarce, close it and return false. */
bool mmap3_hold(struct mmap3_keeper *keeper, const struct cache_key *key, int fd, pid_t writer);
bool mmap3_is_held(struct mmap3_keeper *keeper, const struct cache_key *key);
/* A new descriptor of a file that is held, or -ENOENT */
int mmap3_open_held(struct mmap3_keeper *keeper, const struct cache_key *key);
void mmap3_release_held(struct mmap3_keeper *keeper, const struct cache_key *key);

/* growing.c */
int mmap3_store_growing(struct copier *copier, const struct growing_log *log);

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
/* @reader must have read the whole recording, since that may show that the pid was reused. */
int mmap3_capture_perf_map(struct copier *copier, struct mmap3_reader *reader, const struct jit_process *process);
/* In the first thread only: copy and close those whose processes have exited. */
void mmap3_retire_perf_maps(struct copier *copier);

/* jitdump.c: @pid has mapped @file */
void mmap3_hold_jitdump(struct copier *copier, const struct mmap3_file *file, __u32 pid);
int mmap3_capture_jitdump(struct copier *copier, const struct mmap3_file *file, __u32 pid);
void mmap3_retire_jitdumps(struct copier *copier);

/* follow.c: the first thread, which reads through tail.c, and calls tidy.c for a series */
void *mmap3_follow_recording(void *copier);

/* final-pass.c, which has account.c fill in the outcome */
void mmap3_final_pass(struct copier *copier, int recording, bool trim, struct outcome *outcome);
/* The second thread. It frees the copier. */
void *mmap3_capture_sampled(void *copier);

/* series.c */
/* The second thread of a series. It frees the copier. */
void *mmap3_pass_over_series(void *copier);
/* In the caller's thread: pass on the records that were fed, and tell of unkept files. */
void mmap3_series_exchange(struct mmap3_keeper *keeper);

#endif /* MMAP3_CAPTURE_INTERNAL_H */
