// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Naming and finding the entries of the symbol cache. */
#include <dirent.h>
#include <stdio.h>

#include "base/build-id.h"
#include "base/files.h"
#include "cache.h"
#include "format/file-id.h"
#include "table.h"

#define CACHE_VERSION	"v1"
#define FNV_OFFSET	0xcbf29ce484222325ULL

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

/* It is part of the entries' names, and so must never change. 0 means no file block. */
static __u64 version_of(const struct perf_file_id *id)
{
	if (!id)
		return 0;
	return hash_bytes(FNV_OFFSET, id, file_id_size(id)) ?: 1;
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
	key->version = version_of(file->file_id);
	key->compare_bytes = may_change_unseen(file) && !needs_own_copy(file) &&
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

int mmap3_cache_entry_path(const struct cache *cache, const struct cache_key *key, struct span span,
			   char path[PATH_MAX])
{
	char version[24] = "";

	if (key->version)
		snprintf(version, sizeof(version), "+%016llx", key->version);
	return mmap3_format_path(path, "%s/%s/%s@%llu-%llu%s", cache->dir, key->group, key->tag,
				 span.since, span.until, version);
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

int mmap3_cache_find(const struct cache *cache, const struct cache_key *key, __u64 time,
		     struct cache_entry *entry)
{
	struct search search = { .key = key, .time = time, .best = entry };

	mmap3_cache_for_each(cache, key->group, consider, &search);
	return search.found ? 0 : -ENOENT;
}

/* Takes the first copy, and stops if another differs. Equal copies are links to one inode. */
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

/* A file block identifies the contents, so a copy with the same block serves any time. */
static int find_by_version(const struct cache *cache, const struct cache_key *key,
			   const struct mmap3_file *file, struct cache_entry *entry)
{
	struct search search = { .key = key, .best = entry };
	bool copies_differ;

	if (!key->version || needs_own_copy(file))
		return -ENOENT;
	copies_differ = mmap3_cache_for_each(cache, key->group, consider_any_time, &search);
	if (!search.found || (copies_differ && may_change_unseen(file)))
		return -ENOENT;
	return 0;
}

int mmap3_cache_find_file(const struct cache *cache, const struct mmap3_file *file, __u64 time,
			  struct cache_entry *entry)
{
	struct cache_key key;

	mmap3_cache_key_file(&key, file);
	if (mmap3_cache_find(cache, &key, time, entry)) {
		if (find_by_version(cache, &key, file, entry))
			return -ENOENT;
		entry->span.since = min(entry->span.since, time);
		entry->span.until = max(entry->span.until, time);
	}
	if (key.version && !may_change_unseen(file))
		entry->span = ALL_TIME;
	return 0;
}

/* An entry's modification time is the time of its last use. */
void mmap3_cache_touch(const char *path)
{
	utimensat(AT_FDCWD, path, NULL, 0);
}
