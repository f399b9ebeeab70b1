// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The lives of a keeper and of its threads' copiers. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "internal.h"

#define FILE_DEADLINE_MS	4000

/* The priority is low, but not so low that a busy machine delays a copy until the file is gone. */
#define NICENESS		10
#define IOPRIO_WHO_PROCESS	1
#define IOPRIO_BEST_EFFORT_LAST	(2 << 13 | 7)

static void close_held(struct mmap3_keeper *keeper)
{
	table_for_each(held, &keeper->held) {
		free(held->name);
		close(held->fd);
	}
	table_free(&keeper->held);
	table_for_each(place, &keeper->held_places)
		close(place->dir);
	table_free(&keeper->held_places);
}

static void free_series(struct series *series)
{
	close_fd(&series->files[0]);
	close_fd(&series->files[1]);
	free(series->outbox.data);
	free(series->inbox.data);
	table_free(&series->told);
}

void mmap3_keeper_put(struct mmap3_keeper *keeper)
{
	if (__atomic_sub_fetch(&keeper->refs, 1, __ATOMIC_ACQ_REL))
		return;
	close_held(keeper);
	mmap3_outcome_free(&keeper->outcome);
	free_series(&keeper->series);
	close_fd(&keeper->wakeup);
	close_fd(&keeper->recording);
	pthread_mutex_destroy(&keeper->lock);
	free(keeper);
}

/* The caller's functions run only in its own thread, which picks this up. */
static void leave_word(void *arg, const char *what)
{
	struct mmap3_keeper *keeper = arg;

	pthread_mutex_lock(&keeper->lock);
	snprintf(keeper->waiting_for, sizeof(keeper->waiting_for), "%s", what);
	pthread_mutex_unlock(&keeper->lock);
}

static bool is_hurried(void *keeper)
{
	return keeper_flag(&((struct mmap3_keeper *)keeper)->hurried);
}

struct copier *mmap3_copier_new(struct mmap3_keeper *keeper)
{
	struct copier *copier = malloc(sizeof(*copier));

	if (!copier)
		return NULL;
	*copier = (struct copier){
		.keeper = keeper,
		.cache = keeper->cache,
		.reach = {
			.deadline_ms = FILE_DEADLINE_MS,
			.announce = leave_word,
			.hurried = is_hurried,
			.arg = keeper,
		},
	};
	copier->cache.reach = &copier->reach;
	__atomic_add_fetch(&keeper->refs, 1, __ATOMIC_RELAXED);
	return copier;
}

void mmap3_copier_refresh(struct copier *copier)
{
	mmap3_cache_release(&copier->cache);
	copier->cache = copier->keeper->cache;
	copier->cache.reach = &copier->reach;
}

void mmap3_copier_free(struct copier *copier)
{
	mmap3_cache_release(&copier->cache);
	mmap3_reach_release(&copier->reach);
	mmap3_keeper_put(copier->keeper);
	free(copier);
}

/* On Linux both apply to the calling thread alone. */
void mmap3_lower_priority(void)
{
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
	syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_BEST_EFFORT_LAST);
}
