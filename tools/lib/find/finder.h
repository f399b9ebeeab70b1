/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What every search for a file needs: the recording, the user's options, and where to look. */
#ifndef MMAP3_FIND_FINDER_H
#define MMAP3_FIND_FINDER_H

#include <mmap3/symbols.h>

#include "cache/cache.h"
#include "debuginfod.h"
#include "id-index.h"

struct contents;
struct packer;

/**
 * struct finder
 * @opts: whose strings are the finder's own copies
 * @archive: the one that the reader reads, or NULL
 * @sealed: no file is looked for outside @archive
 * @packer: the archive that is being written, or NULL. It has @nr_stored searches.
 * @perf_time: with @real_time, perf's own clock and the time of day at one moment; 0 if unknown
 * @clocks_read: those have been asked for
 * @cache_checked: see mmap3_finder_cache()
 */
struct finder {
	const struct mmap3_reader *reader;
	struct mmap3_symbolizer_opts opts;
	const struct contents *archive;
	struct packer *packer;
	struct cache cache;
	struct servers servers;
	struct reach reach;
	struct id_index ids;
	__u64 perf_time, real_time;
	__u32 nr_stored;
	bool sealed, clocks_read, cache_checked;
};

/* Release it also after a failure. */
int mmap3_finder_init(struct finder *finder, const struct mmap3_reader *reader,
		      const struct mmap3_symbolizer_opts *opts);
void mmap3_finder_release(struct finder *finder);

/* The time of day of a mapping. If that is unknown, the latest that it can be, or else 0. */
__u64 mmap3_finder_mapped_at(struct finder *finder, const struct mmap3_map *map);

/* The symbol cache, or NULL if it is not to be used or its file system has stalled */
struct cache *mmap3_finder_cache(struct finder *finder);
/* Set @path to perf's own cache, ~/.debug. Returns false if it is not to be used. */
bool mmap3_finder_perf_cache(const struct finder *finder, char path[PATH_MAX]);

/* Whether any of these MMAP3_SYMBOLS_* is set */
static inline bool finder_has(const struct finder *finder, __u64 flags)
{
	return finder->opts.flags & flags;
}

static inline bool finder_wants_dwarf(const struct finder *finder)
{
	return finder_has(finder, MMAP3_SYMBOLS_LINES | MMAP3_SYMBOLS_INLINED);
}

#endif /* MMAP3_FIND_FINDER_H */
