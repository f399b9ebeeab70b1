/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The symbol cache. An entry is a copy of a file, at
 *
 *	DIR/v1/GROUP/TAG@SINCE-UNTIL[+VERSION]
 *
 * GROUP gathers what one look-up may want, TAG says whose copy it is, and the
 * original had these bytes from SINCE to UNTIL. VERSION is the digest of its file
 * block, which the first release passes over. docs/reporting.md has the names.
 * An entry appears by link or rename and never changes, so readers take no lock.
 */
#ifndef MMAP3_CACHE_H
#define MMAP3_CACHE_H

#include "identity.h"

#define CACHE_NAME_SIZE	128

/**
 * struct cache - a handle, for one thread at a time
 * @dir: with the version; empty if there is no place for a cache
 * @used: as of the last trim, plus what this handle has stored since
 * @copied: bytes that this handle has stored
 */
struct cache {
	char dir[PATH_MAX];
	__u64 limit, used, copied;
	bool measured;
};

/**
 * struct cache_key
 * @version: 0 without a file block
 * @unsteady: the bytes may have changed under this key, and have to be compared
 */
struct cache_key {
	char group[CACHE_NAME_SIZE];
	char tag[CACHE_NAME_SIZE];
	__u64 version;
	bool unsteady;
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

/* Returns zero to go on. */
typedef int (*cache_fn)(const struct cache_entry *entry, void *ctx);

void mmap3_cache_init(struct cache *cache, const char *dir);
void mmap3_cache_key_file(struct cache_key *key, const struct mmap3_file *file);
void mmap3_cache_key_perf_map(struct cache_key *key, __u32 pid, const char *boot_id);
void mmap3_cache_key_kallsyms(struct cache_key *key, const struct mmap3_file *kernel,
			      const char *boot_id);
int mmap3_cache_for_each(const struct cache *cache, const char *group, cache_fn fn, void *ctx);
int mmap3_cache_find(const struct cache *cache, const struct cache_key *key, __u64 time,
		     struct cache_entry *entry);
int mmap3_cache_find_file(const struct cache *cache, const struct mmap3_file *file, __u64 time,
			  struct cache_entry *entry);
void mmap3_cache_touch(const char *path);

/* cache_store.c */
int mmap3_cache_set_limit(struct cache *cache, __u64 limit);
int mmap3_cache_create(const struct cache *cache);
int mmap3_cache_store(struct cache *cache, const struct cache_key *key, struct span span, int fd);
/* Make a copy that is dated from @since speak only from @later on, if it was made after that. */
void mmap3_cache_postdate(const struct cache *cache, const struct cache_key *key, __u64 since,
			  __u64 later);

/* cache_trim.c */
int mmap3_cache_trim(struct cache *cache);

#endif /* MMAP3_CACHE_H */
