// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Telling the copies that could be made again from those that could not. */
#include "cache.h"
#include "clock.h"
#include "system/kernel.h"

#define FORGOTTEN_AFTER	(7 * 24 * 3600 * NSEC_PER_SEC)

bool mmap3_is_packaged_path(const char *path)
{
	static const char * const dirs[] = {
		"/usr/", "/lib/", "/lib32/", "/lib64/", "/bin/", "/sbin/", "/nix/store/",
	};

	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++)
		if (starts_with(path, dirs[i]))
			return !starts_with(path, "/usr/local/") && !starts_with(path, "/usr/src/");
	return false;
}

static int origin_link(const struct cache *cache, const char *group, const char *tag,
		       char link[PATH_MAX])
{
	return mmap3_format_path(link, "%s/%s/.%s", cache->dir, group, tag);
}

static bool read_origin(const char *link, char origin[PATH_MAX])
{
	ssize_t len = readlink(link, origin, PATH_MAX - 1);

	origin[max(len, (ssize_t)0)] = '\0';
	return len > 0;
}

/* Without the link the copy counts as irreplaceable, so a failure does no harm. */
void mmap3_cache_set_origin(const struct cache *cache, const struct cache_key *key, const char *path)
{
	char link[PATH_MAX], known[PATH_MAX];

	if (origin_link(cache, key->group, key->tag, link))
		return;
	if (read_origin(link, known) && strcmp(known, path))
		unlink(link);
	if (strcmp(known, path) && symlink(path, link))
		return;
}

/* Whether the file at @origin has not changed since the copy was last compared with it */
static bool is_still_there(const struct cache *cache, const char *origin,
			   const struct cache_entry *entry, const struct stat *copy)
{
	struct stat st;

	reach_begin(cache->reach, NULL);
	return !mmap3_reach_check(cache->reach, origin) && !stat(origin, &st) &&
	       st.st_size == copy->st_size && timespec_ns(st.st_ctim) <= entry->span.until;
}

static bool is_running_kernel(const char *group, const struct cache_entry *entry)
{
	char boot_id[BOOT_ID_SIZE];

	if (!strstr(group, "-kallsyms"))
		return false;
	mmap3_sys_boot_id(boot_id);
	return !strcmp(entry->tag, boot_id);
}

enum entry_worth mmap3_cache_worth(const struct cache *cache, const char *group,
				   const struct cache_entry *entry, const struct stat *st)
{
	char link[PATH_MAX], origin[PATH_MAX];
	__u64 used_at = timespec_ns(st->st_mtim);

	if (is_running_kernel(group, entry))
		return WORTH_REPLACEABLE;
	if (origin_link(cache, group, entry->tag, link) || !read_origin(link, origin) ||
	    !is_still_there(cache, origin, entry, st))
		return used_at + FORGOTTEN_AFTER < cache->recording_since ? WORTH_FORGOTTEN :
									    WORTH_IRREPLACEABLE;
	if (used_at >= cache->recording_since && !mmap3_is_packaged_path(origin))
		return WORTH_FRESH;
	return WORTH_REPLACEABLE;
}
