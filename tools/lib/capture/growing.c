// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Copying a perf map or a jitdump, which grow while their process runs. For a series that
 * happens after each recording. A reader takes the earliest copy that covers a mapping's
 * time, so each copy has to replace the one before.
 */
#include "clock.h"
#include "internal.h"

/* @span is that of the new copy, and @mapped a time at which its process had generated code. */
struct successor {
	struct span span;
	__u64 mapped;
};

static int inherit_span(const struct cache_entry *entry, void *ctx)
{
	struct successor *successor = ctx;

	if (span_covers(entry->span, successor->mapped))
		successor->span.since = min(successor->span.since, entry->span.since);
	return 0;
}

static int remove_predecessor(const struct cache_entry *entry, void *ctx)
{
	const struct successor *successor = ctx;

	if (span_covers(entry->span, successor->mapped) && entry->span.until < successor->span.until)
		unlink(entry->path);
	return 0;
}

int mmap3_store_growing(struct copier *copier, const struct cache_key *key, __u64 mapped, int fd,
			const char *origin)
{
	struct successor successor = { { mapped, clock_ns(CLOCK_REALTIME) }, mapped };
	struct cache *cache = &copier->cache;
	int err;

	if (!copier->keeper->is_series)
		return mmap3_cache_store(cache, key, successor.span, fd, origin);
	mmap3_cache_for_each_copy(cache, key, inherit_span, &successor);
	err = mmap3_cache_store(cache, key, successor.span, fd, origin);
	if (!err)
		mmap3_cache_for_each_copy(cache, key, remove_predecessor, &successor);
	return err;
}
