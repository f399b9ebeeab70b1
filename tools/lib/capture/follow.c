// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * The keeper's thread. It reads the recording as the recorder writes it. Once a process
 * has a sample, the thread copies those of its files that may be gone by the end. To stay
 * cheap, it takes only the pid from a sample, and builds no address spaces.
 *
 * Errors are ignored, since the final pass tries every sampled file again.
 */
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "find/kind.h"
#include "format/decode.h"
#include "internal.h"
#include "space/files.h"
#include "system/event-clock.h"
#include "tail.h"

/* The priority is low, but not so low that a busy machine delays a copy until the file is gone. */
#define NICENESS		10
#define IOPRIO_WHO_PROCESS	1
#define IOPRIO_BEST_EFFORT_LAST	(2 << 13 | 7)

#define PID_LIMIT	(1U << 22)
#define MAX_PENDING	65536
#define NR_RECENT_FORKS	4096

/**
 * struct file_state - what has been done about a file
 * @copied: the times of mapping for which the cache has a copy
 * @is_packaged: it can be left to the final pass
 * @pending_for: the process whose mapping of it became pending last, or 0
 */
struct file_state {
	struct span copied;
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

/**
 * struct follower - the state of the keeper's thread
 * @clock_offset: converts a record's time to the time of day
 * @states: indexed by &mmap3_file.index
 * @forks: indexed by a hash of the child, until that has a sample or execs
 * @sampled: a bit for each pid whose code has had a sample
 */
struct follower {
	struct copier *copier;
	struct mmap3_keeper *keeper;
	struct record_layout layout;
	__u64 clock_offset;
	struct file_set files;
	struct file_state *states;
	size_t nr_states, states_capacity;
	struct pending *pending;
	size_t nr_pending, pending_capacity;
	struct recent_fork forks[NR_RECENT_FORKS];
	__u8 sampled[PID_LIMIT / 8];
	struct tail tail;
};

/* The follower's own copy of @recorded, which has a state, or NULL without memory */
static const struct mmap3_file *intern_file(struct follower *f, const struct mmap3_file *recorded)
{
	const struct mmap3_file *file = mmap3_files_intern(&f->files, recorded);

	if (!file || file->index < f->nr_states)
		return file;
	if (mmap3_extend(&f->states, &f->nr_states, &f->states_capacity, file->index + 1UL,
			 sizeof(*f->states)))
		return NULL;
	f->states[file->index].is_packaged = mmap3_hold_packaged_file(f->copier, file);
	return file;
}

/* When the list is full, its older half is dropped. */
static bool add_pending(struct follower *f, struct mapping mapping)
{
	if (f->nr_pending == MAX_PENDING) {
		f->nr_pending /= 2;
		memcpy(f->pending, f->pending + f->nr_pending, f->nr_pending * sizeof(*f->pending));
	}
	if (mmap3_grow(&f->pending, &f->pending_capacity, f->nr_pending + 1, sizeof(*f->pending)))
		return false;
	f->pending[f->nr_pending++] = (struct pending){ .mapping = mapping };
	return true;
}

static void note_mapping(struct follower *f, const struct perf_event_header *header)
{
	struct file_state *state;
	struct mmap3_record rec;
	struct mapping mapping;

	if (!mmap3_decode(header, &f->layout, &rec) || !(rec.mmap.prot & PROT_EXEC) ||
	    rec.pid >= PID_LIMIT)
		return;
	if (rec.mmap.file.path[0] != '/' && !starts_with(rec.mmap.file.path, "[anon"))
		return;
	if (jitdump_pid(rec.mmap.file.path)) {
		mmap3_hold_jitdump(f->copier, &rec.mmap.file, rec.pid);
		return;
	}

	mapping = (struct mapping){
		.file = intern_file(f, &rec.mmap.file),
		.time = rec.time ? rec.time + f->clock_offset : clock_ns(CLOCK_REALTIME),
		.start = rec.mmap.addr,
		.offset = rec.mmap.pgoff,
		.pid = rec.pid,
	};
	if (!mapping.file)
		return;
	state = &f->states[mapping.file->index];
	if (!state->is_packaged && state->pending_for != rec.pid && add_pending(f, mapping))
		state->pending_for = rec.pid;
}

/* A child runs its parent's code until it execs, and the parent may only be waiting for it. */
static void mark_sampled(struct follower *f, __u32 pid)
{
	while (pid < PID_LIMIT) {
		struct recent_fork *fork = &f->forks[pid % NR_RECENT_FORKS];

		f->sampled[pid / 8] |= 1 << pid % 8;
		if (!pid || fork->child != pid)
			break;
		fork->child = 0;
		pid = fork->parent;
	}
}

static bool was_sampled(const struct follower *f, __u32 pid)
{
	return f->sampled[pid / 8] & 1 << pid % 8;
}

static void note_fork_or_exec(struct follower *f, const struct perf_event_header *header)
{
	struct recent_fork *fork;
	struct mmap3_record rec;

	if (!mmap3_decode(header, NULL, &rec) || rec.pid != rec.tid)
		return;
	fork = &f->forks[rec.pid % NR_RECENT_FORKS];
	if (rec.type == PERF_RECORD_FORK && !(rec.misc & MISC_FORK_EXEC))
		*fork = (struct recent_fork){ rec.pid, rec.task.ppid };
	else if (rec.type == PERF_RECORD_COMM && rec.misc & PERF_RECORD_MISC_COMM_EXEC &&
		 fork->child == rec.pid)
		fork->child = 0;
}

static void note_record(void *follower, const struct perf_event_header *header)
{
	struct follower *f = follower;

	if (header->type == PERF_RECORD_SAMPLE)
		mark_sampled(f, peek_sample_pid(header, &f->layout));
	else if (header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_COMM)
		note_fork_or_exec(f, header);
	else if (header->type == PERF_RECORD_MMAP3 || header->type == PERF_RECORD_MMAP2)
		note_mapping(f, header);
}

/* Returns false if the mapping has to stay pending. */
static bool handle_pending(struct follower *f, struct pending *pending)
{
	const struct mapping *mapping = &pending->mapping;
	struct file_state *state = &f->states[mapping->file->index];
	char path[PATH_MAX];

	if (!was_sampled(f, mapping->pid) || keeper_flag(&f->keeper->stop))
		return false;
	if (!pending->file_done && mmap3_kind_of_code(mapping->file) == CODE_FILE &&
	    !span_covers(state->copied, mapping->time) &&
	    !mmap3_capture_file(f->copier, mapping, &state->copied))
		mmap3_capture_debug_file(f->copier, mapping, path);
	pending->file_done = true;
	if (mmap3_likely_holds_jit_code(mapping->file) && !mmap3_hold_perf_map(f->copier, mapping->pid))
		return false;
	state->pending_for = 0;
	return true;
}

static void catch_up(struct follower *f)
{
	size_t kept = 0;

	mmap3_tail_read(&f->tail, __atomic_load_n(&f->keeper->end, __ATOMIC_ACQUIRE));
	for (size_t i = 0; i < f->nr_pending; i++) {
		if (!handle_pending(f, &f->pending[i]))
			f->pending[kept++] = f->pending[i];
	}
	f->nr_pending = kept;
}

/*
 * Use the offset that the recording states. A copy's span may start at the very time of its
 * mapping, so a reader has to arrive at the same time of day, to the nanosecond.
 */
static __u64 find_clock_offset(const struct mmap3_keeper *keeper)
{
	__u64 offset = clock_ns(CLOCK_REALTIME) - mmap3_sys_event_time(keeper->opts.clockid);
	struct mmap3_reader *reader;
	const char *recorded;

	if (mmap3_reader_open_fd(keeper->recording, NULL, &reader))
		return offset;
	recorded = mmap3_reader_info(reader, "clock_offset");
	if (recorded)
		offset = strtoll(recorded, NULL, 10);
	mmap3_reader_close(reader);
	return offset;
}

void *mmap3_follow_recording(void *copier)
{
	struct mmap3_keeper *keeper = ((struct copier *)copier)->keeper;
	const struct perf_event_attr attr = {
		.sample_type = keeper->opts.sample_type, .sample_id_all = 1,
	};
	struct follower *f = calloc(1, sizeof(*f));
	eventfd_t wakeups;

	keeper_enter(keeper);
	if (!f)
		return NULL;
	/* On Linux both apply to the calling thread alone. */
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
	syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_BEST_EFFORT_LAST);

	f->copier = copier;
	f->keeper = keeper;
	f->tail.visit = note_record;
	f->tail.arg = f;
	f->tail.fd = keeper->recording;
	f->tail.pos = keeper->opts.data_offset;
	mmap3_layout_init(&f->layout, &attr);
	while (!TEMP_FAILURE_RETRY(eventfd_read(keeper->wakeup, &wakeups)) && !keeper_flag(&keeper->stop)) {
		/* The start of the recording is sure to be written only after the first wakeup. */
		if (!f->clock_offset)
			f->clock_offset = find_clock_offset(keeper);
		catch_up(f);
	}

	mmap3_tail_release(&f->tail);
	mmap3_files_free(&f->files);
	free(f->states);
	free(f->pending);
	free(f);
	return NULL;
}
