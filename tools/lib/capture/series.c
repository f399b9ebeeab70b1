// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Handing a series' records and files to the keeper's threads, and taking back the results.
 * The threads have a low priority, so the recorder never waits for a lock that they may hold.
 */
#include <sys/eventfd.h>

#include "internal.h"
#include "series.h"

/* What comes beyond this is dropped. The pass over its file then copies what is still there. */
#define MAX_UNREAD	(16 << 20)
/* A file that waits keeps its disk space, even if it has been deleted. */
#define MAX_WAITING	8
#define MAX_TOLD	4096

struct finished_file {
	int fd;
	bool last;
};

static void hand_over(struct mmap3_keeper *keeper)
{
	struct series *series = &keeper->series;

	if (!series->outbox.size || pthread_mutex_trylock(&keeper->lock))
		return;
	if (series->inbox.size < MAX_UNREAD)
		bytes_add(&series->inbox, series->outbox.data, series->outbox.size);
	pthread_mutex_unlock(&keeper->lock);
	series->outbox.size = 0;
	series->outbox.failed = false;
	eventfd_write(keeper->wakeup, 1);
}

void mmap3_keeper_feed(struct mmap3_keeper *keeper, const void *records, size_t size)
{
	if (keeper && keeper->series.outbox.size < MAX_UNREAD)
		bytes_add(&keeper->series.outbox, records, size);
}

bool mmap3_keeper_add_file(struct mmap3_keeper *keeper, int fd, bool last)
{
	const struct finished_file file = { fd, last };
	struct series *series = &keeper->series;
	bool has_room = __atomic_add_fetch(&series->nr_waiting, 1, __ATOMIC_RELAXED) <= MAX_WAITING;

	if ((has_room || last) && write(series->files[1], &file, sizeof(file)) == sizeof(file))
		return true;
	__atomic_sub_fetch(&series->nr_waiting, 1, __ATOMIC_RELAXED);
	close(fd);
	return false;
}

void mmap3_series_exchange(struct mmap3_keeper *keeper)
{
	struct outcome *outcome = &keeper->outcome, news;

	hand_over(keeper);
	if (pthread_mutex_trylock(&keeper->lock))
		return;
	news = *outcome;
	*outcome = (struct outcome){ .stats = news.stats, .err = news.err };
	pthread_mutex_unlock(&keeper->lock);
	mmap3_tell_unkept(keeper, &news);
	mmap3_outcome_free(&news);
}

static bool is_hash(const __u64 *item, __u64 hash)
{
	return *item == hash;
}

/* A file that could not be kept is likely to be sampled in the next recording too. */
static bool is_news(struct series *series, const char *path)
{
	__u64 hash = hash_string(0, path);

	if (table_find(&series->told, hash, is_hash, hash))
		return false;
	if (series->told.nr == MAX_TOLD) {
		table_free(&series->told);
		memset(&series->told, 0, sizeof(series->told));
	}
	return table_add(&series->told, hash, &hash);
}

static void publish_outcome(struct mmap3_keeper *keeper, struct outcome *pass)
{
	struct outcome *all = &keeper->outcome;

	pthread_mutex_lock(&keeper->lock);
	for (size_t i = 0; i < pass->nr_unkept; i++) {
		if (!is_news(&keeper->series, pass->unkept[i].path) ||
		    mmap3_grow(&all->unkept, &all->unkept_capacity, all->nr_unkept + 1, sizeof(*all->unkept)))
			continue;
		all->unkept[all->nr_unkept++] = pass->unkept[i];
		pass->unkept[i].path = NULL;
	}
	all->stats = pass->stats;
	if (pass->err)
		all->err = pass->err;
	pthread_mutex_unlock(&keeper->lock);
}

/* Listing the whole cache is slow. Each copy keeps it near its limit, so only the last pass trims it. */
static void pass_over(struct copier *copier, const struct finished_file *file)
{
	struct outcome outcome = {};

	if (keeper_flag(&copier->keeper->abandoned))
		return;
	mmap3_final_pass(copier, file->fd, file->last, &outcome);
	publish_outcome(copier->keeper, &outcome);
	mmap3_outcome_free(&outcome);
	mmap3_copier_refresh(copier);
}

void *mmap3_pass_over_series(void *arg)
{
	struct copier *copier = arg;
	struct series *series = &copier->keeper->series;
	struct finished_file file;

	__atomic_store_n(&series->tid, gettid(), __ATOMIC_RELEASE);
	mmap3_lower_priority();
	while (TEMP_FAILURE_RETRY(read(series->files[0], &file, sizeof(file))) == sizeof(file)) {
		pass_over(copier, &file);
		close(file.fd);
		__atomic_sub_fetch(&series->nr_waiting, 1, __ATOMIC_RELAXED);
	}
	mmap3_copier_free(copier);
	return NULL;
}
