/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Looking up the mappings of one sample's addresses. */
#ifndef MMAP3_FRAMES_MAPPINGS_H
#define MMAP3_FRAMES_MAPPINGS_H

#include <sys/mman.h>

#include <mmap3/frames.h>

#include "util.h"

/**
 * struct sample_maps
 * @pid: the sample's
 * @is_past: the reader has gone on since the sample's @time
 * @code: the executable mapping that was found last, or NULL
 * @err: why a lookup has failed, other than for lack of a mapping
 */
struct sample_maps {
	struct mmap3_reader *reader;
	__u64 time;
	__u32 pid;
	bool is_past;
	const struct mmap3_map *code;
	int err;
};

/* @pid is a frame's. NULL if there is no mapping, or after an error. */
static inline const struct mmap3_map *find_mapping(struct sample_maps *maps, __u32 pid, __u64 addr)
{
	struct mmap3_location location = { .sz = sizeof(location) };
	int err;

	if (likely(!maps->is_past))
		return mmap3_reader_find(maps->reader, pid, addr);
	if (pid == MMAP3_FOREIGN)
		return NULL;
	err = mmap3_reader_resolve(maps->reader, pid, maps->time, addr, &location);
	if (err != -ENOENT && !maps->err)
		maps->err = err;
	return location.map;
}

/* The process's executable mapping at @addr, or NULL */
static inline const struct mmap3_map *find_code(struct sample_maps *maps, __u64 addr)
{
	const struct mmap3_map *map = maps->code;

	if (likely(map && addr >= map->start && addr < map->end))
		return map;
	map = find_mapping(maps, maps->pid, addr);
	if (!map || !(map->prot & PROT_EXEC))
		return NULL;
	maps->code = map;
	return map;
}

#endif /* MMAP3_FRAMES_MAPPINGS_H */
