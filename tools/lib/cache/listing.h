/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A handle on the symbol cache, and walks over its entries. cache.h explains their names. */
#ifndef MMAP3_CACHE_LISTING_H
#define MMAP3_CACHE_LISTING_H

#include <limits.h>

#include "base/span.h"
#include "system/reach.h"
#include "table.h"

#define CACHE_NAME_SIZE	128

/**
 * struct cache - a handle, for one thread at a time
 * @dir: ends in the version; empty if there is no place for a cache
 * @used: the size at the last trim, plus what this handle has stored since
 * @copied: the bytes that this handle has stored
 * @measured: there has been a trim, so @used is valid
 * @listings: of the large groups that were read
 * @reach: with @recording_since, the time of day at which that began, is needed only to trim
 */
struct cache {
	char dir[PATH_MAX];
	__u64 limit, used, copied;
	bool measured;

	TABLE(struct group_listing *) listings;
	struct reach *reach;
	__u64 recording_since;
};

/**
 * struct cache_key - which original a copy is of
 * @version: 0 without a file block, and then any version matches
 * @compare_bytes: the original can change and keep this key, so storing compares contents
 * @grows: the original is a log, which may be appended to while it is copied
 * @has_lines: that log is text, of which only whole lines are to be kept
 */
struct cache_key {
	char group[CACHE_NAME_SIZE];
	char tag[CACHE_NAME_SIZE];
	__u64 version;
	bool compare_bytes, grows, has_lines;
};

struct cache_entry {
	char path[PATH_MAX];
	char tag[CACHE_NAME_SIZE];
	struct span span;
	__u64 version;
};

static inline bool is_copy_of(const struct cache_entry *entry, const struct cache_key *key)
{
	return !strcmp(entry->tag, key->tag) && (!key->version || entry->version == key->version);
}

/* Returns 0 to continue, or else the result of the walk. It must not add entries. */
typedef int (*cache_fn)(const struct cache_entry *entry, void *ctx);

bool mmap3_cache_parse_name(const char *name, struct cache_entry *entry);
/* Walk the entries for which is_copy_of() is true. A group that cannot be read is empty. */
int mmap3_cache_for_each_copy(struct cache *cache, const struct cache_key *key, cache_fn fn,
			      void *ctx);
/* Walk at most @limit entries of a group, leaving out all but one of the links to each copy. */
int mmap3_cache_for_each_distinct(struct cache *cache, const char *group, size_t limit, cache_fn fn,
				  void *ctx);
/* Must be called for each entry that this handle has added or renamed. */
void mmap3_cache_note_entry(struct cache *cache, const char *group, const char *path);
void mmap3_cache_release(struct cache *cache);

#endif /* MMAP3_CACHE_LISTING_H */
