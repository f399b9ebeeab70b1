/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The state of the keeper's first thread, which follow.c builds up and tidy.c keeps small. */
#ifndef MMAP3_CAPTURE_FOLLOWER_H
#define MMAP3_CAPTURE_FOLLOWER_H

#include "format/decode.h"
#include "internal.h"
#include "space/files.h"
#include "tail.h"

#define PID_LIMIT	(1U << 22)
#define NR_RECENT_FORKS	4096

/**
 * struct file_state - what has been done about a file
 * @copied: the times of mapping for which the cache has a copy
 * @first: its first mapping
 * @is_packaged: it is held open, and can be left to the final pass
 * @pending_for: the process whose mapping of it became pending last, or 0
 */
struct file_state {
	struct span copied;
	struct mapping first;
	bool is_packaged;
	__u32 pending_for;
};

/* A mapping that waits for a sample of its process, or after that for its perf map file */
struct pending {
	struct mapping mapping;
	bool file_done;
};

struct recent_fork {
	__u32 child, parent;
};

/* @states is indexed by &mmap3_file.index. */
struct known_files {
	struct file_set set;
	struct file_state *states;
	size_t nr_states, states_capacity;
};

/**
 * struct follower
 * @clock_offset: converts a record's time to the time of day
 * @tidied: when mmap3_follower_tidy() last ran
 * @forks: indexed by a hash of the child, until that has a sample or execs
 * @sampled: a bit for each pid whose code has had a sample
 */
struct follower {
	struct copier *copier;
	struct mmap3_keeper *keeper;
	struct record_layout layout;
	__u64 clock_offset, tidied;
	struct known_files files;
	struct pending *pending;
	size_t nr_pending, pending_capacity;
	struct recent_fork forks[NR_RECENT_FORKS];
	__u8 sampled[PID_LIMIT / 8];
	struct tail tail;
};

/* The state of the set's own copy of @file, which is zero but for @first.file if it is new; or NULL */
static inline struct file_state *known_file(struct known_files *files, const struct mmap3_file *file)
{
	file = mmap3_files_intern(&files->set, file);
	if (!file || mmap3_extend(&files->states, &files->nr_states, &files->states_capacity,
				  file->index + 1UL, sizeof(*files->states)))
		return NULL;
	files->states[file->index].first.file = file;
	return &files->states[file->index];
}

static inline void free_known_files(struct known_files *files)
{
	mmap3_files_free(&files->set);
	free(files->states);
}

/* tidy.c: now and then, give up the memory and the descriptors that are for what has gone */
void mmap3_follower_tidy(struct follower *f);

#endif /* MMAP3_CAPTURE_FOLLOWER_H */
