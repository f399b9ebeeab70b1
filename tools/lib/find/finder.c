// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "base/files.h"
#include "finder.h"
#include "read/archive.h"
#include "recording.h"
#include "system/event-clock.h"

/* How long to wait for a file system. A disk that has to spin up takes several seconds. */
#define FILE_DEADLINE_MS	10000

/* perf's clock may differ by a tick between CPUs, and drift by this part from the time of day. */
#define CLOCK_SKEW_NS		(10 * NSEC_PER_MSEC)
#define CLOCK_DRIFT		1000

/* Replace *@text with a copy. Returns false, and leaves it NULL, without memory. */
static bool copy_string(const char **text)
{
	if (!*text)
		return true;
	*text = strdup(*text);
	return *text;
}

/* An archive gives the same report everywhere, unless the user asks for more files. */
static void adopt_archive(struct finder *finder)
{
	const struct manifest *manifest = &finder->archive->manifest;
	struct mmap3_symbolizer_opts *opts = &finder->opts;

	finder->sealed = !opts->symfs && !opts->vmlinux && !opts->kallsyms && !opts->cache_dir &&
			 !finder_has(finder, MMAP3_SYMBOLS_TRUST_PATHS);
	opts->recorded_at = manifest->recorded_at;
	if (manifest->trusts_paths)
		opts->flags |= MMAP3_SYMBOLS_TRUST_PATHS;
}

int mmap3_finder_init(struct finder *finder, const struct mmap3_reader *reader,
		      const struct mmap3_symbolizer_opts *opts)
{
	bool copied;

	*finder = (struct finder){
		.reader = reader,
		.opts = *opts,
		.archive = mmap3_reader_archive(reader),
		.servers = {
			.downloading = opts->downloading, .announce = opts->waiting, .arg = opts->arg,
		},
		.reach = { .deadline_ms = FILE_DEADLINE_MS, .announce = opts->waiting, .arg = opts->arg },
	};
	mmap3_cache_init(&finder->cache, opts->cache_dir);
	if (finder->archive)
		adopt_archive(finder);

	/* All three are replaced even if one fails, so that each is ours to free. */
	copied = copy_string(&finder->opts.symfs);
	copied &= copy_string(&finder->opts.vmlinux);
	copied &= copy_string(&finder->opts.kallsyms);
	return copied ? 0 : -ENOMEM;
}

void mmap3_finder_release(struct finder *finder)
{
	mmap3_servers_release(&finder->servers);
	mmap3_reach_release(&finder->reach);
	mmap3_id_index_release(&finder->ids);
	mmap3_cache_release(&finder->cache);
	free((char *)finder->opts.symfs);
	free((char *)finder->opts.vmlinux);
	free((char *)finder->opts.kallsyms);
}

/*
 * perf records no time of day, but its clock still runs here. If it has stood still meanwhile,
 * or was reset by a reboot, the result is later than the truth, which rejects no right file.
 */
static __u64 latest_time_of_day(struct finder *finder, __u64 time)
{
	const struct mmap3_event *event = mmap3_reader_event(finder->reader, 0);
	__s64 age;

	if (!time || !event || event->attr->use_clockid)
		return 0;
	if (!finder->clocks_read && mmap3_recorded_on_this_host(finder->reader)) {
		finder->perf_time = mmap3_sys_perf_time();
		finder->real_time = clock_ns(CLOCK_REALTIME);
	}
	finder->clocks_read = true;
	if (!finder->perf_time)
		return 0;
	/* It is negative if the recording still goes on, or is of an earlier boot. */
	age = finder->perf_time - time;
	return finder->real_time - age + llabs(age / CLOCK_DRIFT) + CLOCK_SKEW_NS;
}

__u64 mmap3_finder_mapped_at(struct finder *finder, const struct mmap3_map *map)
{
	__u64 time = mmap3_time_of_day(finder->reader, map->time), ended = finder->opts.recorded_at;

	if (map->file->flags & MMAP3_FILE_INJECTED)
		return ended;
	if (time)
		return time;
	/* A build ID in the record itself is proof enough, and reading perf's clock takes a while. */
	if (!map->file->build_id_size || map->file->flags & MMAP3_FILE_ID_BY_PATH)
		time = latest_time_of_day(finder, map->time);
	return time && ended ? min(time, ended) : time ?: ended;
}

struct cache *mmap3_finder_cache(struct finder *finder)
{
	if (finder_has(finder, MMAP3_SYMBOLS_NO_CACHE))
		return NULL;
	if (!finder->cache_checked && mmap3_reach_check(&finder->reach, finder->cache.dir) == -ETIMEDOUT)
		finder->cache.dir[0] = '\0';
	finder->cache_checked = true;
	return finder->cache.dir[0] ? &finder->cache : NULL;
}

bool mmap3_finder_perf_cache(const struct finder *finder, char path[PATH_MAX])
{
	const char *dir = secure_getenv("PERF_BUILDID_DIR"), *home = secure_getenv("HOME");

	if (finder_has(finder, MMAP3_SYMBOLS_NO_CACHE))
		return false;
	if (dir && *dir)
		return !mmap3_format_path(path, "%s", dir);
	return home && *home && !mmap3_format_path(path, "%s/.debug", home);
}
