// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* A series has no end at which the keeper could let go of everything, so it does that as it goes. */
#include "base/pids.h"
#include "clock.h"
#include "follower.h"

#define TIDY_INTERVAL	(2 * NSEC_PER_SEC)
/* A process may be gone before its samples have been read. */
#define PENDING_GRACE	(5 * NSEC_PER_SEC)
#define MIN_UNUSED	1024

/* An upgrade has unlinked it, so the descriptor would keep its disk space for good. */
static void copy_if_unlinked(struct follower *f, struct file_state *state)
{
	struct cache_key key;
	struct stat st;
	bool linked;
	int fd;

	mmap3_cache_key_file(&key, state->first.file);
	fd = mmap3_open_held(f->keeper, &key);
	linked = fd >= 0 && !fstat(fd, &st) && st.st_nlink;
	close_fd(&fd);
	if (linked)
		return;
	mmap3_capture_file(f->copier, &state->first, &state->copied);
	mmap3_release_held(f->keeper, &key);
	state->is_packaged = false;
}

/* A daemon runs the code that its ancestors have mapped, and may have its first sample much later. */
static void find_ancestors_of_living(const struct follower *f, struct pid_set *ancestors)
{
	for (size_t i = 0; i < NR_RECENT_FORKS; i++) {
		const struct recent_fork *fork = &f->forks[i];
		__u32 pid = fork->child;

		if (!pid || is_gone(pid))
			continue;
		while (pid && fork->child == pid && !mmap3_pids_has(ancestors, fork->parent)) {
			pid = fork->parent;
			if (mmap3_pids_add(ancestors, pid))
				return;
			fork = &f->forks[pid % NR_RECENT_FORKS];
		}
	}
}

static void drop_pending_of_exited(struct follower *f)
{
	__u64 old = clock_ns(CLOCK_REALTIME) - PENDING_GRACE;
	struct pid_set ancestors __free_pids = {};
	size_t kept = 0;

	if (f->nr_pending)
		find_ancestors_of_living(f, &ancestors);
	for (size_t i = 0; i < f->nr_pending; i++) {
		const struct mapping *mapping = &f->pending[i].mapping;
		struct file_state *state = &f->files.states[mapping->file->index];

		if (mapping->time > old || mmap3_pids_has(&ancestors, mapping->pid) || !is_gone(mapping->pid))
			f->pending[kept++] = f->pending[i];
		else if (state->pending_for == mapping->pid)
			state->pending_for = 0;
	}
	f->nr_pending = kept;
}

/* Returns the file's copy in @to, or NULL without memory. */
static const struct mmap3_file *carry_over(struct known_files *to, const struct file_state *old)
{
	struct file_state *state = known_file(to, old->first.file);
	const struct mmap3_file *file = state ? state->first.file : NULL;

	if (state) {
		*state = *old;
		state->first.file = file;
	}
	return file;
}

/* Of any other file, the cache can tell again whether it has a copy. */
static void keep_only_held_and_pending(struct follower *f)
{
	struct known_files old = f->files;
	size_t kept = 0;

	f->files = (struct known_files){};
	for (size_t i = 0; i < old.nr_states; i++)
		if (old.states[i].is_packaged)
			carry_over(&f->files, &old.states[i]);
	for (size_t i = 0; i < f->nr_pending; i++) {
		struct pending pending = f->pending[i];

		pending.mapping.file = carry_over(&f->files, &old.states[pending.mapping.file->index]);
		if (pending.mapping.file)
			f->pending[kept++] = pending;
	}
	f->nr_pending = kept;
	free_known_files(&old);
}

/* A file with the bytes of an earlier one becomes a link, and storing those brings on no trim. */
static void trim_cache(struct copier *copier)
{
	mmap3_copier_refresh(copier);
	reach_begin(&copier->reach, NULL);
	mmap3_cache_trim(&copier->cache);
}

void mmap3_follower_tidy(struct follower *f)
{
	size_t nr_held = 0;

	if (clock_ns(CLOCK_MONOTONIC) < f->tidied + TIDY_INTERVAL)
		return;
	mmap3_retire_perf_maps(f->copier);
	mmap3_retire_jitdumps(f->copier);
	for (size_t i = 0; i < f->files.nr_states; i++) {
		if (f->files.states[i].is_packaged)
			copy_if_unlinked(f, &f->files.states[i]);
		nr_held += f->files.states[i].is_packaged;
	}
	drop_pending_of_exited(f);
	if (f->files.nr_states > 2 * (nr_held + f->nr_pending) + MIN_UNUSED) {
		keep_only_held_and_pending(f);
		trim_cache(f->copier);
	}
	f->tidied = clock_ns(CLOCK_MONOTONIC);
}
