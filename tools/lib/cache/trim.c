// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Holding the symbol cache to its limit, by dropping what was used least recently. */
#include <dirent.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/files.h"
#include "cache.h"
#include "clock.h"

/* A copy that has not grown for this long was left by a run that was killed. */
#define ABANDONED_NS	(600 * NSEC_PER_SEC)

/* Each name counts as this many bytes, so that links to one copy cannot pile up for ever. */
#define NAME_COST	512

struct item {
	char *path;
	__u64 used_at, size;
};

struct listing {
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
	item->path = strdup(path);
	if (!item->path)
		return -ENOMEM;
	item->used_at = timespec_ns(st.st_mtim);
	item->size = st.st_size / (st.st_nlink ?: 1) + NAME_COST;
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

static int oldest_first(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return compare_numbers(a->used_at, b->used_at);
}

static void evict(struct listing *list, __u64 limit)
{
	bool shared = false;

	if (list->total <= limit)
		return;
	qsort(list->items, list->nr, sizeof(*list->items), oldest_first);
	for (size_t i = 0; i < list->nr && (list->total > limit || shared); i++) {
		struct item *item = &list->items[i];
		struct stat st;

		/* Links to one copy sort together, and free nothing until all are gone. */
		shared = !fstatat(list->root, item->path, &st, 0) && st.st_nlink > 1 &&
			 i + 1 < list->nr && item[1].used_at == item->used_at;
		if (unlinkat(list->root, item->path, 0) && errno != ENOENT)
			continue;
		list->total -= item->size;
		*strchrnul(item->path, '/') = '\0';
		unlinkat(list->root, item->path, AT_REMOVEDIR);
	}
}

int mmap3_cache_trim(struct cache *cache)
{
	struct listing list = { .root = open(cache->dir, O_DIRECTORY | O_CLOEXEC) };
	int err;

	if (list.root < 0)
		return -errno;
	/* Two trims at once would each free the excess. That is all that the lock prevents. */
	TEMP_FAILURE_RETRY(flock(list.root, LOCK_EX));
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
