// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Naming and finding the entries of the symbol cache. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>

#include "cache.h"
#include "files.h"

#define CACHE_VERSION	"v1"

/* A larger file is not compared again for each new mapping, if it has a build ID. */
#define MAX_COMPARED	(4 << 20)

static const char *env(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

void mmap3_cache_init(struct cache *cache, const char *dir)
{
	const char *own = env("MMAP3_CACHE"), *xdg = env("XDG_CACHE_HOME"), *home = env("HOME");

	memset(cache, 0, sizeof(*cache));
	if (dir)
		mmap3_format_path(cache->dir, "%s/" CACHE_VERSION, dir);
	else if (own)
		mmap3_format_path(cache->dir, "%s/symbols/" CACHE_VERSION, own);
	else if (xdg)
		mmap3_format_path(cache->dir, "%s/perf-mmap3/symbols/" CACHE_VERSION, xdg);
	else if (home)
		mmap3_format_path(cache->dir, "%s/.cache/perf-mmap3/symbols/" CACHE_VERSION, home);
}

void mmap3_cache_key_file(struct cache_key *key, const struct mmap3_file *file)
{
	char hex[BUILD_ID_HEX];
	struct build_id id;

	mmap3_build_id_of_record(&id, file);
	if (id.size)
		snprintf(key->group, sizeof(key->group), "%.40s", mmap3_build_id_format(&id, hex));
	else
		snprintf(key->group, sizeof(key->group), "inode-%llu", file->ino);
	snprintf(key->tag, sizeof(key->tag), "%u.%u-%llu-%llu", file->maj, file->min, file->ino,
		 file->ino_generation);
	key->version = file->file_id ? mmap3_version_digest(file->file_id) : 0;
	key->unsteady = may_change_unseen(file) && !needs_own_copy(file) &&
			(!id.size || file->file_id->size <= MAX_COMPARED);
}

void mmap3_cache_key_perf_map(struct cache_key *key, __u32 pid, const char *boot_id)
{
	*key = (struct cache_key){};
	snprintf(key->group, sizeof(key->group), "perf-map-%u", pid);
	snprintf(key->tag, sizeof(key->tag), "%s", boot_id);
}

void mmap3_cache_key_kallsyms(struct cache_key *key, const struct mmap3_file *kernel,
			      const char *boot_id)
{
	mmap3_cache_key_file(key, kernel);
	strcat(key->group, "-kallsyms");
	snprintf(key->tag, sizeof(key->tag), "%s", boot_id);
}

static bool parse_name(const char *name, struct cache_entry *entry)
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

/* Returns what stopped the walk. A group that cannot be read is empty. */
int mmap3_cache_for_each(const struct cache *cache, const char *group, cache_fn fn, void *ctx)
{
	const struct dirent *dirent;
	struct cache_entry entry;
	int ret = 0;
	DIR *dir;

	if (!cache->dir[0])
		return 0;
	mmap3_format_path(entry.path, "%s/%s", cache->dir, group);
	dir = opendir(entry.path);
	if (!dir)
		return 0;
	/* cppcheck-suppress readdirCalled ; the stream is our own */
	while (!ret && (dirent = readdir(dir))) {
		if (parse_name(dirent->d_name, &entry) &&
		    !mmap3_format_path(entry.path, "%s/%s/%s", cache->dir, group, dirent->d_name))
			ret = fn(&entry, ctx);
	}
	closedir(dir);
	return ret;
}

struct search {
	const struct cache_key *key;
	__u64 time;
	struct cache_entry *best;
	bool found;
};

static int consider(const struct cache_entry *entry, void *ctx)
{
	struct search *search = ctx;

	if (!is_copy_of(entry, search->key) || !span_covers(entry->span, search->time))
		return 0;
	if (!search->found || entry->span.until < search->best->span.until)
		*search->best = *entry;
	search->found = true;
	return 0;
}

/* Of the entries that held at @time, the one that was made soonest after it. */
int mmap3_cache_find(const struct cache *cache, const struct cache_key *key, __u64 time,
		     struct cache_entry *entry)
{
	struct search search = { .key = key, .time = time, .best = entry };

	mmap3_cache_for_each(cache, key->group, consider, &search);
	return search.found ? 0 : -ENOENT;
}

/* Stops at a second copy, since two that are not links to one have different bytes. */
static int consider_any_time(const struct cache_entry *entry, void *ctx)
{
	struct search *search = ctx;
	struct stat first, st;

	if (!is_copy_of(entry, search->key))
		return 0;
	if (search->found)
		return !stat(search->best->path, &first) && !stat(entry->path, &st) &&
		       st.st_ino != first.st_ino;
	*search->best = *entry;
	search->found = true;
	return 0;
}

/* A file block names the bytes themselves, so its copy serves mappings of any time. */
int mmap3_cache_find_file(const struct cache *cache, const struct mmap3_file *file, __u64 time,
			  struct cache_entry *entry)
{
	struct cache_key key;
	struct search search = { .key = &key, .best = entry };

	mmap3_cache_key_file(&key, file);
	if (mmap3_cache_find(cache, &key, time, entry)) {
		if (!key.version || needs_own_copy(file))
			return -ENOENT;
		if (mmap3_cache_for_each(cache, key.group, consider_any_time, &search) &&
		    may_change_unseen(file))
			return -ENOENT;
		if (!search.found)
			return -ENOENT;
		entry->span.since = min(entry->span.since, time);
		entry->span.until = max(entry->span.until, time);
	}
	if (key.version && !may_change_unseen(file))
		entry->span = ALWAYS;
	return 0;
}

/* The modification time says when an entry was last of use. */
void mmap3_cache_touch(const char *path)
{
	utimensat(AT_FDCWD, path, NULL, 0);
}
