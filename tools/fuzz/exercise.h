/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Touch all that the reader hands out, and abort if it breaks a promise. */
#ifndef MMAP3_FUZZ_EXERCISE_H
#define MMAP3_FUZZ_EXERCISE_H

#include <mmap3/mmap3.h>

#include "target.h"

static inline void exercise_file(const struct mmap3_file *file)
{
	const struct perf_file_id *id = file->file_id;

	sink = strlen(file->path);
	if (id)
		sink = ((const __u8 *)id)[sizeof(*id) + id->handle_bytes - 1];
}

static inline void exercise_mmap(const struct mmap3_record *rec)
{
	const struct perf_file_id *id = rec->mmap.file.file_id;
	const char *end = (const char *)rec->header + rec->header->size;

	exercise_file(&rec->mmap.file);
	if (id && (const char *)(id + 1) + id->handle_bytes > end)
		abort();
}

/* Without a symbolizer, so that no file is opened. */
static inline void exercise_frames(struct mmap3_reader *r, const struct mmap3_record *rec)
{
	const struct mmap3_frame *frame;
	struct mmap3_walker *walker;
	size_t nr = 0;

	if (mmap3_walker_new(r, NULL, &walker) || mmap3_walker_start(walker, rec, 0))
		abort();
	for (; mmap3_walker_next(walker, &frame) > 0; nr++)
		if (frame->map && (frame->addr < frame->map->start || frame->addr >= frame->map->end))
			abort();
	/* Beside the chain there are the sample's address, the user's, and a reason. */
	if ((!nr && rec->type == PERF_RECORD_SAMPLE) || nr > rec->sample.nr_callchain + 3)
		abort();
	mmap3_walker_free(walker);
}

static inline void exercise_record(struct mmap3_reader *r, const struct mmap3_record *rec)
{
	struct mmap3_location at = { .sz = sizeof(at) };
	const struct mmap3_sample *sample = &rec->sample;

	sink = ((const char *)rec->header)[rec->header->size - 1] + strlen(rec->comm ?: "");
	if (rec->type == PERF_RECORD_MMAP3)
		exercise_mmap(rec);
	if (rec->type != PERF_RECORD_SAMPLE && rec->type != MMAP3_RECORD_CALLCHAIN_DEFERRED)
		return;
	if (sample->stack && (sample->stack_size > sample->stack_room || (const char *)sample->stack +
			      sample->stack_room > (const char *)rec->header + rec->header->size))
		abort();
	if ((const char *)(sample->nr_callchain ? sample->callchain + sample->nr_callchain : NULL) >
	    (const char *)rec->header + rec->header->size)
		abort();
	exercise_frames(r, rec);
	mmap3_reader_resolve(r, rec->pid, rec->time / 2, sample->ip, &at);
	if (!mmap3_reader_resolve(r, rec->pid, MMAP3_NOW, sample->ip, &at) &&
	    (sample->ip < at.map->start || sample->ip >= at.map->end))
		abort();
}

/* @lives is NULL for a reader that keeps no address spaces. */
static inline void exercise_lives(struct mmap3_lives *lives, const struct mmap3_record *rec)
{
	if (lives && mmap3_lives_add(lives, rec))
		abort();
	if (lives && rec->type == PERF_RECORD_SAMPLE && mmap3_lives_find(lives, rec->pid, rec->sample.ip) < 0)
		abort();
}

static inline void exercise_lives_end(struct mmap3_lives *lives)
{
	const struct mmap3_life *life;

	for (__u32 number = 1; lives && (life = mmap3_lives_get(lives, number)); number++) {
		exercise_file(life->file);
		if (life->left > life->size)
			abort();
	}
	mmap3_lives_free(lives);
}

static inline int check_map(const struct mmap3_map *map, void *end)
{
	if (map->start < *(__u64 *)end || map->start >= map->end)
		abort();
	*(__u64 *)end = map->end;
	exercise_file(map->file);
	return 0;
}

static inline int check_process(const struct mmap3_process *process, void *reader)
{
	return mmap3_reader_for_each_map(reader, process->pid, check_map, &(__u64){ 0 });
}

static inline void exercise_end(struct mmap3_reader *r)
{
	mmap3_reader_for_each_process(r, check_process, r);
	mmap3_reader_close(r);
}

#endif /* MMAP3_FUZZ_EXERCISE_H */
