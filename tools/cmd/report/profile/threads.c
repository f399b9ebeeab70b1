// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "threads.h"

static bool same_ids(const struct thread_ids *a, const struct thread_ids *b)
{
	return a->pid == b->pid && a->tid == b->tid;
}

static struct thread_ids *find_ids(const struct threads *threads, __u32 pid, __u32 tid)
{
	const struct thread_ids key = { .pid = pid, .tid = tid };

	return table_find(&threads->ids, (__u64)pid << 32 | tid, same_ids, &key);
}

static struct thread *latest_thread(const struct threads *threads, __u32 pid, __u32 tid)
{
	const struct thread_ids *ids = find_ids(threads, pid, tid);

	return ids ? &threads->all[ids->last] : NULL;
}

static struct thread *begin_thread(struct threads *threads, __u32 pid, __u32 tid, __u64 born)
{
	const struct thread_ids key = { .pid = pid, .tid = tid };
	struct thread_ids *ids = must(table_intern(&threads->ids, (__u64)pid << 32 | tid, same_ids, &key));

	must_grow(&threads->all, &threads->alloc, threads->nr + 1, sizeof(*threads->all));
	ids->nr++;
	ids->last = threads->nr++;
	threads->all[ids->last] = (struct thread){ .born = born, .pid = pid, .tid = tid, .serial = ids->last };
	return &threads->all[ids->last];
}

/* A snapshot's FORK tells of a thread that exists already. Records without times cannot be told apart by them. */
static bool begins_thread(const struct mmap3_record *record, const struct thread *known)
{
	if (!record->time)
		return false;
	if (record->type == PERF_RECORD_FORK)
		return !(record->misc & PERF_RECORD_MISC_FORK_EXEC) || (known && known->ended);
	return record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
}

static struct thread *thread_of(struct threads *threads, const struct mmap3_record *record)
{
	struct thread *known = latest_thread(threads, record->pid, record->tid);
	const struct thread *leader;

	if (begins_thread(record, known))
		return begin_thread(threads, record->pid, record->tid, record->time);
	if (known)
		return known;
	/* A thread whose FORK is missing is taken to be as old as its process. */
	leader = latest_thread(threads, record->pid, record->pid);
	return begin_thread(threads, record->pid, record->tid, leader ? leader->born : 0);
}

static void name_thread(struct threads *threads, struct thread *thread, const struct mmap3_record *record)
{
	if (thread->comm && thread->comm != record->comm && record->time) {
		must_grow(&threads->renames, &threads->alloc_renames, threads->nr_renames + 1,
			  sizeof(*threads->renames));
		threads->renames[threads->nr_renames++] =
			(struct rename){ thread->comm, record->comm, record->time, thread->pid, thread->tid };
	}
	thread->comm = record->comm;
}

static void inherit_name(const struct threads *threads, struct thread *thread, const struct mmap3_record *fork)
{
	const struct thread *creator = latest_thread(threads, fork->task.ppid, fork->task.ptid);

	if (creator && !(fork->misc & PERF_RECORD_MISC_FORK_EXEC))
		thread->comm = creator->comm;
}

void threads_follow(struct threads *threads, const struct mmap3_record *record)
{
	struct thread *thread;

	if (!record->event)
		return;
	threads->last_time = max(threads->last_time, record->time);
	thread = thread_of(threads, record);
	if (record->type == PERF_RECORD_FORK)
		inherit_name(threads, thread, record);
	else if (record->type == PERF_RECORD_COMM)
		name_thread(threads, thread, record);
	else if (record->type == PERF_RECORD_SAMPLE && record->comm)
		thread->comm = record->comm;

	/* A recording of whole CPUs has samples from the rest of the exit, after the EXIT record. */
	if (record->type == PERF_RECORD_EXIT || (record->type == PERF_RECORD_SAMPLE && thread->ended))
		thread->ended = max(thread->ended, record->time);
	if (record->pid != record->tid && !latest_thread(threads, record->pid, record->pid))
		begin_thread(threads, record->pid, record->pid, 0);
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread *a = left, *b = right;

	if (a->pid != b->pid)
		return compare_numbers(a->pid, b->pid);
	if (a->tid != b->tid)
		return compare_numbers(a->tid, b->tid);
	return a->born != b->born ? compare_numbers(a->born, b->born) : compare_numbers(a->serial, b->serial);
}

/* An exec, or a lost record, leaves a thread without an EXIT. It has ended once the one at @index has a successor. */
static void end_with(const struct threads *threads, struct thread *thread, size_t index)
{
	const struct thread *other = &threads->all[index];

	if (!thread->ended && other != latest_thread(threads, other->pid, other->tid))
		thread->ended = other[1].born;
}

void threads_finish(struct threads *threads)
{
	if (threads->nr)
		qsort(threads->all, threads->nr, sizeof(*threads->all), compare_threads);
	for (size_t i = 0; i < threads->nr; i++)
		find_ids(threads, threads->all[i].pid, threads->all[i].tid)->last = i;
	for (size_t i = 0; i < threads->nr; i++) {
		end_with(threads, &threads->all[i], i);
		end_with(threads, &threads->all[i], threads_main(threads, &threads->all[i]));
	}
}

size_t threads_find(const struct threads *threads, __u32 pid, __u32 tid, __u64 time)
{
	const struct thread_ids *ids = find_ids(threads, pid, tid);
	size_t first = ids->last + 1 - ids->nr;

	/* The first also gets what is older than it, as a record that came late may be. */
	return first + count_at_most(&threads->all[first + 1], ids->nr - 1, born, time);
}

size_t threads_main(const struct threads *threads, const struct thread *thread)
{
	if (thread->pid == thread->tid)
		return thread - threads->all;
	return threads_find(threads, thread->pid, thread->pid, thread->born);
}

void threads_release(struct threads *threads)
{
	free(threads->all);
	free(threads->renames);
	table_free(&threads->ids);
}
