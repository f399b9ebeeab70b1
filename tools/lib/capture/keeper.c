// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Starting and finishing a keeper. */
#include <sys/eventfd.h>

#include "base/files.h"
#include "base/sized.h"
#include "base/thread.h"
#include "clock.h"
#include "internal.h"

/* The caller may have taken its first snapshot already. */
#define START_SLACK_NS	(10 * NSEC_PER_SEC)

static void keeper_free(struct mmap3_keeper *keeper)
{
	for (int i = 0; i < keeper->nr_held; i++)
		close(keeper->held[i].fd);
	close_fd(&keeper->wakeup);
	close_fd(&keeper->recording);
	free(keeper);
}

static int start(struct mmap3_keeper *keeper, const struct mmap3_keeper_opts *opts)
{
	int err;

	keeper->recording = open_regular(opts->recording);
	if (keeper->recording < 0)
		return keeper->recording;

	mmap3_cache_init(&keeper->cache, opts->cache_dir);
	err = mmap3_cache_set_limit(&keeper->cache, opts->cache_limit);
	if (err)
		return err;
	err = mmap3_cache_create(&keeper->cache);
	if (err)
		return err;

	keeper->wakeup = eventfd(0, EFD_CLOEXEC);
	if (keeper->wakeup < 0)
		return -errno;
	return start_thread(&keeper->thread, NULL, mmap3_follow_recording, keeper);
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
	keeper = calloc(1, sizeof(*keeper));
	if (!keeper)
		return -ENOMEM;

	keeper->wakeup = -1;
	keeper->data_offset = opts.data_offset;
	keeper->sample_type = opts.sample_type;
	keeper->clockid = opts.clockid;
	keeper->started = clock_ns(CLOCK_REALTIME) - START_SLACK_NS;
	mmap3_sys_boot_id(keeper->boot_id);

	err = start(keeper, &opts);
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

static int finish(struct mmap3_keeper *keeper, struct mmap3_keeper_stats *stats)
{
	int err, trim_err;

	__atomic_store_n(&keeper->stop, true, __ATOMIC_RELEASE);
	eventfd_write(keeper->wakeup, 1);
	pthread_join(keeper->thread, NULL);

	err = mmap3_capture_sampled(keeper, stats);
	/* Trim even if nothing was added, because the limit may have been lowered. */
	trim_err = mmap3_cache_trim(&keeper->cache);
	stats->bytes = keeper->cache.copied;
	keeper_free(keeper);
	return err ? err : trim_err;
}

int mmap3_keeper_finish(struct mmap3_keeper *keeper, struct mmap3_keeper_stats *user_stats)
{
	struct mmap3_keeper_stats stats = {};
	int err = keeper ? finish(keeper, &stats) : 0;

	if (user_stats)
		copy_sized_out(user_stats, &stats, sizeof(stats));
	return err;
}
