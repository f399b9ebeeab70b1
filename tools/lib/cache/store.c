// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Adding to the symbol cache. */
#include <ctype.h>
#include <stdio.h>

#include "base/files.h"
#include "cache.h"
#include "clock.h"

#define DEFAULT_LIMIT	(1ULL << 30)
#define CHUNK		32768

/* A trim removes a group that it has emptied, perhaps just as we add to it. */
#define STORE_ATTEMPTS	3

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
	static const char units[] = "BKMGT";
	const char *text = secure_getenv("MMAP3_CACHE_LIMIT"), *unit;
	char *end;

	cache->limit = limit ?: DEFAULT_LIMIT;
	if (limit || !text || !*text)
		return 0;
	limit = strtoull(text, &end, 10);
	unit = strchr(units, *end ? toupper((unsigned char)*end++) : 'B');
	if (!isdigit((unsigned char)*text) || !unit ||
	    (*end && strcasecmp(end, "B") && strcasecmp(end, "iB")) ||
	    __builtin_mul_overflow(limit, 1ULL << 10 * (unit - units), &cache->limit))
		return -EINVAL;
	return 0;
}

/* The directories are private, since they will hold files that only this user may read. */
int mmap3_cache_create(const struct cache *cache)
{
	char path[PATH_MAX];

	if (!cache->dir[0])
		return -ENOENT;
	if (!access(cache->dir, W_OK))
		return 0;
	mmap3_format_path(path, "%s/", cache->dir);
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(path, 0700) && errno != EEXIST)
			return -errno;
	}
	return access(cache->dir, W_OK) ? -errno : 0;
}

static bool same_bytes(const char *path, int fd)
{
	int other = open_regular(path);
	char ours[CHUNK], theirs[CHUNK];
	off_t pos = 0;
	ssize_t got;

	if (other < 0)
		return false;
	while ((got = pread(fd, ours, CHUNK, pos)) > 0 &&
	       pread(other, theirs, CHUNK, pos) == got && !memcmp(ours, theirs, got))
		pos += got;
	close(other);
	return !got;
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

	if (strcmp(entry->tag, store->key->tag) || entry->span.since != store->span.since ||
	    entry->version != store->key->version || !same_size(store, entry))
		return 0;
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

	return same_size(store, entry) && same_bytes(entry->path, store->fd) && unchanged(store) &&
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

static int copy(struct store *store)
{
	struct cache *cache = store->cache;
	char temp[PATH_MAX];
	__s64 size;
	int fd;

	mmap3_format_path(temp, "%s/%s", cache->dir, store->key->group);
	if (mkdir(temp, 0700) && errno != EEXIST)
		return -errno;
	mmap3_format_path(temp, "%s/%s/partial-XXXXXX", cache->dir, store->key->group);
	fd = mkostemp(temp, O_CLOEXEC);
	if (fd < 0)
		return -errno;

	size = copy_bytes(store->fd, fd, cache->limit);
	if (close(fd) && size >= 0)
		size = -errno;
	if (size >= 0 && !unchanged(store))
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

void mmap3_cache_postdate(const struct cache *cache, const struct cache_key *key, __u64 since,
			  __u64 later)
{
	struct cache_entry entry;
	char path[PATH_MAX];

	if (mmap3_cache_find(cache, key, since, &entry) || entry.span.since != since ||
	    entry.span.until < later)
		return;
	entry.span.since = later;
	if (mmap3_cache_entry_path(cache, key, entry.span, path) || rename(entry.path, path))
		unlink(entry.path);
}

struct latest {
	const struct cache_key *key;
	struct cache_entry entry;
};

static int keep_latest(const struct cache_entry *entry, void *ctx)
{
	struct latest *latest = ctx;

	if (is_copy_of(entry, latest->key) && entry->span.until > latest->entry.span.until)
		latest->entry = *entry;
	return 0;
}

/*
 * The start of the span, for a file whose times do not show its changes. If its bytes
 * equal the latest copy's, that copy's span continues. If not, a new one starts after it.
 */
static __u64 since_by_contents(const struct store *store)
{
	struct latest latest = { .key = store->key };
	const struct cache_entry *entry = &latest.entry;

	mmap3_cache_for_each(store->cache, store->key->group, keep_latest, &latest);
	if (!entry->span.until)
		return store->span.since;
	return same_bytes(entry->path, store->fd) ? entry->span.since : entry->span.until + 1;
}

int mmap3_cache_store(struct cache *cache, const struct cache_key *key, struct span span, int fd)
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

	if (store.st.st_size && (mmap3_cache_for_each(cache, key->group, extend, &store) ||
				 mmap3_cache_for_each(cache, key->group, share, &store))) {
		mmap3_cache_touch(store.path);
		return 0;
	}
	do {
		err = copy(&store);
	} while (err == -ENOENT && --attempts);

	if (!err && (!cache->measured || cache->used > cache->limit))
		err = mmap3_cache_trim(cache);
	return err;
}
