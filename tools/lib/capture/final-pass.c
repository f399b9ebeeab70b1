// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The keeper's pass over the complete recording. It copies every file that a frame lies in. */
#include <sys/mman.h>

#include "clock.h"
#include "find/kind.h"
#include "find/recording.h"
#include "format/file-id.h"
#include "format/perf-data.h"
#include "pass.h"
#include "read/lookup.h"

/* For a file that need not exist, only a failure to copy it is news. */
static void note_optional(struct pass *pass, const char *path, int err)
{
	if (err == -EFBIG || err == -ETIMEDOUT || is_out_of_space(err))
		mmap3_note_unkept(pass->outcome, path, err, false);
}

static bool same_process(const struct jit_process *a, const struct jit_process *b)
{
	return a->maker.pid == b->maker.pid && a->forked == b->forked;
}

static bool same_jit_file(const struct jit_file *a, const struct jit_file *b)
{
	return a->file == b->file && a->process == b->process;
}

static int note_earliest(const struct mmap3_map *map, void *earliest)
{
	*(__u64 *)earliest = min(*(__u64 *)earliest, map->time);
	return 0;
}

/* A perf map file that is too old for one mapping may still describe an earlier one. */
static int note_maker(struct pass *pass, const struct maker *maker, const struct mmap3_map *map)
{
	struct jit_process *process, new = {
		.maker = *maker,
		.forked = mmap3_reader_pid_use(pass->reader, maker).forked,
		.earliest = maker->time,
		.map = *map,
	};
	struct jit_file file = { .file = map->file->index };
	size_t nr_known = pass->jit_processes.nr;

	process = table_intern(&pass->jit_processes, hash_add(maker->pid, new.forked), same_process, &new);
	if (!process)
		return -ENOMEM;
	if (pass->jit_processes.nr > nr_known)
		mmap3_reader_for_each_map(pass->reader, maker->pid, note_earliest, &process->earliest);
	if (map->time < process->map.time) {
		process->maker = *maker;
		process->map = *map;
	}
	file.process = process - pass->jit_processes.items;
	return table_intern(&pass->jit_files, hash_add(file.file, file.process), same_jit_file, &file) ? 0 : -ENOMEM;
}

static int note_makers(struct pass *pass, __u32 pid, const struct mmap3_map *map)
{
	struct maker makers[MAX_MAKERS];
	size_t nr = mmap3_reader_makers(pass->reader, pid, map, 0, makers);

	for (size_t i = 0; i < nr; i++)
		if (note_maker(pass, &makers[i], map))
			return -ENOMEM;
	return 0;
}

static int capture_perf_maps(struct pass *pass)
{
	char path[PATH_MAX];

	table_for_each(process, &pass->jit_processes) {
		int err;

		if (keeper_flag(&pass->copier->keeper->abandoned))
			return -EINTR;
		err = mmap3_capture_perf_map(pass->copier, pass->reader, process);
		mmap3_format_path(path, "/tmp/perf-%u.map", process->maker.pid);
		note_optional(pass, path, err);
		process->copied = !err;
	}
	table_for_each(file, &pass->jit_files)
		pass->files[file->file].has_perf_map |= pass->jit_processes.items[file->process].copied;
	return 0;
}

static bool is_jitdump(const struct sampled_jitdump *dump, const struct mmap3_file *file)
{
	return dump->file == file;
}

static int capture_jitdumps(struct pass *pass, __u32 pid, const struct mmap3_map *map)
{
	struct jitdump_link links[MAX_JITDUMPS];
	size_t nr = mmap3_reader_jitdumps(pass->reader, pid, map, 0, links);

	for (size_t i = 0; i < nr; i++) {
		struct sampled_jitdump dump = { .file = links[i].use.file };

		pass->files[map->file->index].has_perf_map = true;
		if (table_find(&pass->jitdumps, dump.file->index, is_jitdump, dump.file))
			continue;
		dump.err = mmap3_capture_jitdump(pass->copier, dump.file, links[i].use.pid);
		if (!table_add(&pass->jitdumps, dump.file->index, &dump))
			return -ENOMEM;
	}
	return 0;
}

static int capture_kernel_once(struct pass *pass)
{
	if (pass->kernel)
		return pass->kernel_err;
	pass->kernel = mmap3_recorded_kernel(pass->reader);
	pass->kernel_err = -ENOENT;
	if (pass->kernel && has_build_id(pass->kernel))
		pass->kernel_err = mmap3_capture_kallsyms(&pass->copier->cache, pass->kernel,
							  pass->copier->keeper->boot_id);
	return pass->kernel_err;
}

static int capture_with_debug_file(struct pass *pass, const struct mapping *mapping, struct span *valid)
{
	int err = mmap3_capture_file(pass->copier, mapping, valid);
	char path[PATH_MAX];

	if (err)
		return err;
	err = mmap3_capture_debug_file(pass->copier, mapping, path);
	note_optional(pass, path, err);
	pass->files[mapping->file->index].has_debug_file |= !err;
	return 0;
}

static int capture(struct pass *pass, const struct mapping *mapping, struct span *valid)
{
	*valid = ALL_TIME;
	switch (mmap3_kind_of_code(mapping->file)) {
	case CODE_FILE:
		return capture_with_debug_file(pass, mapping, valid);
	case CODE_VDSO:
		return mmap3_capture_vdso(&pass->copier->cache, mapping->file);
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
		mmap3_cache_postdate(&pass->copier->cache, &key, last->time, now.time);
	}
	*last = now;
	return 0;
}

static void capture_mapping(struct pass *pass, struct sampled_file *file, __u32 pid,
			    const struct mmap3_map *map)
{
	struct mapping mapping = { .file = map->file, .start = map->start, .offset = map->pgoff, .pid = pid };
	struct span valid;
	int err;

	mapping.time = mmap3_time_of_day(pass->reader, map->time) ?: clock_ns(CLOCK_REALTIME);
	if (span_covers(file->handled, mapping.time))
		return;
	err = capture(pass, &mapping, &valid);
	if (!err) {
		file->handled = valid;
		return;
	}
	if (is_out_of_space(err))
		pass->outcome->err = err;

	/* Remember the failure, or it would be repeated each time that this process runs again. */
	file->err = err;
	if (!file->handled.since || file->handled.since > mapping.time)
		file->handled.since = mapping.time;
	file->handled.until = max(file->handled.until, mapping.time);
}

static int visit_mapping(struct pass *pass, __u32 pid, const struct mmap3_map *map)
{
	struct sampled_file *file;

	if (mmap3_extend(&pass->files, &pass->nr_files, &pass->files_capacity,
			 map->file->index + 1UL, sizeof(*file)))
		return -ENOMEM;
	file = &pass->files[map->file->index];
	/* A runtime may begin its jitdump when its code has had samples already. */
	if (!map->file->build_id_size && mmap3_may_hold_jit_code(map->file) && capture_jitdumps(pass, pid, map))
		return -ENOMEM;
	if (file->sampled && file->time == map->time && file->pid == pid)
		return 0;
	file->sampled = true;
	file->time = map->time;
	file->pid = pid;

	if (note_remapping(pass, pid, map))
		return -ENOMEM;
	if (mmap3_may_hold_jit_code(map->file) && note_makers(pass, pid, map))
		return -ENOMEM;
	capture_mapping(pass, file, pid, map);
	return 0;
}

static bool is_pid(const __u32 *item, __u32 pid)
{
	return *item == pid;
}

static __u64 hash_pid(const __u32 *item)
{
	return *item;
}

struct dumped_process {
	struct pass *pass;
	__u32 pid;
};

static int visit_code(const struct mmap3_map *map, void *arg)
{
	const struct dumped_process *process = arg;

	if (!(map->prot & PROT_EXEC) || jitdump_pid(map->file->path))
		return 0;
	return visit_mapping(process->pass, process->pid, map);
}

/*
 * Nothing is unwound while recording, so the callers in a stack dump may lie in any code of
 * its process. All that the process has is kept, and so is all that it maps from then on.
 */
static int visit_dump(struct pass *pass, __u32 pid)
{
	int err;

	if (pid == MMAP3_UNKNOWN || table_find(&pass->dumped, pid, is_pid, pid))
		return 0;
	if (!table_add(&pass->dumped, pid, &pid))
		return -ENOMEM;
	err = mmap3_reader_for_each_map(pass->reader, pid, visit_code, &(struct dumped_process){ pass, pid });
	return err == -ESRCH ? 0 : err;
}

static int visit_sample(struct pass *pass, const struct mmap3_record *record)
{
	const struct mmap3_frame *frame;
	int err = mmap3_walker_start(pass->walker, record, MMAP3_WALK_ADDRESSES);

	while (!err && mmap3_walker_next(pass->walker, &frame) > 0 && !frame->end) {
		const struct mmap3_map *map = mmap3_reader_find(pass->reader, frame->pid, frame->addr);

		if (map)
			err = visit_mapping(pass, frame->pid, map);
	}
	return err || !record->sample.stack ? err : visit_dump(pass, record->pid);
}

static int visit_mmap(struct pass *pass, const struct mmap3_record *record)
{
	const struct mmap3_map *map = mmap3_reader_find(pass->reader, record->pid, record->mmap.addr);

	if (!map)
		return 0;
	if (record->type == PERF_RECORD_MMAP3 && note_remapping(pass, record->pid, map))
		return -ENOMEM;
	if (!table_find(&pass->dumped, record->pid, is_pid, record->pid))
		return 0;
	return visit_code(map, &(struct dumped_process){ pass, record->pid });
}

static int visit_record(struct pass *pass, const struct mmap3_record *record)
{
	__u32 *dumped;

	if (record->type == PERF_RECORD_SAMPLE || record->type == MMAP3_RECORD_CALLCHAIN_DEFERRED)
		return visit_sample(pass, record);
	if (record->type == PERF_RECORD_MMAP3 || record->type == PERF_RECORD_MMAP2)
		return visit_mmap(pass, record);

	/* The process may have other mappings after any of these. */
	dumped = table_find(&pass->dumped, record->pid, is_pid, record->pid);
	if (dumped && record->pid == record->tid &&
	    (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT ||
	     (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)))
		table_remove(&pass->dumped, dumped, hash_pid);
	return 0;
}

/* A damaged recording is no failure here: the files of its intact part were copied. */
static int visit_records(struct pass *pass)
{
	const struct mmap3_keeper *keeper = pass->copier->keeper;
	const struct mmap3_record *record;
	int ret = mmap3_walker_new(pass->reader, NULL, &pass->walker);

	while (!ret && (ret = mmap3_reader_next(pass->reader, &record)) > 0)
		ret = keeper_flag(&keeper->abandoned) ? -EINTR : visit_record(pass, record);
	return ret == -EBADMSG ? 0 : ret;
}

static int run_pass(struct pass *pass, int recording, bool trim)
{
	struct copier *copier = pass->copier;
	int err, trim_err;

	reach_begin(&copier->reach, NULL);
	if (mmap3_reach_check(&copier->reach, copier->cache.dir) == -ETIMEDOUT)
		return -ETIMEDOUT;
	err = mmap3_reader_open_fd(recording, NULL, &pass->reader);
	if (!err)
		err = visit_records(pass);
	if (!err)
		err = capture_perf_maps(pass);
	/* Trim even if nothing was added, because the limit may have been lowered. */
	trim_err = trim ? mmap3_cache_trim(&copier->cache) : 0;
	mmap3_pass_account(pass);
	return err ? err : trim_err;
}

void mmap3_final_pass(struct copier *copier, int recording, bool trim, struct outcome *outcome)
{
	struct pass pass = { .copier = copier, .outcome = outcome };
	int err = run_pass(&pass, recording, trim);

	if (err)
		pass.outcome->err = err;
	table_free(&pass.jit_processes);
	table_free(&pass.jit_files);
	table_free(&pass.jitdumps);
	table_free(&pass.dumped);
	table_free(&pass.last_mappings);
	free(pass.files);
	mmap3_walker_free(pass.walker);
	mmap3_reader_close(pass.reader);
}

void *mmap3_capture_sampled(void *copier)
{
	struct mmap3_keeper *keeper = ((struct copier *)copier)->keeper;

	keeper_enter(keeper);
	mmap3_final_pass(copier, keeper->recording, true, &keeper->outcome);
	mmap3_copier_free(copier);
	return NULL;
}
