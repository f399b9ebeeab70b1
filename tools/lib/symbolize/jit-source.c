// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Only the pid ties a perf map file to its process, and pids are reused. */
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "clock.h"
#include "find/archived.h"
#include "find/map-owner.h"
#include "find/recording.h"
#include "find/verify.h"
#include "jit-source.h"
#include "names/perf-map.h"
#include "system/perf-map.h"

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

static struct perf_map *known_map(const struct jit_source *source, const char *path)
{
	return table_find(&source->by_path, hash_string(0, path), has_path, path);
}

/* Take over @fd. *@found is left alone if that is an error. */
static int add_map(struct jit_source *source, const struct finder *finder, int fd, const char *path,
		   struct perf_map *found)
{
	int err;

	if (fd < 0)
		return 0;
	*found = (struct perf_map){ .fd = fd };
	err = read_perf_map(fd, path, found);
	if (!finder->packer)
		close_fd(&found->fd);
	if (!err && table_add(&source->by_path, hash_string(0, path), found))
		return 0;
	close_fd(&found->fd);
	mmap3_symfile_free(found->symfile);
	found->symfile = NULL;
	return -ENOMEM;
}

/* Each path is read once, from @place unless that is NULL. *@found is left alone if there is no file. */
static int load_from(struct jit_source *source, struct finder *finder, const char *path,
		     const struct perf_map_place *place, struct perf_map *found)
{
	const struct perf_map *known = known_map(source, path);
	int fd;

	if (known) {
		*found = *known;
		return 0;
	}
	fd = place ? mmap3_open_perf_map(place) : reach_open(&finder->reach, path);
	return add_map(source, finder, fd, path, found);
}

static int load(struct jit_source *source, struct finder *finder, const char *path,
		struct perf_map *found)
{
	return load_from(source, finder, path, NULL, found);
}

/* Its age says little, because copying it there may have changed its times. */
static int load_from_symfs(struct jit_source *source, struct finder *finder, __u32 pid,
			   struct perf_map *found)
{
	const char *symfs = finder->opts.symfs;
	char path[PATH_MAX];
	int err;

	if (!symfs)
		return 0;
	mmap3_format_path(path, "%s/tmp/perf-%u.map", symfs, pid);
	err = load(source, finder, path, found);
	if (err || found->symfile)
		return err;
	mmap3_format_path(path, "%s/perf-%u.map", symfs, pid);
	return load(source, finder, path, found);
}

/* Of the owner's copies that cover @time, @best is the one that was made first. */
struct copy_search {
	const struct map_owner *owner;
	__u64 time;
	struct cache_entry best;
};

static int consider_copy(const struct cache_entry *entry, void *ctx)
{
	struct copy_search *search = ctx;

	if (span_covers(entry->span, search->time) && mmap3_owns_copy(search->owner, entry->span) &&
	    (!*search->best.path || entry->span.until < search->best.span.until))
		search->best = *entry;
	return 0;
}

/* Returns a descriptor of a file with the first @length bytes of @path, or an error. */
static int open_beginning(const char *path, __u64 length)
{
	int from = open_regular(path), to = memfd_create("perf-map", MFD_CLOEXEC);
	ssize_t sent;

	while (length && (sent = sendfile(to, from, NULL, length)) > 0)
		length -= sent;
	close_fd(&from);
	if (length || lseek(to, 0, SEEK_SET))
		close_fd(&to);
	return to;
}

/* A later file of a series has made the copy longer, so put the lines that it had before first. */
static int settle(struct jit_source *source, struct finder *finder, const struct cache_key *key,
		  const struct cache_entry *copy, struct process_maps *maps)
{
	const char *until = mmap3_reader_info(finder->reader, "samples_until");
	__u64 length, ended = until ? mmap3_time_of_day(finder->reader, strtoull(until, NULL, 10)) : 0;
	struct perf_map beginning = {};
	char name[PATH_MAX];
	struct stat st;
	int err = 0;

	length = ended ? mmap3_cache_length_at(mmap3_finder_cache(finder), key, copy->span, ended) : 0;
	if (!length || stat(copy->path, &st))
		return 0;
	maps->settled = length == (__u64)st.st_size;
	if (maps->settled)
		return 0;

	mmap3_format_path(name, "%s, up to byte %llu", copy->path, length);
	if (known_map(source, name))
		beginning = *known_map(source, name);
	else
		err = add_map(source, finder, open_beginning(copy->path, length), name, &beginning);
	if (beginning.symfile)
		*maps = (struct process_maps){
			.first = beginning.symfile, .later = maps->later ?: maps->first, .settled = true,
		};
	return err;
}

/* A file that has a line in common with our copy is the same process's, and no successor's. */
static bool have_common_line(const struct symtab *copy, const struct symtab *later)
{
	for (size_t i = 0; i < copy->nr; i++)
		if (mmap3_symtab_has(later, copy->syms[i].start, symtab_name(copy, &copy->syms[i])))
			return true;
	return !copy->nr;
}

static bool has_same_bytes(const char *path, const char *other)
{
	int fd = open_regular(other);
	bool same = fd >= 0 && mmap3_same_bytes(path, fd);

	close_fd(&fd);
	return same;
}

/* The file in /tmp may have grown since it was copied, or have been written anew, as by a JVM. */
static int add_later(struct jit_source *source, struct finder *finder, const struct map_owner *owner,
		     struct perf_map *copy)
{
	const char *copy_path = copy->symfile->origin;
	struct perf_map later = {};
	char path[PATH_MAX];
	int err = 0;

	if (copy->later_known)
		return 0;
	mmap3_format_path(path, "/tmp/perf-%u.map", owner->use.pid);
	if (mmap3_recorded_here(finder->reader) && !mmap3_reach_check(&finder->reach, path) &&
	    !has_same_bytes(copy_path, path))
		err = load(source, finder, path, &later);
	if (later.symfile && span_covers(owner->written, later.modified) &&
	    have_common_line(&copy->symfile->symtab, &later.symfile->symtab))
		copy->later = later.symfile;
	copy->later_known = !err;
	*known_map(source, copy_path) = *copy;
	return err;
}

static int find_in_cache(struct jit_source *source, struct finder *finder, const struct map_owner *owner,
			 const struct mmap3_map *map, struct process_maps *maps)
{
	struct copy_search search = { .owner = owner, .time = owner->alive ?: mmap3_finder_mapped_at(finder, map) };
	struct cache *cache = mmap3_finder_cache(finder);
	struct perf_map copy = {};
	struct cache_key key;
	int err;

	mmap3_cache_key_perf_map(&key, owner->use.pid, mmap3_recorded_boot_id(finder->reader));
	if (cache)
		mmap3_cache_for_each_copy(cache, &key, consider_copy, &search);
	if (!*search.best.path)
		return 0;
	mmap3_cache_touch(search.best.path);
	err = load(source, finder, search.best.path, &copy);
	if (err || !copy.symfile)
		return err;
	err = add_later(source, finder, owner, &copy);
	maps->first = copy.symfile;
	maps->later = copy.later;
	return err ? err : settle(source, finder, &key, &search.best, maps);
}

/* A process that had started by the time of the mapping, and still runs, is the recorded one. */
static int load_from_container(struct jit_source *source, struct finder *finder, __u32 pid,
			       const struct mmap3_map *map, struct perf_map *found)
{
	struct perf_map_place place;
	char path[PATH_MAX];
	int err = 0;

	if (!mmap3_recorded_here(finder->reader) || mmap3_find_perf_map_place(&finder->reach, pid, &place))
		return 0;
	mmap3_format_path(path, "/tmp/perf-%d.map of process %u", place.own_pid, pid);
	if (place.contained && place.started && place.started <= mmap3_finder_mapped_at(finder, map))
		err = load_from(source, finder, path, &place, found);
	close(place.dir);
	return err;
}

static int find_original(struct jit_source *source, struct finder *finder, const struct map_owner *owner,
			 const struct mmap3_map *map, struct process_maps *maps)
{
	bool here = mmap3_recorded_here(finder->reader), trust = finder_has(finder, MMAP3_SYMBOLS_TRUST_PATHS);
	struct perf_map found = {};
	__u32 pid = owner->use.pid;
	char path[PATH_MAX];
	int err;

	mmap3_format_path(path, "/tmp/perf-%u.map", pid);
	err = here || trust ? load(source, finder, path, &found) : 0;
	if (err || !found.symfile)
		return err;
	maps->unverified = !here || !span_covers(owner->written, found.modified) ||
			   mmap3_perf_map_is_stale(finder->reader, pid, found.modified, map);
	if (maps->unverified && !trust)
		*maps = (struct process_maps){ .status = MMAP3_SYMBOL_STALE_PERF_MAP };
	else
		maps->first = found.symfile;
	return 0;
}

static int find_on_machine(struct jit_source *source, struct finder *finder, const struct maker *maker,
			   const struct mmap3_map *map, struct process_maps *maps)
{
	const struct map_owner owner = mmap3_map_owner(finder->reader, maker);
	struct perf_map found = {};
	int err;

	reach_begin(&finder->reach, NULL);
	*maps = (struct process_maps){ .status = MMAP3_SYMBOL_NO_PERF_MAP };
	err = load_from_symfs(source, finder, maker->pid, &found);
	/* There is one file for all the processes with a pid, so then its age has to decide. */
	if (found.symfile && (owner.use.reused || owner.use.previous_end) && !span_covers(owner.written, found.modified))
		maps->status = MMAP3_SYMBOL_STALE_PERF_MAP;
	else
		maps->first = found.symfile;
	if (!err && !maps->first)
		err = find_in_cache(source, finder, &owner, map, maps);
	if (!err && !maps->first && !owner.use.reused) {
		found.symfile = NULL;
		err = load_from_container(source, finder, maker->pid, map, &found);
		maps->first = found.symfile;
	}
	if (!err && !maps->first)
		err = find_original(source, finder, &owner, map, maps);

	if (maps->first)
		maps->status = maps->first->symtab.nr || maps->later ? MMAP3_SYMBOL_OK :
								       MMAP3_SYMBOL_BAD_PERF_MAP;
	else if (finder->reach.stalled)
		maps->status = MMAP3_SYMBOL_STALLED;
	return err;
}

static int recall_map(struct jit_source *source, const struct finder *finder, __u32 member,
		      struct symfile **symfile)
{
	const char *name = contents_name(finder->archive, member);
	const struct perf_map *known = known_map(source, name);
	struct perf_map found = {};
	int err = known ? 0 : add_map(source, finder, contents_open(finder->archive, member), name, &found);

	*symfile = known ? known->symfile : found.symfile;
	return err;
}

static int find_in_archive(struct jit_source *source, const struct finder *finder, struct outcome_key key,
			   struct process_maps *maps)
{
	struct outcome outcome = mmap3_recall(finder, key);
	int err = 0;

	*maps = (struct process_maps){ .status = outcome.status, .unverified = outcome.flags & OUTCOME_UNVERIFIED };
	maps->settled = outcome.flags & OUTCOME_EXACT;
	if (outcome.file)
		err = recall_map(source, finder, outcome.file, &maps->first);
	if (!err && outcome.second)
		err = recall_map(source, finder, outcome.second, &maps->later);
	if (!maps->first && !maps->status)
		maps->status = MMAP3_SYMBOL_NOT_ARCHIVED;
	return err;
}

/* Returns the number of the member. @symfile may be NULL. */
static __u32 store_map(struct jit_source *source, const struct finder *finder, __u32 pid,
		       const struct symfile *symfile)
{
	struct perf_map *perf_map = symfile ? known_map(source, symfile->origin) : NULL;
	char name[PATH_MAX];

	if (!perf_map)
		return 0;
	if (perf_map->fd >= 0) {
		mmap3_format_path(name, "perf-%u.map", pid);
		perf_map->member = mmap3_store_log(finder, perf_map->fd, name);
		close_fd(&perf_map->fd);
	}
	return perf_map->member;
}

static int find_maps(struct jit_source *source, struct finder *finder, const struct maker *maker,
		     const struct mmap3_map *map, struct process_maps *maps)
{
	__u64 mapped = max(map->time, maker->time);
	struct outcome outcome = { .key = { OUTCOME_PERF_MAP, { maker->pid, mapped, map->origin } } };
	struct process_maps here;
	int err = 0;

	*maps = (struct process_maps){};
	if (finder->archive)
		err = find_in_archive(source, finder, outcome.key, maps);
	if (!err && !maps->first && !finder->sealed) {
		err = find_on_machine(source, finder, maker, map, &here);
		if (here.first || !finder->archive)
			*maps = here;
	}
	if (err || !finder->packer)
		return err;

	outcome.file = store_map(source, finder, maker->pid, maps->first);
	outcome.second = store_map(source, finder, maker->pid, maps->later);
	outcome.status = maps->status;
	outcome.flags = (maps->unverified ? OUTCOME_UNVERIFIED : 0) | (maps->settled ? OUTCOME_EXACT : 0);
	mmap3_store(finder, &outcome);
	return 0;
}

static int find_makers(struct jit_source *source, struct finder *finder, const struct query *query)
{
	const struct mmap3_map *map = query->map;
	typeof(source->last) this = { query->pid, map->origin, map->time, query->time };
	struct maker makers[MAX_MAKERS];
	size_t nr;

	if (source->nr_makers && !memcmp(&this, &source->last, sizeof(this)))
		return 0;
	source->nr_makers = 0;
	nr = mmap3_reader_makers(finder->reader, query->pid, map, query->time, makers);
	for (size_t i = 0; i < nr; i++) {
		int err = find_maps(source, finder, &makers[i], map, &source->makers[i]);

		if (err)
			return err;
	}
	source->nr_makers = nr;
	source->last = this;
	return 0;
}

/* Returns false if the process has no name for the address. */
static bool ask_process(const struct process_maps *maps, __u64 addr, struct source_result *result)
{
	struct symfile *symfile = maps->first;
	const struct sym *sym = symfile ? mmap3_symtab_find(&symfile->symtab, addr) : NULL;
	const struct sym *later = maps->later ? mmap3_symtab_find(&maps->later->symtab, addr) : NULL;
	bool replaced;

	if (!sym && !later)
		return false;
	replaced = sym && later && !maps->settled &&
		   !mmap3_symtab_has(&maps->later->symtab, addr, symtab_name(&symfile->symtab, sym));
	if (!sym) {
		symfile = maps->later;
		sym = later;
	}
	*result = (struct source_result){ .symfile = symfile, .addr = addr, .unverified = maps->unverified };
	/* The lines have no times, so of two names for an address neither can be chosen. */
	if (replaced || mmap3_symtab_is_ambiguous(&symfile->symtab, sym, addr))
		result->status = MMAP3_SYMBOL_REUSED;
	return true;
}

int mmap3_jit_source_lookup(struct jit_source *source, struct finder *finder,
			    const struct query *query, struct source_result *result)
{
	const struct process_maps *best = source->makers;
	int err = find_makers(source, finder, query);

	if (err)
		return err;
	for (size_t i = 0; i < source->nr_makers; i++) {
		if (ask_process(&source->makers[i], query->addr, result))
			return 0;
		if (best->status == MMAP3_SYMBOL_NO_PERF_MAP)
			best = &source->makers[i];
	}
	*result = (struct source_result){
		.symfile = best->status ? NULL : best->first,
		.addr = query->addr,
		.status = best->status,
	};
	return 0;
}

/* A file's age is judged with a margin of seconds, so the second of a mapping is enough. */
__u64 mmap3_jit_source_version(const struct finder *finder, const struct query *query)
{
	const struct mmap3_map *map = query->map;
	__u64 version = hash_add(map->time / NSEC_PER_SEC, (__u64)map->origin << 56);
	struct maker makers[MAX_MAKERS];
	size_t nr = mmap3_reader_makers(finder->reader, query->pid, map, query->time, makers);

	for (size_t i = 0; i < nr; i++)
		version = hash_add(hash_add(version, makers[i].pid), mmap3_reader_pid_use(finder->reader, &makers[i]).forked);
	return hash_add(version, map->start);
}

void mmap3_jit_source_release(struct jit_source *source)
{
	table_for_each(perf_map, &source->by_path) {
		mmap3_symfile_free(perf_map->symfile);
		close_fd(&perf_map->fd);
	}
	table_free(&source->by_path);
}
