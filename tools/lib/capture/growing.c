// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Copying a perf map or a jitdump, which grow while their process runs. For a series that
 * happens after each recording. A reader takes the earliest copy that covers a mapping's
 * time, so each copy has to replace the one before, but never that of another process.
 */
#include "internal.h"
#include "names/jitdump.h"
#include "names/perf-map.h"

#define CHUNK	16384

/**
 * struct successor - a new copy
 * @span: that of @log, widened by those of the copies that it replaces
 * @latest: the end of the last of those. The other thread may store a newer one meanwhile.
 * @continues: it begins with one of those
 * @differs: the cache has a copy for the same time with which it does not begin
 * @path: its own, once it is stored
 */
struct successor {
	const struct growing_log *log;
	struct span span;
	__u64 latest;
	bool continues, differs;
	char path[PATH_MAX];
};

/* A jitdump's header has the time at which it was begun, so the rest need not be compared. */
static bool begins_with(const struct growing_log *log, const char *path)
{
	size_t size = log->key->has_lines ? CHUNK : JITDUMP_HEADER_SIZE;
	char ours[CHUNK], theirs[CHUNK];
	int fd = open_regular(path);
	off_t pos = 0;
	ssize_t got;
	bool same;

	do {
		got = pread(fd, theirs, size, pos);
		same = got >= 0 && pread(log->fd, ours, got, pos) == got && !memcmp(ours, theirs, got);
		pos += got;
	} while (same && got == CHUNK);
	close_fd(&fd);
	return same;
}

static int compare_with_earlier(const struct cache_entry *entry, void *ctx)
{
	struct successor *successor = ctx;
	const struct growing_log *log = successor->log;
	bool continues;

	if (!span_covers(entry->span, log->span.since))
		return 0;
	successor->latest = max(successor->latest, entry->span.until);
	continues = begins_with(log, entry->path);
	successor->continues |= continues;
	successor->differs |= !continues;
	if (continues || log->may_be_rewritten)
		successor->span.since = min(successor->span.since, entry->span.since);
	return 0;
}

static int remove_predecessor(const struct cache_entry *entry, void *ctx)
{
	const struct successor *successor = ctx;
	const struct growing_log *log = successor->log;

	if (!span_covers(entry->span, log->span.since) || entry->span.until > successor->latest ||
	    !strcmp(entry->path, successor->path))
		return 0;
	if (!successor->differs || log->may_be_rewritten || begins_with(log, entry->path))
		unlink(entry->path);
	return 0;
}

/* A runtime that writes through a buffer may hold back lines for code that has run already. */
static void note_length(struct cache *cache, const struct successor *successor)
{
	int fd = open_regular(successor->path);
	struct stat st;

	/* The copy may have lost half a line, so the original is checked too. */
	if (fd >= 0 && !fstat(fd, &st) && mmap3_perf_map_is_flushed(fd) && mmap3_perf_map_is_flushed(successor->log->fd))
		mmap3_cache_note_length(cache, successor->log->key, successor->span, st.st_size);
	close_fd(&fd);
}

static int store_successor(struct cache *cache, const struct growing_log *log)
{
	struct successor successor = { .log = log, .span = log->span };
	const struct cache_key *key = log->key;
	int err;

	mmap3_cache_for_each_copy(cache, key, compare_with_earlier, &successor);
	/* A perf map has no times, so one that may be another process's is of no use. */
	if (key->has_lines && successor.differs && !log->may_be_rewritten)
		return 0;
	if (key->has_lines && (successor.differs || !successor.continues))
		mmap3_cache_forget_lengths(cache, key, successor.span);

	err = mmap3_cache_store(cache, key, successor.span, log->fd, log->origin);
	if (err)
		return err;
	mmap3_cache_entry_path(cache, key, successor.span, successor.path);
	if (access(successor.path, F_OK))
		return 0;
	mmap3_cache_for_each_copy(cache, key, remove_predecessor, &successor);
	if (key->has_lines)
		note_length(cache, &successor);
	return 0;
}

int mmap3_store_growing(struct copier *copier, const struct growing_log *log)
{
	if (copier->keeper->is_series)
		return store_successor(&copier->cache, log);
	return mmap3_cache_store(&copier->cache, log->key, log->span, log->fd, log->origin);
}
