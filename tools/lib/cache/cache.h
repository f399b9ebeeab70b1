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
 * An entry appears by link or rename and never changes, so readers take no lock. Beside it,
 * a symbolic link .TAG leads to the original, if that could be opened by its path.
 */
#ifndef MMAP3_CACHE_CACHE_H
#define MMAP3_CACHE_CACHE_H

#include <mmap3/reader.h>

#include "listing.h"

/* The files follow in order: each calls only listing.c and those above it. */

/* cache.c: naming and finding entries */

/* If @dir is NULL, the environment says where the cache is. */
void mmap3_cache_init(struct cache *cache, const char *dir);
void mmap3_cache_key_file(struct cache_key *key, const struct mmap3_file *file);
/* The key of the debug file that was found with @file */
void mmap3_cache_key_debug(struct cache_key *key, const struct mmap3_file *file);
void mmap3_cache_key_perf_map(struct cache_key *key, __u32 pid, const char *boot_id);
void mmap3_cache_key_jitdump(struct cache_key *key, const struct mmap3_file *file, const char *boot_id);
void mmap3_cache_key_kallsyms(struct cache_key *key, const struct mmap3_file *kernel,
			      const char *boot_id);
int mmap3_cache_entry_path(const struct cache *cache, const struct cache_key *key, struct span span,
			   char path[PATH_MAX]);
/* Whether there is a copy from any time */
bool mmap3_cache_has(struct cache *cache, const struct cache_key *key);
/* Of the copies whose span covers @time, find the one made soonest after it, or -ENOENT. */
int mmap3_cache_find(struct cache *cache, const struct cache_key *key, __u64 time,
		     struct cache_entry *entry);
/*
 * Find a copy of @file as it was mapped at @time. With a file block, a copy from another
 * time will do. The entry's span is widened to the times for which the copy is valid.
 */
int mmap3_cache_find_file(struct cache *cache, const struct mmap3_file *file, __u64 time,
			  struct cache_entry *entry);
/* Mark an entry as recently used, so that a trim removes it late. */
void mmap3_cache_touch(const char *path);

/* worth.c: what it costs to lose an entry, from least to most */

enum entry_worth {
	/* Its original is still at its path. */
	WORTH_REPLACEABLE,
	/* Its original is gone, but nobody has used the copy for a week. */
	WORTH_FORGOTTEN,
	/* The recording in progress needs it, and the next build may replace the original. */
	WORTH_FRESH,
	WORTH_IRREPLACEABLE,
};

/* Whether @path is in a directory that only a package manager changes */
bool mmap3_is_packaged_path(const char *path);
/* Say that the copies of @key were made from @path. */
void mmap3_cache_set_origin(const struct cache *cache, const struct cache_key *key, const char *path);
/* @st is the status of the copy. */
enum entry_worth mmap3_cache_worth(const struct cache *cache, const char *group,
				   const struct cache_entry *entry, const struct stat *st);

/* trim.c: remove the entries that are worth least, and of those the least recently used */
int mmap3_cache_trim(struct cache *cache);

/* store.c: adding entries */

/* If @limit is 0, take it from MMAP3_CACHE_LIMIT. Returns -EINVAL if that is no size. */
int mmap3_cache_set_limit(struct cache *cache, __u64 limit);
int mmap3_cache_create(const struct cache *cache);
/*
 * Copy @fd, which was opened at the lasting path @origin, or else in some other way if that is
 * NULL. Returns -EFBIG if it alone exceeds the limit, and -ESTALE if it changes meanwhile.
 * The cache may be an eighth over its limit afterwards, until mmap3_cache_trim().
 */
int mmap3_cache_store(struct cache *cache, const struct cache_key *key, struct span span, int fd,
		      const char *origin);
/* If the copy whose span starts at @since was made after @later, move that start to @later. */
void mmap3_cache_postdate(struct cache *cache, const struct cache_key *key, __u64 since, __u64 later);

/* lengths.c: how long the perf map file with @key was at earlier times */

/* The copy that has just been stored with @span has @length bytes. */
void mmap3_cache_note_length(struct cache *cache, const struct cache_key *key, struct span span, __u64 length);
/* The copy for @span is about to get other contents. */
void mmap3_cache_forget_lengths(struct cache *cache, const struct cache_key *key, struct span span);
/* The first length that was noted from @time on for the copy whose span is @copy, or 0 */
__u64 mmap3_cache_length_at(struct cache *cache, const struct cache_key *key, struct span copy, __u64 time);

#endif /* MMAP3_CACHE_CACHE_H */
