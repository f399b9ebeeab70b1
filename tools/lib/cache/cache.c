// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Naming and finding the entries of the symbol cache. */
#include <stdio.h>

#include "base/build-id.h"
#include "base/files.h"
#include "base/own-folder.h"
#include "cache.h"
#include "format/file-id.h"
#include "format/perf-data.h"

#define CACHE_VERSION	"v1"
#define FNV_OFFSET	0xcbf29ce484222325ULL

/* A larger file is not compared again for each new mapping, if it has a build ID. */
#define MAX_COMPARED	(4 << 20)

/* People name what they have copied: the cache, the directory above it, or that of the version. */
static void find_below(struct cache *cache, const char *dir)
{
	static const char * const places[] = {
		"/" CACHE_VERSION, "/symbols/" CACHE_VERSION, "/perf-mmap3/symbols/" CACHE_VERSION,
		"/../" CACHE_VERSION,
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		bool is_parent = strstr(places[i], "..");

		mmap3_format_path(cache->dir, "%s%s", dir, places[i]);
		if ((!is_parent || strstr(dir, CACHE_VERSION)) && !access(cache->dir, F_OK))
			return;
	}
	mmap3_format_path(cache->dir, "%s%s", dir, places[0]);
}

void mmap3_cache_init(struct cache *cache, const char *dir)
{
	char own[PATH_MAX];

	memset(cache, 0, sizeof(*cache));
	if (dir)
		find_below(cache, dir);
	else if (!mmap3_own_folder(own))
		mmap3_format_path(cache->dir, "%s/symbols/" CACHE_VERSION, own);
}

/* It is part of the entries' names, and so must never change. 0 means no file block. */
static __u64 version_of(const struct perf_file_id *id)
{
	if (!id)
		return 0;
	return hash_bytes(FNV_OFFSET, id, file_id_size(id)) ?: 1;
}

/*
 * Whether different files can have this one's identity. That is so if the record has only a
 * build ID. It is also so for an inode alone on a device that is no disk, because the
 * subvolumes of Btrfs and the layers of an overlay repeat inode numbers.
 */
static bool needs_path_in_key(const struct mmap3_file *file)
{
	if (file->path[0] != '/' || file->flags & MMAP3_FILE_KERNEL)
		return false;
	return !(file->flags & MMAP3_FILE_INODE) || (!file->maj && !file->file_id && !has_build_id(file));
}

static void key_without_path(struct cache_key *key, const struct mmap3_file *file)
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
	key->grows = false;
	key->has_lines = false;
	key->compare_bytes = may_change_unseen(file) && !needs_own_copy(file) &&
			     (!id.size || file->file_id->size <= MAX_COMPARED);
}

void mmap3_cache_key_file(struct cache_key *key, const struct mmap3_file *file)
{
	key_without_path(key, file);
	if (needs_path_in_key(file))
		sprintf(key->tag + strlen(key->tag), "~%016llx",
			hash_bytes(FNV_OFFSET, file->path, undeleted_length(file->path)));
}

void mmap3_cache_key_debug(struct cache_key *key, const struct mmap3_file *file)
{
	mmap3_cache_key_file(key, file);
	strcat(key->tag, ".debug");
	key->version = 0;
}

void mmap3_cache_key_perf_map(struct cache_key *key, __u32 pid, const char *boot_id)
{
	*key = (struct cache_key){ .grows = true, .has_lines = true };
	snprintf(key->group, sizeof(key->group), "perf-map-%u", pid);
	snprintf(key->tag, sizeof(key->tag), "%s", boot_id);
}

void mmap3_cache_key_jitdump(struct cache_key *key, const struct mmap3_file *file, const char *boot_id)
{
	*key = (struct cache_key){ .grows = true };
	snprintf(key->group, sizeof(key->group), "jitdump-%u", jitdump_pid(file->path));
	snprintf(key->tag, sizeof(key->tag), "%.36s-%u.%u-%llu-%llu", boot_id, file->maj, file->min, file->ino,
		 file->ino_generation);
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

static int stop_at_first(const struct cache_entry *entry, void *ctx)
{
	return 1;
}

bool mmap3_cache_has(struct cache *cache, const struct cache_key *key)
{
	return mmap3_cache_for_each_copy(cache, key, stop_at_first, NULL);
}

struct search {
	__u64 time;
	struct cache_entry *best;
	bool found;
};

static int consider(const struct cache_entry *entry, void *ctx)
{
	struct search *search = ctx;

	if (!span_covers(entry->span, search->time))
		return 0;
	if (!search->found || entry->span.until < search->best->span.until)
		*search->best = *entry;
	search->found = true;
	return 0;
}

int mmap3_cache_find(struct cache *cache, const struct cache_key *key, __u64 time,
		     struct cache_entry *entry)
{
	struct search search = { .time = time, .best = entry };

	mmap3_cache_for_each_copy(cache, key, consider, &search);
	return search.found ? 0 : -ENOENT;
}

/* Takes the first copy, and stops if another differs. Equal copies are links to one inode. */
static int consider_any_time(const struct cache_entry *entry, void *ctx)
{
	struct search *search = ctx;
	struct stat first, st;

	if (search->found)
		return !stat(search->best->path, &first) && !stat(entry->path, &st) &&
		       st.st_ino != first.st_ino;
	*search->best = *entry;
	search->found = true;
	return 0;
}

/* A file block identifies the contents, so a copy with the same block serves any time. */
static int find_by_version(struct cache *cache, const struct cache_key *key,
			   const struct mmap3_file *file, struct cache_entry *entry)
{
	struct search search = { .best = entry };
	bool copies_differ;

	if (!key->version || needs_own_copy(file))
		return -ENOENT;
	copies_differ = mmap3_cache_for_each_copy(cache, key, consider_any_time, &search);
	if (!search.found || (copies_differ && may_change_unseen(file)))
		return -ENOENT;
	return 0;
}

int mmap3_cache_find_file(struct cache *cache, const struct mmap3_file *file, __u64 time,
			  struct cache_entry *entry)
{
	struct cache_key key;

	mmap3_cache_key_file(&key, file);
	/* libmmap3 0.1 put no path into a tag. */
	if (needs_path_in_key(file) && file->flags & MMAP3_FILE_INODE && !mmap3_cache_has(cache, &key))
		key_without_path(&key, file);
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
