// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Finding the perf map file of a process. All that ties the two is a pid, which is reused. */
#include <fcntl.h>
#include <unistd.h>

#include "symbolizer.h"

/* A runtime may name its code a little before it makes it executable. */
#define NAMING_AHEAD_NS	(2 * NSEC_PER_SEC)

/* A file that was last written well before the memory was mapped says nothing about it. */
bool mmap3_perf_map_is_stale(__u64 modified, __u32 origin, __u64 mapped_at)
{
	return origin != PERF_MMAP_ORIGIN_SNAPSHOT && origin != PERF_MMAP_ORIGIN_FORK &&
	       modified + NAMING_AHEAD_NS < mapped_at;
}

/* Reads each path once. *@found stays NULL if there is no such file. */
static int load(struct mmap3_symbolizer *s, const char *path, struct jit **found)
{
	struct jit *jit;
	struct stat st;
	int fd, err;

	for (*found = s->jits; *found; *found = (*found)->next) {
		if (!strcmp((*found)->code->origin, path))
			return 0;
	}
	fd = mmap3_open_regular(AT_FDCWD, path, 0);
	if (fd < 0)
		return 0;

	jit = calloc(1, sizeof(*jit));
	if (jit)
		jit->code = mmap3_code_new(s, path);
	err = jit && jit->code ? mmap3_perfmap_read(&jit->code->tab, fd) : -ENOMEM;
	if (err != -ENOMEM) {
		jit->modified = fstat(fd, &st) ? 0 : timespec_ns(st.st_mtim);
		jit->next = s->jits;
		s->jits = jit;
		*found = jit;
		err = 0;
	} else {
		free(jit);
	}
	close(fd);
	return err;
}

static int load_cached(struct mmap3_symbolizer *s, __u32 pid, __u64 time, struct jit **jit)
{
	struct cache_entry entry;
	struct cache_key key;

	mmap3_cache_key_perf_map(&key, pid, mmap3_recorded_boot_id(s->reader));
	if ((s->opts.flags & MMAP3_SYMBOLS_NO_CACHE) ||
	    mmap3_cache_find(&s->cache, &key, time, &entry))
		return 0;
	mmap3_cache_touch(entry.path);
	return load(s, entry.path, jit);
}

static int search_jit(struct mmap3_symbolizer *s, __u32 pid, const struct mmap3_map *map,
		      struct verdict *verdict)
{
	bool here = *mmap3_recorded_boot_id(s->reader) ? mmap3_recorded_on_this_boot(s->reader) :
						   mmap3_recorded_on_this_host(s->reader);
	struct jit *jit = NULL;
	char path[PATH_MAX];
	int err = 0;

	/* What the user brought is not asked for its age: copying changes that. */
	if (s->opts.symfs && !mmap3_format_path(path, "%s/tmp/perf-%u.map", s->opts.symfs, pid))
		err = load(s, path, &jit);
	if (!err && !jit)
		err = load_cached(s, pid, mapped_at(s, map), &jit);
	if (!err && !jit && here) {
		mmap3_format_path(path, "/tmp/perf-%u.map", pid);
		err = load(s, path, &jit);
		if (jit && mmap3_perf_map_is_stale(jit->modified, map->origin,
						   mmap3_time_of_day(s->reader, map->time))) {
			*verdict = (struct verdict){ .status = MMAP3_SYMBOL_STALE_PERF_MAP };
			return 0;
		}
	}

	if (!jit)
		*verdict = (struct verdict){ .status = MMAP3_SYMBOL_NO_PERF_MAP };
	else if (!jit->code->tab.nr)
		*verdict = (struct verdict){ .status = MMAP3_SYMBOL_BAD_PERF_MAP };
	else
		*verdict = (struct verdict){ .code = jit->code };
	return err;
}

int mmap3_jit_find(struct mmap3_symbolizer *s, __u32 pid, const struct mmap3_map *map,
		   struct verdict *verdict)
{
	struct verdict *last = &s->last_jit.verdict;

	if ((!last->code && !last->status) || s->last_jit.pid != pid ||
	    !span_covers(last->span, map->time)) {
		int err = search_jit(s, pid, map, verdict);

		if (err)
			return err;
		verdict->span = (struct span){ map->time, map->time };
		s->last_jit.pid = pid;
		*last = *verdict;
	}
	*verdict = *last;
	return 0;
}
