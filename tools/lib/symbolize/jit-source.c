// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Only the pid ties a perf map file to its process, and pids are reused. */
#include "base/files.h"
#include "clock.h"
#include "find/recording.h"
#include "find/verify.h"
#include "jit-source.h"
#include "names/perf-map.h"

static bool has_path(const struct perf_map *perf_map, const char *path)
{
	return !strcmp(perf_map->symfile->origin, path);
}

/* After a read error, the names that were read so far are kept. */
static int read_perf_map(int fd, const char *path, struct perf_map *perf_map)
{
	struct stat st;

	perf_map->symfile = mmap3_symfile_new(path);
	if (!perf_map->symfile || mmap3_perf_map_read(&perf_map->symfile->symtab, fd) == -ENOMEM)
		return -ENOMEM;
	perf_map->modified = fstat(fd, &st) ? 0 : timespec_ns(st.st_mtim);
	return 0;
}

/* Each path is read once. *@found is left alone if there is no such file. */
static int load(struct jit_source *source, const char *path, struct perf_map *found)
{
	__u64 hash = hash_string(0, path);
	const struct perf_map *known = table_find(&source->by_path, hash, has_path, path);
	int fd, err;

	if (known) {
		*found = *known;
		return 0;
	}
	fd = open_regular(path);
	if (fd < 0)
		return 0;
	err = read_perf_map(fd, path, found);
	close(fd);
	if (!err && table_add(&source->by_path, hash, found))
		return 0;
	mmap3_symfile_free(found->symfile);
	found->symfile = NULL;
	return -ENOMEM;
}

/* Its age is not checked, because copying it there has changed its times. */
static int load_from_symfs(struct jit_source *source, const struct finder *finder, __u32 pid,
			   struct perf_map *found)
{
	const char *symfs = finder->opts.symfs;
	char path[PATH_MAX];

	if (!symfs || mmap3_format_path(path, "%s/tmp/perf-%u.map", symfs, pid))
		return 0;
	return load(source, path, found);
}

static int load_from_cache(struct jit_source *source, const struct finder *finder,
			   const struct query *query, struct perf_map *found)
{
	__u64 time = mmap3_finder_mapped_at(finder, query->map);
	struct cache_entry entry;
	struct cache_key key;

	mmap3_cache_key_perf_map(&key, query->pid, mmap3_recorded_boot_id(finder->reader));
	if (!finder_uses_cache(finder) || mmap3_cache_find(&finder->cache, &key, time, &entry))
		return 0;
	mmap3_cache_touch(entry.path);
	return load(source, entry.path, found);
}

/* Whether this machine's /tmp can have the recorded process's file */
static bool recorded_here(const struct mmap3_reader *reader)
{
	if (*mmap3_recorded_boot_id(reader))
		return mmap3_recorded_on_this_boot(reader);
	return mmap3_recorded_on_this_host(reader);
}

static int search_perf_map(struct jit_source *source, const struct finder *finder,
			   const struct query *query, struct source_result *result)
{
	__u64 mapped_at = mmap3_time_of_day(finder->reader, query->map->time);
	struct perf_map found = {};
	char path[PATH_MAX];
	bool stale = false;
	int err;

	err = load_from_symfs(source, finder, query->pid, &found);
	if (!err && !found.symfile)
		err = load_from_cache(source, finder, query, &found);
	if (!err && !found.symfile && recorded_here(finder->reader)) {
		mmap3_format_path(path, "/tmp/perf-%u.map", query->pid);
		err = load(source, path, &found);
		stale = mmap3_perf_map_is_stale(found.modified, query->map, mapped_at);
	}
	if (err)
		return err;

	if (!found.symfile)
		*result = (struct source_result){ .status = MMAP3_SYMBOL_NO_PERF_MAP };
	else if (stale)
		*result = (struct source_result){ .status = MMAP3_SYMBOL_STALE_PERF_MAP };
	else if (!found.symfile->symtab.nr)
		*result = (struct source_result){ .status = MMAP3_SYMBOL_BAD_PERF_MAP };
	else
		*result = (struct source_result){ .symfile = found.symfile };
	return 0;
}

int mmap3_jit_source_lookup(struct jit_source *source, struct finder *finder,
			    const struct query *query, struct source_result *result)
{
	const struct symtab *tab;
	const struct sym *sym;

	if (!source->has_last || source->last_pid != query->pid ||
	    source->last_map_time != query->map->time) {
		int err = search_perf_map(source, finder, query, &source->last);

		if (err)
			return err;
		source->has_last = true;
		source->last_pid = query->pid;
		source->last_map_time = query->map->time;
	}
	*result = source->last;
	result->addr = query->addr;
	if (!result->symfile)
		return 0;

	/* The lines have no times, so of two names for an address neither can be chosen. */
	tab = &result->symfile->symtab;
	sym = mmap3_symtab_find(tab, query->addr);
	if (sym && mmap3_symtab_is_ambiguous(tab, sym, query->addr))
		result->status = MMAP3_SYMBOL_REUSED;
	return 0;
}

void mmap3_jit_source_release(struct jit_source *source)
{
	table_for_each(perf_map, &source->by_path)
		mmap3_symfile_free(perf_map->symfile);
	table_free(&source->by_path);
}
