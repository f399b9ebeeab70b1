// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Starting a keeper, and waiting for its threads without hanging. */
#include <stdio.h>
#include <sys/eventfd.h>

#include "base/sized.h"
#include "base/thread.h"
#include "clock.h"
#include "internal.h"
#include "series.h"
#include "system/process.h"

/* The caller may have taken its first snapshot already. */
#define START_SLACK_NS		(10 * NSEC_PER_SEC)

/* The caller's rings fill up while it waits for the cache's directory. */
#define CACHE_DEADLINE_MS	2000

#define STEP_MS			100
/* How long the threads may go on after a request to stop that came during the wait */
#define GRACE_MS		1000

static int count_stops(const struct mmap3_keeper *keeper)
{
	return keeper->opts.stops ? keeper->opts.stops(keeper->opts.arg) : 0;
}

static void announce(void *arg, const char *what)
{
	const struct mmap3_keeper *keeper = arg;

	if (keeper->opts.waiting)
		keeper->opts.waiting(keeper->opts.arg, what);
}

static bool was_stopped(void *keeper)
{
	return count_stops(keeper);
}

/* Pass on what the threads have to announce, and the user's haste. Returns whether it spoke. */
static bool exchange_news(struct mmap3_keeper *keeper)
{
	char what[sizeof(keeper->waiting_for)];

	__atomic_store_n(&keeper->hurried, was_stopped(keeper), __ATOMIC_RELEASE);
	if (pthread_mutex_trylock(&keeper->lock))
		return false;
	strcpy(what, keeper->waiting_for);
	keeper->waiting_for[0] = '\0';
	pthread_mutex_unlock(&keeper->lock);
	if (*what)
		announce(keeper, what);
	return *what;
}

static int create_cache(struct mmap3_keeper *keeper)
{
	struct reach reach = {
		.deadline_ms = CACHE_DEADLINE_MS, .announce = announce, .hurried = was_stopped, .arg = keeper,
	};
	int err;

	mmap3_cache_init(&keeper->cache, keeper->opts.cache_dir);
	/* File times are coarse, and must not make what is copied from now on look older. */
	keeper->cache.recording_since = clock_ns(CLOCK_REALTIME_COARSE);
	err = mmap3_cache_set_limit(&keeper->cache, keeper->opts.cache_limit);
	if (err)
		return err;
	err = mmap3_reach_check(&reach, keeper->cache.dir);
	mmap3_reach_release(&reach);
	return err == -ETIMEDOUT ? err : mmap3_cache_create(&keeper->cache);
}

static int start_follower(struct mmap3_keeper *keeper)
{
	int err;

	keeper->wakeup = eventfd(0, EFD_CLOEXEC);
	if (keeper->wakeup < 0)
		return -errno;

	keeper->follower = mmap3_copier_new(keeper);
	if (!keeper->follower)
		return -ENOMEM;
	err = start_thread(&keeper->thread, NULL, mmap3_follow_recording, keeper->follower);
	if (err)
		mmap3_copier_free(keeper->follower);
	return err;
}

/* NULL without memory */
static struct mmap3_keeper *new_keeper(const struct mmap3_keeper_opts *opts)
{
	struct mmap3_keeper *keeper = calloc(1, sizeof(*keeper));

	if (!keeper)
		return NULL;
	keeper->opts = *opts;
	keeper->refs = 1;
	keeper->recording = -1;
	keeper->wakeup = -1;
	keeper->series = (struct series){ .files = { -1, -1 } };
	keeper->started = clock_ns(CLOCK_REALTIME) - START_SLACK_NS;
	pthread_mutex_init(&keeper->lock, NULL);
	mmap3_sys_boot_id(keeper->boot_id);
	return keeper;
}

static int start_for_file(struct mmap3_keeper *keeper)
{
	int err;

	keeper->recording = open_regular(keeper->opts.recording);
	if (keeper->recording < 0)
		return keeper->recording;
	err = create_cache(keeper);
	if (err)
		return err;
	return start_follower(keeper);
}

int mmap3_keeper_start(const struct mmap3_keeper_opts *user_opts, struct mmap3_keeper **result)
{
	struct mmap3_keeper_opts opts;
	struct mmap3_keeper *keeper;
	int err;

	*result = NULL;
	err = copy_sized_in(&opts, sizeof(opts), user_opts);
	if (err)
		return err;
	if (!opts.recording)
		return -EINVAL;
	keeper = new_keeper(&opts);
	if (!keeper)
		return -ENOMEM;

	err = start_for_file(keeper);
	if (err)
		mmap3_keeper_put(keeper);
	else
		*result = keeper;
	return err;
}

static int start_second_thread(struct mmap3_keeper *keeper)
{
	struct copier *copier;
	int err;

	if (pipe2(keeper->series.files, O_CLOEXEC))
		return -errno;
	copier = mmap3_copier_new(keeper);
	if (!copier)
		return -ENOMEM;
	err = start_thread(&keeper->series.thread, NULL, mmap3_pass_over_series, copier);
	if (err)
		mmap3_copier_free(copier);
	return err;
}

static int start_for_series(struct mmap3_keeper *keeper)
{
	int err = create_cache(keeper);

	if (!err)
		err = start_second_thread(keeper);
	if (err)
		return err;
	err = start_follower(keeper);
	if (err) {
		close_fd(&keeper->series.files[1]);
		pthread_join(keeper->series.thread, NULL);
	}
	return err;
}

int mmap3_keeper_start_series(const struct mmap3_keeper_opts *opts, __u64 clock_offset,
			      struct mmap3_keeper **result)
{
	struct mmap3_keeper *keeper = new_keeper(opts);
	int err;

	*result = NULL;
	if (!keeper)
		return -ENOMEM;
	keeper->is_series = true;
	keeper->series.clock_offset = clock_offset;

	err = start_for_series(keeper);
	if (err)
		mmap3_keeper_put(keeper);
	else
		*result = keeper;
	return err;
}

void mmap3_keeper_notify(struct mmap3_keeper *keeper, __u64 end)
{
	if (!keeper)
		return;
	if (keeper->is_series)
		mmap3_series_exchange(keeper);
	else if (__atomic_exchange_n(&keeper->end, end, __ATOMIC_RELEASE) != end)
		eventfd_write(keeper->wakeup, 1);
	exchange_news(keeper);
}

/**
 * struct wait - for both threads; times are in milliseconds
 * @stops: the user's requests before it began
 * @since_stop: the time since a further one
 */
struct wait {
	struct mmap3_keeper *keeper;
	int stops, total, since_stop;
	bool announced;
};

/* How long a thread may sleep in the kernel at a stretch, and how long after a request to stop */
struct patience {
	int usual_ms, hurried_ms;
};

/* Leaving the follower behind loses nothing, since the final pass does its work again. */
static const struct patience with_follower = { 2000, 300 }, with_final_pass = { 10000, 1000 };

static bool is_runnable(const struct mmap3_keeper *keeper)
{
	pid_t tid = __atomic_load_n(&keeper->tid, __ATOMIC_ACQUIRE);

	return !tid || mmap3_proc_is_runnable(getpid(), tid);
}

/* Returns an error if it has left the thread behind. */
static int wait_for_thread(struct wait *wait, pthread_t thread, const struct patience *patience)
{
	struct mmap3_keeper *keeper = wait->keeper;
	int blocked = 0, err = 0;
	__u64 used = 0;
	clockid_t cpu;

	exchange_news(keeper);
	while (!err && !join_within(thread, STEP_MS)) {
		__u64 before = used;

		if (!pthread_getcpuclockid(thread, &cpu))
			used = clock_ns(cpu);
		blocked = used == before && !is_runnable(keeper) ? blocked + STEP_MS : 0;
		wait->total += STEP_MS;
		wait->since_stop += count_stops(keeper) > wait->stops ? STEP_MS : 0;
		wait->announced |= exchange_news(keeper);
		if (!wait->announced && wait->total > ANNOUNCE_AFTER_MS + STEP_MS) {
			wait->announced = true;
			announce(keeper, "the sampled files to be copied into the symbol cache");
		}

		if (wait->since_stop >= GRACE_MS)
			err = -EINTR;
		else if (blocked >= (count_stops(keeper) ? patience->hurried_ms : patience->usual_ms))
			err = -ETIMEDOUT;
	}
	if (err)
		pthread_detach(thread);
	return err;
}

static int stop_follower(struct wait *wait)
{
	struct mmap3_keeper *keeper = wait->keeper;

	__atomic_store_n(&keeper->stop, true, __ATOMIC_RELEASE);
	eventfd_write(keeper->wakeup, 1);
	return wait_for_thread(wait, keeper->thread, &with_follower);
}

/* The second thread ends when it has read the last file from its pipe. */
static int finish_series(struct mmap3_keeper *keeper)
{
	struct wait wait = { .keeper = keeper, .stops = count_stops(keeper) };
	struct series *series = &keeper->series;
	int err;

	close_fd(&series->files[1]);
	err = stop_follower(&wait);
	if (!err)
		mmap3_copier_free(keeper->follower);
	if (err == -EINTR) {
		pthread_detach(series->thread);
		return err;
	}
	__atomic_store_n(&keeper->tid, __atomic_load_n(&series->tid, __ATOMIC_ACQUIRE), __ATOMIC_RELEASE);
	return wait_for_thread(&wait, series->thread, &with_final_pass);
}

/*
 * The final pass takes over the follower's copier, which knows the mounts that have stalled.
 * A follower that was left behind keeps its own, and with it the keeper, for good.
 */
static int run_final_pass(struct mmap3_keeper *keeper)
{
	struct wait wait = { .keeper = keeper, .stops = count_stops(keeper) };
	struct copier *copier;
	pthread_t thread;
	int err;

	err = stop_follower(&wait);
	if (err == -EINTR)
		return err;
	copier = err ? mmap3_copier_new(keeper) : keeper->follower;
	if (!copier)
		return -ENOMEM;
	__atomic_store_n(&keeper->tid, 0, __ATOMIC_RELEASE);
	err = start_thread(&thread, NULL, mmap3_capture_sampled, copier);
	if (err) {
		mmap3_copier_free(copier);
		return err;
	}
	return wait_for_thread(&wait, thread, &with_final_pass);
}

static int finish(struct mmap3_keeper *keeper, struct mmap3_keeper_stats *stats)
{
	const struct outcome *outcome = &keeper->outcome;
	int err = keeper->is_series ? finish_series(keeper) : run_final_pass(keeper);

	if (err) {
		__atomic_store_n(&keeper->abandoned, true, __ATOMIC_RELEASE);
		return err;
	}
	mmap3_tell_unkept(keeper, outcome);
	*stats = outcome->stats;
	return outcome->err;
}

int mmap3_keeper_finish(struct mmap3_keeper *keeper, struct mmap3_keeper_stats *user_stats)
{
	struct mmap3_keeper_stats stats = {};
	int err = 0;

	if (keeper) {
		err = finish(keeper, &stats);
		mmap3_keeper_put(keeper);
	}
	if (user_stats)
		copy_sized_out(user_stats, &stats, sizeof(stats));
	return err;
}
