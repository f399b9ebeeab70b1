/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The lifetime and the names of each thread, for formats that have a track for it. */
#ifndef MMAP3_CMD_REPORT_PROFILE_THREADS_H
#define MMAP3_CMD_REPORT_PROFILE_THREADS_H

#include "cli/cli.h"
#include "table.h"

/**
 * struct thread - one use of a pid and tid. An exec ends a thread, and begins another.
 * @comm: its last name; NULL if unknown
 * @born: 0 if it is older than the recording
 * @ended: 0 if it was not seen to end
 * @serial: counts the threads in order of appearance
 */
struct thread {
	const char *comm;
	__u64 born, ended;
	__u32 pid, tid, serial;
};

struct rename {
	const char *from, *to;
	__u64 time;
	__u32 pid, tid;
};

/* @nr threads have had these IDs. @last is the index of the latest. */
struct thread_ids {
	__u32 pid, tid, nr, last;
};

/**
 * struct threads - start with a zeroed one
 * @all: after threads_finish(), in order of pid, tid and birth. Each process has its main thread there.
 * @renames: in order of time
 * @last_time: of the last record
 */
struct threads {
	struct thread *all;
	size_t nr, alloc;
	struct rename *renames;
	size_t nr_renames, alloc_renames;
	__u64 last_time;

	TABLE(struct thread_ids) ids;
};

/* Call this for every record, whatever is filtered out. */
void threads_follow(struct threads *threads, const struct mmap3_record *record);
void threads_finish(struct threads *threads);
/* The index of the thread that had these IDs at @time. Some record must have had them. */
size_t threads_find(const struct threads *threads, __u32 pid, __u32 tid, __u64 time);
/* The index of the main thread of @thread's process */
size_t threads_main(const struct threads *threads, const struct thread *thread);
void threads_release(struct threads *threads);

#endif /* MMAP3_CMD_REPORT_PROFILE_THREADS_H */
