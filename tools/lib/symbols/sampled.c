// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The keeper's pass over the complete recording: keep whatever a sample lies in. */
#include <fcntl.h>
#include <search.h>
#include <unistd.h>

#include "frames.h"
#include "keeper.h"
#include "table.h"

/**
 * struct sampled_file - what has been done about a file
 * @kept: the mappings that the cache has it for, or that it was tried for in vain
 * @time: of the mapping that was seen last, with @pid
 */
struct sampled_file {
	struct span kept;
	__u64 time;
	__u32 pid;
	bool seen, missed;
};

/* When a process last mapped a file at an address, for files that need a copy of their own */
struct placement {
	struct {
		__u64 start;
		__u32 pid, file;
	} where;
	__u64 time;
};

struct pass {
	struct mmap3_keeper *keeper;
	struct mmap3_reader *reader;
	struct sampled_file *files;
	size_t nr_files, alloc_files;
	struct table placements;
	void *jit_pids;
	__u64 perf_maps;
	bool kernel;
	int err;
};

/* A file that is gone is no failure of the keeper's, but a full disk is. */
static int note_error(struct pass *pass, int err)
{
	if (err == -ENOSPC || err == -EDQUOT || err == -ENOMEM)
		pass->err = err;
	return err;
}

static int open_perf_map(const struct mmap3_keeper *keeper, __u32 pid)
{
	char path[PATH_MAX];
	bool contained;
	int fd;

	for (int i = 0; i < keeper->nr_held; i++) {
		if (keeper->held[i].pid == pid)
			return fcntl(keeper->held[i].fd, F_DUPFD_CLOEXEC, 0);
	}
	fd = mmap3_open_perf_map_of(pid, &contained);
	if (fd != -ESRCH)
		return fd;
	mmap3_format_path(path, "/tmp/perf-%u.map", pid);
	return mmap3_open_regular(AT_FDCWD, path, O_NOFOLLOW);
}

static int compare_pids(const void *left, const void *right)
{
	return (left > right) - (left < right);
}

static void keep_perf_map(struct pass *pass, __u32 pid, const struct mmap3_map *map, __u64 time)
{
	struct span span = { .until = mmap3_clock_ns(CLOCK_REALTIME) };
	void *as_key = (void *)(uintptr_t)pid;
	struct cache_key key;
	struct stat st;
	int fd;

	if (tfind(as_key, &pass->jit_pids, compare_pids))
		return;
	tsearch(as_key, &pass->jit_pids, compare_pids);
	fd = open_perf_map(pass->keeper, pid);
	if (fd < 0)
		return;

	mmap3_cache_key_perf_map(&key, pid, pass->keeper->boot_id);
	span.since = pass->keeper->started;
	if (!fstat(fd, &st) &&
	    !mmap3_perf_map_is_stale(timespec_ns(st.st_mtim), map->origin, time) &&
	    !note_error(pass, mmap3_cache_store(&pass->keeper->cache, &key, span, fd)))
		pass->perf_maps++;
	close(fd);
}

static int keep_kernel(struct pass *pass)
{
	const struct mmap3_file *kernel = mmap3_recorded_kernel(pass->reader);

	if (pass->kernel)
		return 0;
	pass->kernel = true;
	if (!kernel || !has_build_id(kernel))
		return -ENOENT;
	return mmap3_capture_kallsyms(&pass->keeper->cache, kernel, pass->keeper->boot_id);
}

static int keep(struct pass *pass, struct sighting *seen)
{
	seen->kept = ALWAYS;
	switch (mmap3_kind_of_code(seen->file)) {
	case CODE_FILE:
		return mmap3_capture_file(&pass->keeper->cache, seen);
	case CODE_VDSO:
		return mmap3_capture_vdso(&pass->keeper->cache, seen->file);
	case CODE_KERNEL:
	case CODE_MODULE:
		return keep_kernel(pass);
	default:
		return 0;
	}
}

static bool same_place(const void *left, const void *right)
{
	const struct placement *a = left, *b = right;

	return !memcmp(&a->where, &b->where, sizeof(a->where));
}

/*
 * /proc cannot tell a mapping from its successor at the same address. So a copy
 * that was made for the first, when the second had come, is one of the second.
 */
static int note_placement(struct pass *pass, __u32 pid, const struct mmap3_map *map)
{
	struct placement *known, now = { .where = { map->start, pid, map->file->index } };
	struct cache_key key;
	__u64 hash;

	if (!needs_own_copy(map->file))
		return 0;
	now.time = mmap3_time_of_day(pass->reader, map->time);
	hash = mmap3_hash(0, &now.where, sizeof(now.where));
	known = table_match(&pass->placements, hash, same_place, &now);
	if (!known) {
		known = malloc(sizeof(*known));
		if (!known || mmap3_table_add(&pass->placements, hash, known)) {
			free(known);
			return -ENOMEM;
		}
	} else if (map->origin == PERF_MMAP_ORIGIN_MMAP && now.time > known->time) {
		mmap3_cache_key_file(&key, map->file);
		mmap3_cache_postdate(&pass->keeper->cache, &key, known->time, now.time);
	}
	*known = now;
	return 0;
}

static int visit(struct pass *pass, __u32 pid, const struct mmap3_map *map)
{
	struct sighting seen = { .file = map->file, .pid = pid, .start = map->start };
	size_t index = map->file->index;
	struct sampled_file *file;

	if (mmap3_grow(&pass->files, &pass->alloc_files, index + 1, sizeof(*file)))
		return -ENOMEM;
	while (pass->nr_files <= index)
		pass->files[pass->nr_files++] = (struct sampled_file){};
	file = &pass->files[index];
	if (file->seen && file->time == map->time && file->pid == pid)
		return 0;
	file->seen = true;
	file->time = map->time;
	file->pid = pid;
	if (note_placement(pass, pid, map))
		return -ENOMEM;

	seen.time = mmap3_time_of_day(pass->reader, map->time) ?: mmap3_clock_ns(CLOCK_REALTIME);
	if (mmap3_may_be_jit(map->file))
		keep_perf_map(pass, pid, map, mmap3_time_of_day(pass->reader, map->time));
	if (span_covers(file->kept, seen.time))
		return 0;
	if (note_error(pass, keep(pass, &seen))) {
		/* Processes take turns, so without this each turn would try again. */
		file->missed = true;
		if (!file->kept.since || file->kept.since > seen.time)
			file->kept.since = seen.time;
		file->kept.until = max(file->kept.until, seen.time);
	} else {
		file->kept = seen.kept;
	}
	return 0;
}

static int visit_sample(struct pass *pass, const struct mmap3_record *record)
{
	struct frame_walk walk;
	int err = 0;

	frame_walk_start(&walk, record);
	do {
		const struct mmap3_map *map;

		map = mmap3_reader_find(pass->reader, walk.space, walk.addr);
		if (map)
			err = visit(pass, walk.space, map);
	} while (!err && frame_walk_next(&walk));
	return err;
}

static int visit_record(struct pass *pass, const struct mmap3_record *record)
{
	const struct mmap3_map *map;

	if (record->type == PERF_RECORD_SAMPLE)
		return visit_sample(pass, record);
	if (record->type != PERF_RECORD_MMAP3)
		return 0;
	map = mmap3_reader_find(pass->reader, record->pid, record->mmap.addr);
	return map ? note_placement(pass, record->pid, map) : 0;
}

static void count(const struct pass *pass, struct mmap3_keeper_stats *stats)
{
	stats->kept = pass->perf_maps;
	for (size_t i = 0; i < pass->nr_files; i++) {
		const struct mmap3_file *file = mmap3_reader_file(pass->reader, i);

		if (!pass->files[i].seen || mmap3_kind_of_code(file) == CODE_JIT)
			continue;
		if (!pass->files[i].missed)
			stats->kept++;
		else if (mmap3_kind_of_code(file) == CODE_FILE && !mmap3_holds_jit_code(file))
			stats->missed++;
	}
}

static void free_nothing(void *key)
{
}

int mmap3_keep_sampled(struct mmap3_keeper *keeper, struct mmap3_keeper_stats *stats)
{
	struct pass pass = { .keeper = keeper };
	const struct mmap3_record *record;
	int ret;

	ret = mmap3_reader_open_fd(keeper->recording, NULL, &pass.reader);
	if (ret)
		return ret;
	while (!ret && (ret = mmap3_reader_next(pass.reader, &record)) > 0)
		ret = visit_record(&pass, record);
	count(&pass, stats);

	tdestroy(pass.jit_pids, free_nothing);
	mmap3_table_free(&pass.placements, free);
	free(pass.files);
	mmap3_reader_close(pass.reader);
	/* The intact part of a damaged recording deserves its symbols too. */
	return ret && ret != -EBADMSG ? ret : pass.err;
}
