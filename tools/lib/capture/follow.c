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
#include <unistd.h>

#include "clock.h"
#include "find/kind.h"
#include "follower.h"
#include "format/walk.h"
#include "system/event-clock.h"

#define MAX_PENDING	65536

/* Point @mapping at the follower's own copy of its file. Returns NULL without memory. */
static struct file_state *intern_file(struct follower *f, struct mapping *mapping)
{
	struct file_state *state = known_file(&f->files, mapping->file);

	if (!state)
		return NULL;
	mapping->file = state->first.file;
	if (!state->first.time) {
		state->first = *mapping;
		state->is_packaged = mmap3_hold_packaged_file(f->copier, mapping->file);
	}
	return state;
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
		.file = &rec.mmap.file,
		.time = rec.time ? rec.time + f->clock_offset : clock_ns(CLOCK_REALTIME),
		.start = rec.mmap.addr,
		.offset = rec.mmap.pgoff,
		.pid = rec.pid,
	};
	state = intern_file(f, &mapping);
	if (state && !state->is_packaged && state->pending_for != rec.pid && add_pending(f, mapping))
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
	struct file_state *state = &f->files.states[mapping->file->index];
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

static void read_inbox(struct follower *f)
{
	struct bytes records;

	pthread_mutex_lock(&f->keeper->lock);
	records = f->keeper->series.inbox;
	f->keeper->series.inbox = (struct bytes){};
	pthread_mutex_unlock(&f->keeper->lock);
	for_each_record(header, records.data, records.size)
		note_record(f, header);
	free(records.data);
}

static void catch_up(struct follower *f)
{
	size_t kept = 0;

	if (f->keeper->is_series)
		read_inbox(f);
	else
		mmap3_tail_read(&f->tail, __atomic_load_n(&f->keeper->end, __ATOMIC_ACQUIRE));
	for (size_t i = 0; i < f->nr_pending; i++) {
		if (!handle_pending(f, &f->pending[i]))
			f->pending[kept++] = f->pending[i];
	}
	f->nr_pending = kept;
	if (f->keeper->is_series)
		mmap3_follower_tidy(f);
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
	mmap3_lower_priority();

	f->copier = copier;
	f->keeper = keeper;
	f->clock_offset = keeper->series.clock_offset;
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
	free_known_files(&f->files);
	free(f->pending);
	free(f);
	return NULL;
}
