// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * The earlier lengths of a perf map file. A series keeps one copy of the file, and these tell
 * which of its lines were there when a recording of the series ended. Each is an entry that
 * holds a decimal number. Its span is the one that the copy had when it was that long.
 */
#include <stdio.h>
#include <sys/mman.h>

#include "base/files.h"
#include "cache.h"

static struct cache_key lengths_of(const struct cache_key *key)
{
	struct cache_key lengths = *key;

	strcat(lengths.group, "-lengths");
	return lengths;
}

void mmap3_cache_note_length(struct cache *cache, const struct cache_key *key, struct span span, __u64 length)
{
	struct cache_key lengths = lengths_of(key);
	int fd = memfd_create("length", MFD_CLOEXEC);

	if (fd >= 0 && dprintf(fd, "%llu\n", length) > 0)
		mmap3_cache_store(cache, &lengths, span, fd, NULL);
	close_fd(&fd);
}

static int remove_if_overlaps(const struct cache_entry *entry, void *ctx)
{
	const struct span *span = ctx;

	if (entry->span.since <= span->until && span->since <= entry->span.until)
		unlink(entry->path);
	return 0;
}

void mmap3_cache_forget_lengths(struct cache *cache, const struct cache_key *key, struct span span)
{
	struct cache_key lengths = lengths_of(key);

	mmap3_cache_for_each_copy(cache, &lengths, remove_if_overlaps, &span);
}

/* @noted has the times of the lengths that may serve. */
struct length_search {
	__u64 since;
	struct span noted;
	char path[PATH_MAX];
};

static int keep_earliest(const struct cache_entry *entry, void *ctx)
{
	struct length_search *search = ctx;

	if (entry->span.since == search->since && span_covers(search->noted, entry->span.until)) {
		search->noted.until = entry->span.until;
		strcpy(search->path, entry->path);
	}
	return 0;
}

__u64 mmap3_cache_length_at(struct cache *cache, const struct cache_key *key, struct span copy, __u64 time)
{
	struct length_search search = { .since = copy.since, .noted = { time, copy.until } };
	struct cache_key lengths = lengths_of(key);
	char text[24] = "";
	ssize_t size;
	int fd;

	mmap3_cache_for_each_copy(cache, &lengths, keep_earliest, &search);
	fd = open_regular(search.path);
	if (fd < 0)
		return 0;
	size = read(fd, text, sizeof(text) - 1);
	close(fd);
	mmap3_cache_touch(search.path);
	return size > 0 && text[size - 1] == '\n' ? strtoull(text, NULL, 10) : 0;
}
