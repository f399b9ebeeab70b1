// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The keeper's interface. */
#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "keeper.h"

/* The caller may have taken its first snapshot already. */
#define START_SLACK_NS	(10 * NSEC_PER_SEC)

static void keeper_free(struct mmap3_keeper *keeper)
{
	for (int i = 0; i < keeper->nr_held; i++)
		close(keeper->held[i].fd);
	if (keeper->wakeup >= 0)
		close(keeper->wakeup);
	if (keeper->recording >= 0)
		close(keeper->recording);
	free(keeper);
}

/* The caller's signals are none of the thread's business. */
static int start_thread(struct mmap3_keeper *keeper)
{
	sigset_t all, old;
	int err;

	keeper->wakeup = eventfd(0, EFD_CLOEXEC);
	if (keeper->wakeup < 0)
		return -errno;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&keeper->thread, NULL, mmap3_follow_recording, keeper);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return -err;
}

int mmap3_keeper_start(const struct mmap3_keeper_opts *opts, struct mmap3_keeper **result)
{
	struct mmap3_keeper_opts own;
	struct mmap3_keeper *keeper;
	int err;

	*result = NULL;
	err = mmap3_copy_opts(&own, sizeof(own), opts);
	if (err || !own.recording)
		return err ?: -EINVAL;
	keeper = calloc(1, sizeof(*keeper));
	if (!keeper)
		return -ENOMEM;

	keeper->wakeup = -1;
	keeper->data_offset = own.data_offset;
	keeper->sample_type = own.sample_type;
	keeper->clockid = own.clockid;
	keeper->recording = mmap3_open_regular(AT_FDCWD, own.recording, 0);
	keeper->started = mmap3_clock_ns(CLOCK_REALTIME) - START_SLACK_NS;
	mmap3_running_boot_id(keeper->boot_id);
	mmap3_cache_init(&keeper->cache, own.cache_dir);

	err = min(keeper->recording, 0) ?: mmap3_cache_set_limit(&keeper->cache, own.cache_limit) ?:
	      mmap3_cache_create(&keeper->cache) ?: start_thread(keeper);
	if (err) {
		keeper_free(keeper);
		return err;
	}
	*result = keeper;
	return 0;
}

void mmap3_keeper_notify(struct mmap3_keeper *keeper, __u64 end)
{
	if (keeper && __atomic_exchange_n(&keeper->end, end, __ATOMIC_RELEASE) != end)
		eventfd_write(keeper->wakeup, 1);
}

int mmap3_keeper_finish(struct mmap3_keeper *keeper, struct mmap3_keeper_stats *stats)
{
	struct mmap3_keeper_stats own = {};
	int err = 0, trimmed = 0;

	if (keeper) {
		__atomic_store_n(&keeper->stop, true, __ATOMIC_RELEASE);
		eventfd_write(keeper->wakeup, 1);
		pthread_join(keeper->thread, NULL);

		err = mmap3_keep_sampled(keeper, &own);
		/* Even with nothing new: the limit may have been lowered. */
		trimmed = mmap3_cache_trim(&keeper->cache);
		own.bytes = keeper->cache.copied;
		keeper_free(keeper);
	}
	if (stats && stats->sz >= sizeof(stats->sz)) {
		own.sz = stats->sz;
		memset(stats, 0, own.sz);
		memcpy(stats, &own, min(own.sz, sizeof(own)));
	}
	return err ?: trimmed;
}
