// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The keeper's pass over the complete recording. It copies every file that a frame lies in. */
#include <mmap3/frames.h>

#include "clock.h"
#include "find/kind.h"
#include "find/recording.h"
#include "format/file-id.h"
#include "internal.h"
#include "table.h"

/**
 * struct sampled_file - what has been done about a file
 * @handled: the times of mapping for which it was copied, or could not be
 * @time: with @pid, identifies the mapping in which it was last sampled
 * @missed: a copy has failed
 */
struct sampled_file {
	struct span handled;
	__u64 time;
	__u32 pid;
	bool sampled, missed;
};

/* The time of day at which a process last mapped a file at an address */
struct last_mapping {
	__u64 start, time;
	__u32 pid, file;
};

/**
 * struct pass
 * @files: indexed by &mmap3_file.index
 * @last_mappings: only those of files that need a copy for each mapping
 * @jit_pids: the processes whose perf map file has been looked for
 * @nr_perf_maps: how many of those files were copied
 * @err: set if a copy has failed for lack of space
 */
struct pass {
	struct mmap3_keeper *keeper;
	struct mmap3_reader *reader;
	struct mmap3_walker *walker;
	struct sampled_file *files;
	size_t nr_files, files_capacity;
	__u64 nr_perf_maps;
	bool kernel_done;
	int err;

	TABLE(struct last_mapping) last_mappings;
	TABLE(__u32) jit_pids;
};

/* A file that is gone is only counted, but a full disk is reported. Returns whether @err is 0. */
static bool succeeded(struct pass *pass, int err)
{
	if (is_out_of_space(err))
		pass->err = err;
	return !err;
}

static bool is_pid(const __u32 *item, __u32 pid)
{
	return *item == pid;
}

static int capture_perf_map_once(struct pass *pass, __u32 pid, const struct mmap3_map *map)
{
	__u64 mapped_at = mmap3_time_of_day(pass->reader, map->time);

	if (table_find(&pass->jit_pids, pid, is_pid, pid))
		return 0;
	if (!table_add(&pass->jit_pids, pid, &pid))
		return -ENOMEM;
	if (succeeded(pass, mmap3_capture_perf_map(pass->keeper, pid, map, mapped_at)))
		pass->nr_perf_maps++;
	return 0;
}

static int capture_kernel_once(struct pass *pass)
{
	const struct mmap3_file *kernel = mmap3_recorded_kernel(pass->reader);

	if (pass->kernel_done)
		return 0;
	pass->kernel_done = true;
	if (!kernel || !has_build_id(kernel))
		return -ENOENT;
	return mmap3_capture_kallsyms(&pass->keeper->cache, kernel, pass->keeper->boot_id);
}

static int capture(struct pass *pass, const struct mapping *mapping, struct span *valid)
{
	*valid = ALL_TIME;
	switch (mmap3_kind_of_code(mapping->file)) {
	case CODE_FILE:
		return mmap3_capture_file(&pass->keeper->cache, mapping, valid);
	case CODE_VDSO:
		return mmap3_capture_vdso(&pass->keeper->cache, mapping->file);
	case CODE_KERNEL:
	case CODE_MODULE:
		return capture_kernel_once(pass);
	default:
		return 0;
	}
}

static bool same_place(const struct last_mapping *a, const struct last_mapping *b)
{
	return a->start == b->start && a->pid == b->pid && a->file == b->file;
}

/*
 * /proc cannot tell a mapping from a later one of the same inode at the same address. So if
 * the thread made its copy for the first when the second existed already, it has the bytes
 * of the second. Correct the copy's span when such a second mapping turns up.
 */
static int note_remapping(struct pass *pass, __u32 pid, const struct mmap3_map *map)
{
	struct last_mapping *last, now = { .start = map->start, .pid = pid, .file = map->file->index };
	struct cache_key key;
	__u64 hash;

	if (!needs_own_copy(map->file))
		return 0;
	now.time = mmap3_time_of_day(pass->reader, map->time);
	hash = hash_add(hash_add((uintptr_t)pass, now.start), (__u64)pid << 32 | now.file);
	last = table_intern(&pass->last_mappings, hash, same_place, &now);
	if (!last)
		return -ENOMEM;
	if (map->origin == PERF_MMAP_ORIGIN_MMAP && now.time > last->time) {
		mmap3_cache_key_file(&key, map->file);
		mmap3_cache_postdate(&pass->keeper->cache, &key, last->time, now.time);
	}
	*last = now;
	return 0;
}

static void capture_mapping(struct pass *pass, struct sampled_file *file, __u32 pid,
			    const struct mmap3_map *map)
{
	struct mapping mapping = { .file = map->file, .start = map->start, .pid = pid };
	struct span valid;

	mapping.time = mmap3_time_of_day(pass->reader, map->time) ?: clock_ns(CLOCK_REALTIME);
	if (span_covers(file->handled, mapping.time))
		return;
	if (succeeded(pass, capture(pass, &mapping, &valid))) {
		file->handled = valid;
		return;
	}

	/* Remember the failure, or it would be repeated each time that this process runs again. */
	file->missed = true;
	if (!file->handled.since || file->handled.since > mapping.time)
		file->handled.since = mapping.time;
	file->handled.until = max(file->handled.until, mapping.time);
}

static int visit_frame(struct pass *pass, __u32 pid, const struct mmap3_map *map)
{
	struct sampled_file *file;

	if (mmap3_extend(&pass->files, &pass->nr_files, &pass->files_capacity,
			 map->file->index + 1UL, sizeof(*file)))
		return -ENOMEM;
	file = &pass->files[map->file->index];
	if (file->sampled && file->time == map->time && file->pid == pid)
		return 0;
	file->sampled = true;
	file->time = map->time;
	file->pid = pid;

	if (note_remapping(pass, pid, map))
		return -ENOMEM;
	if (mmap3_may_hold_jit_code(map->file) && capture_perf_map_once(pass, pid, map))
		return -ENOMEM;
	capture_mapping(pass, file, pid, map);
	return 0;
}

static int visit_sample(struct pass *pass, const struct mmap3_record *record)
{
	const struct mmap3_frame *frame;
	int err = mmap3_walker_start(pass->walker, record, MMAP3_WALK_ADDRESSES);

	while (!err && mmap3_walker_next(pass->walker, &frame) > 0) {
		const struct mmap3_map *map = mmap3_reader_find(pass->reader, frame->pid, frame->addr);

		if (map)
			err = visit_frame(pass, frame->pid, map);
	}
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
	return map ? note_remapping(pass, record->pid, map) : 0;
}

static void count(const struct pass *pass, struct mmap3_keeper_stats *stats)
{
	stats->kept = pass->nr_perf_maps;
	for (size_t i = 0; i < pass->nr_files; i++) {
		const struct mmap3_file *file = mmap3_reader_file(pass->reader, i);

		if (!pass->files[i].sampled || mmap3_kind_of_code(file) == CODE_JIT)
			continue;
		if (!pass->files[i].missed)
			stats->kept++;
		else if (mmap3_kind_of_code(file) == CODE_FILE && !mmap3_likely_holds_jit_code(file))
			stats->missed++;
	}
}

int mmap3_capture_sampled(struct mmap3_keeper *keeper, struct mmap3_keeper_stats *stats)
{
	struct pass pass = { .keeper = keeper };
	const struct mmap3_record *record;
	int ret;

	ret = mmap3_reader_open_fd(keeper->recording, NULL, &pass.reader);
	if (ret)
		return ret;
	ret = mmap3_walker_new(pass.reader, NULL, &pass.walker);
	while (!ret && (ret = mmap3_reader_next(pass.reader, &record)) > 0)
		ret = visit_record(&pass, record);
	count(&pass, stats);

	table_free(&pass.jit_pids);
	table_free(&pass.last_mappings);
	free(pass.files);
	mmap3_walker_free(pass.walker);
	mmap3_reader_close(pass.reader);
	/* A damaged recording is no failure here: the files of its intact part were copied. */
	return ret && ret != -EBADMSG ? ret : pass.err;
}
