/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The symbol cache. An entry is a copy of a file, at
 *
 *	DIR/v1/GROUP/TAG@SINCE-UNTIL[+VERSION]
 *
 * GROUP is the build ID, or what stands in for one. TAG names the original, such as
 * its inode, which had these bytes from SINCE to UNTIL. VERSION is a hash of its file
 * block; libmmap3 0.1 ignores it. docs/reporting.md lists the names.
 *
 * An entry appears by link or rename and never changes, so readers take no lock.
 */
#ifndef MMAP3_CACHE_CACHE_H
#define MMAP3_CACHE_CACHE_H

#include <limits.h>

#include <mmap3/reader.h>

#include "base/span.h"

#define CACHE_NAME_SIZE	128

/**
 * struct cache - a handle, for one thread at a time
 * @dir: ends in the version; empty if there is no place for a cache
 * @used: the size at the last trim, plus what this handle has stored since
 * @copied: the bytes that this handle has stored
 * @measured: there has been a trim, so @used is valid
 */
struct cache {
	char dir[PATH_MAX];
	__u64 limit, used, copied;
	bool measured;
};

/**
 * struct cache_key - which original a copy is of
 * @version: 0 without a file block, and then any version matches
 * @compare_bytes: the original can change and keep this key, so storing compares contents
 */
struct cache_key {
	char group[CACHE_NAME_SIZE];
	char tag[CACHE_NAME_SIZE];
	__u64 version;
	bool compare_bytes;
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

/* Returns 0 to continue. */
typedef int (*cache_fn)(const struct cache_entry *entry, void *ctx);

/* cache.c: naming and finding entries */

/* If @dir is NULL, the environment says where the cache is. */
void mmap3_cache_init(struct cache *cache, const char *dir);
void mmap3_cache_key_file(struct cache_key *key, const struct mmap3_file *file);
void mmap3_cache_key_perf_map(struct cache_key *key, __u32 pid, const char *boot_id);
void mmap3_cache_key_kallsyms(struct cache_key *key, const struct mmap3_file *kernel,
			      const char *boot_id);
int mmap3_cache_entry_path(const struct cache *cache, const struct cache_key *key, struct span span,
			   char path[PATH_MAX]);
/* Returns the first nonzero result of @fn. A group that cannot be read is empty. */
int mmap3_cache_for_each(const struct cache *cache, const char *group, cache_fn fn, void *ctx);
/* Of the copies whose span covers @time, find the one made soonest after it, or -ENOENT. */
int mmap3_cache_find(const struct cache *cache, const struct cache_key *key, __u64 time,
		     struct cache_entry *entry);
/*
 * Find a copy of @file as it was mapped at @time. With a file block, a copy from another
 * time will do. The entry's span is widened to the times for which the copy is valid.
 */
int mmap3_cache_find_file(const struct cache *cache, const struct mmap3_file *file, __u64 time,
			  struct cache_entry *entry);
/* Mark an entry as recently used, so that a trim removes it late. */
void mmap3_cache_touch(const char *path);

/* trim.c: remove the entries that were used least recently, until the limit is met */
int mmap3_cache_trim(struct cache *cache);

/* store.c: adding entries */

/* If @limit is 0, take it from MMAP3_CACHE_LIMIT. Returns -EINVAL if that is no size. */
int mmap3_cache_set_limit(struct cache *cache, __u64 limit);
int mmap3_cache_create(const struct cache *cache);
/* Copy @fd. Returns -EFBIG if it alone exceeds the limit, -ESTALE if it changes meanwhile. */
int mmap3_cache_store(struct cache *cache, const struct cache_key *key, struct span span, int fd);
/* If the copy whose span starts at @since was made after @later, move that start to @later. */
void mmap3_cache_postdate(const struct cache *cache, const struct cache_key *key, __u64 since,
			  __u64 later);

#endif /* MMAP3_CACHE_CACHE_H */
