// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "base/files.h"
#include "finder.h"
#include "recording.h"

/* How long to wait for a file system. A disk that has to spin up takes several seconds. */
#define FILE_DEADLINE_MS	10000

/* Replace *@text with a copy. Returns false, and leaves it NULL, without memory. */
static bool copy_string(const char **text)
{
	if (!*text)
		return true;
	*text = strdup(*text);
	return *text;
}

int mmap3_finder_init(struct finder *finder, const struct mmap3_reader *reader,
		      const struct mmap3_symbolizer_opts *opts)
{
	bool copied;

	*finder = (struct finder){
		.reader = reader,
		.opts = *opts,
		.servers = {
			.downloading = opts->downloading, .announce = opts->waiting, .arg = opts->arg,
		},
		.reach = { .deadline_ms = FILE_DEADLINE_MS, .announce = opts->waiting, .arg = opts->arg },
	};
	mmap3_cache_init(&finder->cache, opts->cache_dir);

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

__u64 mmap3_finder_mapped_at(const struct finder *finder, const struct mmap3_map *map)
{
	if (map->file->flags & MMAP3_FILE_INJECTED)
		return finder->opts.recorded_at;
	return mmap3_time_of_day(finder->reader, map->time) ?: finder->opts.recorded_at;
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
