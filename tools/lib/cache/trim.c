// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Holding the symbol cache to its limit. */
#include <dirent.h>
#include <stdio.h>
#include <sys/file.h>

#include "cache.h"
#include "clock.h"

/* A copy that has not grown for this long was left by a run that was killed. */
#define ABANDONED_NS	(600 * NSEC_PER_SEC)

/* Each name counts as this many bytes, so that links to one copy cannot pile up for ever. */
#define NAME_COST	512

#define LOCK_ATTEMPTS	50
#define LOCK_PAUSE_US	10000

/* @path is "GROUP/NAME". @size is the entry's share of its copy. */
struct item {
	char *path;
	__u64 used_at, ino, size;
	enum entry_worth worth;
};

struct listing {
	const struct cache *cache;
	struct item *items;
	size_t nr, alloc;
	__u64 total;
	int root;
};

static int list_file(struct listing *list, const char *group, const char *name)
{
	char path[PATH_MAX];
	struct item *item;
	struct stat st;

	mmap3_format_path(path, "%s/%s", group, name);
	if (fstatat(list->root, path, &st, AT_SYMLINK_NOFOLLOW) || !S_ISREG(st.st_mode))
		return 0;
	if (!strchr(name, '@')) {
		if (starts_with(name, "partial-") &&
		    timespec_ns(st.st_mtim) + ABANDONED_NS < clock_ns(CLOCK_REALTIME))
			unlinkat(list->root, path, 0);
		return 0;
	}

	if (mmap3_grow(&list->items, &list->alloc, list->nr + 1, sizeof(*item)))
		return -ENOMEM;
	item = &list->items[list->nr];
	*item = (struct item){
		.path = strdup(path),
		.used_at = timespec_ns(st.st_mtim),
		.ino = st.st_ino,
		.size = st.st_size / (st.st_nlink ?: 1) + NAME_COST,
	};
	if (!item->path)
		return -ENOMEM;
	list->total += item->size;
	list->nr++;
	return 0;
}

/* Calls @fn for what is in the directory @parent, which may have vanished. */
static int list_dir(struct listing *list, const char *parent,
		    int (*fn)(struct listing *, const char *, const char *))
{
	int err = 0, fd = openat(list->root, parent, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	const struct dirent *dirent;
	DIR *dir;

	if (fd < 0)
		return 0;
	dir = fdopendir(fd);
	if (!dir) {
		close(fd);
		return -ENOMEM;
	}
	/* cppcheck-suppress readdirCalled ; the stream is our own */
	while (!err && (dirent = readdir(dir))) {
		if (dirent->d_name[0] != '.')
			err = fn(list, parent, dirent->d_name);
	}
	closedir(dir);
	return err;
}

static int list_group(struct listing *list, const char *parent, const char *group)
{
	return list_dir(list, group, list_file);
}

static void appraise(const struct listing *list, struct item *item)
{
	char *slash = strchr(item->path, '/');
	struct cache_entry entry;
	struct stat st;

	if (fstatat(list->root, item->path, &st, 0) || !mmap3_cache_parse_name(slash + 1, &entry))
		return;
	*slash = '\0';
	item->worth = mmap3_cache_worth(list->cache, item->path, &entry, &st);
	*slash = '/';
}

static int by_copy_then_worth(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	if (a->ino != b->ino)
		return compare_numbers(a->ino, b->ino);
	return compare_numbers(b->worth, a->worth);
}

static int least_worth_first(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	if (a->worth != b->worth)
		return compare_numbers(a->worth, b->worth);
	if (a->used_at != b->used_at)
		return compare_numbers(a->used_at, b->used_at);
	return compare_numbers(a->ino, b->ino);
}

/* Links to one copy free nothing until all are gone, so they stay together, at the highest worth. */
static void sort_for_eviction(struct listing *list)
{
	struct item *items = list->items;

	for (size_t i = 0; i < list->nr; i++)
		appraise(list, &items[i]);
	qsort(items, list->nr, sizeof(*items), by_copy_then_worth);
	for (size_t i = 1; i < list->nr; i++) {
		if (items[i].ino != items[i - 1].ino)
			continue;
		items[i].worth = items[i - 1].worth;
		items[i].used_at = items[i - 1].used_at;
	}
	qsort(items, list->nr, sizeof(*items), least_worth_first);
}

static void remove_entry(struct listing *list, struct item *item)
{
	char *slash = strchr(item->path, '/'), link[PATH_MAX];

	if (unlinkat(list->root, item->path, 0) && errno != ENOENT)
		return;
	list->total -= item->size;
	*slash = '\0';
	/* Another version with this tag counts as irreplaceable from now on, until it is used. */
	mmap3_format_path(link, "%s/.%.*s", item->path, (int)strcspn(slash + 1, "@"), slash + 1);
	unlinkat(list->root, link, 0);
	unlinkat(list->root, item->path, AT_REMOVEDIR);
}

/* Two trims at once would each free the excess. That is not worth waiting long for. */
static void try_to_lock(int dir)
{
	for (int i = 0; i < LOCK_ATTEMPTS && flock(dir, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK; i++)
		usleep(LOCK_PAUSE_US);
}

static void evict(struct listing *list, __u64 limit)
{
	const struct item *items = list->items;

	if (list->total <= limit)
		return;
	sort_for_eviction(list);
	for (size_t i = 0; i < list->nr; i++) {
		if (list->total <= limit && items[i].ino != items[i - 1].ino)
			break;
		remove_entry(list, &list->items[i]);
	}
}

int mmap3_cache_trim(struct cache *cache)
{
	struct listing list = { .cache = cache, .root = open(cache->dir, O_DIRECTORY | O_CLOEXEC) };
	int err;

	if (list.root < 0)
		return -errno;
	try_to_lock(list.root);
	err = list_dir(&list, ".", list_group);
	if (!err) {
		evict(&list, cache->limit);
		cache->used = list.total;
		cache->measured = true;
	}
	/* close() would not release the lock if a child that was forked meanwhile shares it. */
	flock(list.root, LOCK_UN);
	close(list.root);

	for (size_t i = 0; i < list.nr; i++)
		free(list.items[i].path);
	free(list.items);
	return err;
}
