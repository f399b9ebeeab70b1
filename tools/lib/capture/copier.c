// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The lives of a keeper and of its threads' copiers. */
#include <stdio.h>

#include "internal.h"

#define FILE_DEADLINE_MS	4000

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

void mmap3_keeper_put(struct mmap3_keeper *keeper)
{
	if (__atomic_sub_fetch(&keeper->refs, 1, __ATOMIC_ACQ_REL))
		return;
	close_held(keeper);
	for (size_t i = 0; i < keeper->outcome.nr_unkept; i++)
		free((char *)keeper->outcome.unkept[i].path);
	free(keeper->outcome.unkept);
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

void mmap3_copier_free(struct copier *copier)
{
	mmap3_cache_release(&copier->cache);
	mmap3_reach_release(&copier->reach);
	mmap3_keeper_put(copier->keeper);
	free(copier);
}
