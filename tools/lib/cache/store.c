// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Adding to the symbol cache. */
#include <stdio.h>

#include "base/own-folder.h"
#include "cache.h"
#include "clock.h"
#include "size.h"

#define DEFAULT_LIMIT	(1ULL << 30)
#define CHUNK		32768

/* A trim removes a group that it has emptied, perhaps just as we add to it. */
#define STORE_ATTEMPTS	3

/* How many copies in its group a file is compared with, in the hope of sharing one */
#define MAX_COMPARISONS	16

/* A trim lists the whole cache, so it waits until the limit is exceeded by this part of it. */
#define OVERSHOOT	8

struct store {
	struct cache *cache;
	const struct cache_key *key;
	struct span span;
	char path[PATH_MAX];
	struct stat st;
	int fd;
};

int mmap3_cache_set_limit(struct cache *cache, __u64 limit)
{
	const char *text = secure_getenv("MMAP3_CACHE_LIMIT");

	cache->limit = limit ?: DEFAULT_LIMIT;
	if (limit || !text || !*text)
		return 0;
	return parse_size(text, 1, &cache->limit) ? -EINVAL : 0;
}

/* The directories are private, since they will hold files that only this user may read. */
int mmap3_cache_create(const struct cache *cache)
{
	int err;

	if (!cache->dir[0])
		return -ENOENT;
	if (!access(cache->dir, W_OK))
		return 0;
	err = mmap3_make_directories(cache->dir);
	if (err)
		return err;
	return access(cache->dir, W_OK) ? -errno : 0;
}

static bool same_size(const struct store *store, const struct cache_entry *entry)
{
	struct stat st;

	return !stat(entry->path, &st) && st.st_size == store->st.st_size;
}

/* If the original has not changed since @entry was made, just lengthen the entry's span. */
static int extend(const struct cache_entry *entry, void *ctx)
{
	struct store *store = ctx;

	if (entry->span.since != store->span.since || entry->version != store->key->version ||
	    !same_size(store, entry))
		return 0;
	/* A log may have been written anew, and its span must end where its caller says. */
	if (store->key->grows)
		return mmap3_same_bytes(entry->path, store->fd) && !rename(entry->path, store->path);
	if (entry->span.until >= store->span.until)
		return !mmap3_format_path(store->path, "%s", entry->path);
	return !rename(entry->path, store->path);
}

static bool unchanged(const struct store *store)
{
	struct stat now;

	return !fstat(store->fd, &now) && now.st_size == store->st.st_size &&
	       timespec_ns(now.st_mtim) == timespec_ns(store->st.st_mtim);
}

/* If @entry has the same bytes, link to it. Each container has its own inode for a library. */
static int share(const struct cache_entry *entry, void *ctx)
{
	const struct store *store = ctx;

	return same_size(store, entry) && mmap3_same_bytes(entry->path, store->fd) && unchanged(store) &&
	       !link(entry->path, store->path);
}

/* Returns the number of bytes. It copies to the end, since a file in /proc has no size. */
static __s64 copy_bytes(int from, int to, __u64 limit)
{
	char buf[CHUNK];
	off64_t pos = 0;
	ssize_t got;

	/* Where the file system can, this shares the blocks. */
	while ((__u64)pos <= limit && copy_file_range(from, &pos, to, NULL, 1 << 24, 0) > 0)
		;
	while ((__u64)pos <= limit && (got = pread(from, buf, CHUNK, pos))) {
		if (got > 0)
			got = write(to, buf, got);
		if (got < 0)
			return -errno;
		pos += got;
	}
	return (__u64)pos > limit ? -EFBIG : pos;
}

/* Cut a copy after its last line break, since its writer was not done. Returns the new size. */
static __s64 drop_last_line(int fd, __s64 size)
{
	char byte = 0;

	while (size && pread(fd, &byte, 1, size - 1) == 1 && byte != '\n')
		size--;
	return ftruncate(fd, size) ? -errno : size;
}

static int copy(struct store *store)
{
	struct cache *cache = store->cache;
	char temp[PATH_MAX];
	__s64 size;
	int fd;

	mmap3_format_path(temp, "%s/%s", cache->dir, store->key->group);
	/* The user may have deleted the cache meanwhile. */
	if (mmap3_cache_create(cache) || (mkdir(temp, 0700) && errno != EEXIST))
		return -errno;
	mmap3_format_path(temp, "%s/%s/partial-XXXXXX", cache->dir, store->key->group);
	fd = mkostemp(temp, O_CLOEXEC);
	if (fd < 0)
		return -errno;

	size = copy_bytes(store->fd, fd, cache->limit);
	if (size >= 0 && store->key->has_lines && !unchanged(store))
		size = drop_last_line(fd, size);
	if (close(fd) && size >= 0)
		size = -errno;
	if (size >= 0 && !store->key->grows && !unchanged(store))
		size = -ESTALE;
	if (size >= 0 && rename(temp, store->path))
		size = -errno;
	if (size < 0) {
		unlink(temp);
		return size;
	}
	cache->used += size;
	cache->copied += size;
	return 0;
}

void mmap3_cache_postdate(struct cache *cache, const struct cache_key *key, __u64 since, __u64 later)
{
	struct cache_entry entry;
	char path[PATH_MAX];

	if (mmap3_cache_find(cache, key, since, &entry) || entry.span.since != since ||
	    entry.span.until < later)
		return;
	entry.span.since = later;
	if (mmap3_cache_entry_path(cache, key, entry.span, path) || rename(entry.path, path))
		unlink(entry.path);
	else
		mmap3_cache_note_entry(cache, key->group, path);
}

static int keep_latest(const struct cache_entry *entry, void *ctx)
{
	struct cache_entry *latest = ctx;

	if (entry->span.until > latest->span.until)
		*latest = *entry;
	return 0;
}

/*
 * The start of the span, for a file whose times do not show its changes. If its bytes
 * equal the latest copy's, that copy's span continues. If not, a new one starts after it.
 */
static __u64 since_by_contents(const struct store *store)
{
	struct cache_entry latest = {};

	mmap3_cache_for_each_copy(store->cache, store->key, keep_latest, &latest);
	if (!latest.span.until)
		return store->span.since;
	return mmap3_same_bytes(latest.path, store->fd) ? latest.span.since : latest.span.until + 1;
}

static __u64 excess(const struct cache *cache)
{
	return cache->used > cache->limit ? cache->used - cache->limit : 0;
}

static bool reuse_copy(struct store *store)
{
	if (!store->st.st_size)
		return false;
	return mmap3_cache_for_each_copy(store->cache, store->key, extend, store) ||
	       mmap3_cache_for_each_distinct(store->cache, store->key->group, MAX_COMPARISONS, share,
					     store);
}

int mmap3_cache_store(struct cache *cache, const struct cache_key *key, struct span span, int fd,
		      const char *origin)
{
	struct store store = { .cache = cache, .key = key, .span = span, .fd = fd };
	int err, attempts = STORE_ATTEMPTS;

	if (fstat(fd, &store.st))
		return -errno;
	if ((__u64)store.st.st_size > cache->limit)
		return -EFBIG;
	if (key->version && key->compare_bytes)
		store.span.since = since_by_contents(&store);
	err = mmap3_cache_entry_path(cache, key, store.span, store.path);
	if (err)
		return err;

	if (reuse_copy(&store)) {
		mmap3_cache_touch(store.path);
	} else {
		do {
			err = copy(&store);
		} while (err == -ENOENT && --attempts);
	}
	if (err)
		return err;
	if (origin)
		mmap3_cache_set_origin(cache, key, origin);
	mmap3_cache_note_entry(cache, key->group, store.path);

	if (cache->copied && (!cache->measured || excess(cache) > cache->limit / OVERSHOOT))
		return mmap3_cache_trim(cache);
	return 0;
}
