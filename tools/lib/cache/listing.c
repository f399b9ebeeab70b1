// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Listing the entries of a group. A library that many containers have makes a group with an
 * entry for each, and each is looked up. So the listing of a large group is indexed, and kept
 * for as long as the directory's modification time stays the same.
 */
#include <dirent.h>
#include <stdio.h>

#include "clock.h"
#include "listing.h"

#define MIN_KEPT_ENTRIES	64

struct listed {
	char *name;
	__u64 ino;
};

/* @by_inode has one name for each copy, which belongs to @by_tag. */
struct group_listing {
	char group[CACHE_NAME_SIZE];
	__u64 modified;
	bool kept;

	TABLE(struct listed) by_tag;
	TABLE(struct listed) by_inode;
};

bool mmap3_cache_parse_name(const char *name, struct cache_entry *entry)
{
	const char *at = strchr(name, '@');

	entry->version = 0;
	if (!at || at - name >= CACHE_NAME_SIZE ||
	    sscanf(at, "@%llu-%llu+%llx", &entry->span.since, &entry->span.until,
		   &entry->version) < 2)
		return false;
	snprintf(entry->tag, sizeof(entry->tag), "%.*s", (int)(at - name), name);
	return true;
}

/* @name may be that of an entry, or just its tag. */
static __u64 hash_tag(const char *name)
{
	return hash_bytes(0, name, strcspn(name, "@"));
}

static bool same_inode(const struct listed *a, const struct listed *b)
{
	return a->ino == b->ino;
}

static void add_name(struct group_listing *listing, const char *name, __u64 ino)
{
	struct listed *copy, item = { strdup(name), ino };

	if (!item.name || !table_add(&listing->by_tag, hash_tag(name), &item)) {
		free(item.name);
		return;
	}
	copy = table_intern(&listing->by_inode, ino, same_inode, &item);
	if (copy)
		copy->name = item.name;
}

static void free_listing(struct group_listing *listing)
{
	table_for_each(item, &listing->by_tag)
		free(item->name);
	table_free(&listing->by_tag);
	table_free(&listing->by_inode);
	free(listing);
}

/* 0 if there is no such directory */
static __u64 modified_at(const char *path)
{
	struct stat st;

	return stat(path, &st) ? 0 : timespec_ns(st.st_mtim) + 1;
}

static struct group_listing *read_listing(const char *group, const char *path, __u64 modified)
{
	struct group_listing *listing = calloc(1, sizeof(*listing));
	DIR *dir = listing ? opendir(path) : NULL;
	const struct dirent *dirent;

	if (!dir) {
		free(listing);
		return NULL;
	}
	snprintf(listing->group, sizeof(listing->group), "%s", group);
	listing->modified = modified;
	/* cppcheck-suppress readdirCalled ; the stream is our own */
	while ((dirent = readdir(dir)))
		if (strchr(dirent->d_name, '@'))
			add_name(listing, dirent->d_name, dirent->d_ino);
	closedir(dir);
	return listing;
}

static bool is_of_group(struct group_listing * const *listing, const char *group)
{
	return !strcmp((*listing)->group, group);
}

static struct group_listing **kept_listing(const struct cache *cache, const char *group)
{
	return table_find(&cache->listings, hash_string(0, group), is_of_group, group);
}

/* The caller frees a listing that is not kept. NULL if the group is empty. */
static struct group_listing *get_listing(struct cache *cache, const char *group)
{
	struct group_listing *listing, **kept = kept_listing(cache, group);
	char path[PATH_MAX];
	__u64 modified;

	if (!cache->dir[0] || mmap3_format_path(path, "%s/%s", cache->dir, group))
		return NULL;
	modified = modified_at(path);
	if (kept && (*kept)->modified == modified)
		return *kept;
	listing = modified ? read_listing(group, path, modified) : NULL;
	if (!listing)
		return NULL;

	if (kept) {
		free_listing(*kept);
		*kept = listing;
		listing->kept = true;
	} else if (listing->by_tag.nr >= MIN_KEPT_ENTRIES) {
		listing->kept = table_add(&cache->listings, hash_string(0, group), &listing);
	}
	return listing;
}

/* @key is NULL to visit any entry. */
struct walk {
	const struct cache *cache;
	struct group_listing *listing;
	const struct cache_key *key;
	cache_fn fn;
	void *ctx;
	int ret;
};

/* Returns true to end the walk. A kept listing still has the old names of renamed entries. */
static bool visit(const struct listed *item, struct walk *walk)
{
	struct cache_entry entry;

	if (!mmap3_cache_parse_name(item->name, &entry) ||
	    (walk->key && !is_copy_of(&entry, walk->key)) ||
	    mmap3_format_path(entry.path, "%s/%s/%s", walk->cache->dir, walk->listing->group, item->name))
		return false;
	if (!walk->listing->kept || !access(entry.path, F_OK))
		walk->ret = walk->fn(&entry, walk->ctx);
	return walk->ret;
}

static int end_walk(const struct walk *walk)
{
	if (walk->listing && !walk->listing->kept)
		free_listing(walk->listing);
	return walk->ret;
}

int mmap3_cache_for_each_copy(struct cache *cache, const struct cache_key *key, cache_fn fn,
			      void *ctx)
{
	struct walk walk = { cache, get_listing(cache, key->group), key, fn, ctx, 0 };

	if (walk.listing)
		(void)table_find(&walk.listing->by_tag, hash_tag(key->tag), visit, &walk);
	return end_walk(&walk);
}

int mmap3_cache_for_each_distinct(struct cache *cache, const char *group, size_t limit, cache_fn fn,
				  void *ctx)
{
	struct walk walk = { cache, get_listing(cache, group), NULL, fn, ctx, 0 };

	for (size_t i = 0; walk.listing && i < min(limit, walk.listing->by_inode.nr); i++)
		if (visit(&walk.listing->by_inode.items[i], &walk))
			break;
	return end_walk(&walk);
}

static bool has_name(const struct listed *item, const char *name)
{
	return !strcmp(item->name, name);
}

void mmap3_cache_note_entry(struct cache *cache, const char *group, const char *path)
{
	struct group_listing **kept = kept_listing(cache, group);
	const char *name = strrchr(path, '/') + 1;
	char dir[PATH_MAX];
	struct stat st;

	if (!kept || stat(path, &st))
		return;
	if (!table_find(&(*kept)->by_tag, hash_tag(name), has_name, name))
		add_name(*kept, name, st.st_ino);
	mmap3_format_path(dir, "%s/%s", cache->dir, group);
	(*kept)->modified = modified_at(dir);
}

void mmap3_cache_release(struct cache *cache)
{
	table_for_each(listing, &cache->listings)
		free_listing(*listing);
	table_free(&cache->listings);
}
