// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <sys/mman.h>

#include "frames.h"

/* A larger range is taken to have frames without looking. */
#define MAX_GRANULES_CHECKED	1024

static bool may_have_frames(const struct frame_finder *finder, __u64 addr, __u64 len)
{
	if (len >> GRANULE_SHIFT > MAX_GRANULES_CHECKED || addr + len < addr)
		return true;
	for (__u64 granule = addr >> GRANULE_SHIFT; granule <= (addr + len) >> GRANULE_SHIFT; granule++)
		if (finder->granules[granule % NR_GRANULES])
			return true;
	return false;
}

/* A recording with stack dumps also tells of the memory for data, which comes and goes all the time. */
static bool changes_only_data(const struct frame_finder *finder, const struct mmap3_record *record)
{
	if (record->type == PERF_RECORD_MUNMAP)
		return !may_have_frames(finder, record->munmap.addr, record->munmap.len);
	return (record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_MMAP3) &&
	       record->mmap.origin == PERF_MMAP_ORIGIN_MMAP && !(record->mmap.prot & PROT_EXEC) &&
	       !record->mmap.file.ino &&
	       !may_have_frames(finder, record->mmap.addr, record->mmap.len);
}

void frames_note_change(struct frame_finder *finder, const struct mmap3_record *record)
{
	bool is_mmap = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;

	if (changes_only_data(finder, record))
		return;
	finder->epochs[record->pid % EPOCH_BUCKETS]++;
	finder->shared_epoch += record->shared_vm;
	/* These change the kernel's mappings, whatever pid they have. */
	if (record->type == PERF_RECORD_KSYMBOL ||
	    (is_mmap && (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL))
		finder->epochs[MMAP3_KERNEL % EPOCH_BUCKETS]++;
}

static bool same_part(const struct mmap3_map *a, const struct mmap3_map *b)
{
	return a->file == b->file && a->end - a->start == b->end - b->start && a->pgoff == b->pgoff;
}

static bool named_alike(const struct region *a, const struct region *b)
{
	return same_part(&a->map, &b->map) && a->group == b->group;
}

static bool same_place(const struct region *a, const struct region *b)
{
	return named_alike(a, b) && a->pid == b->pid && a->map.start == b->map.start;
}

static __u32 intern_region(struct profile *p, __u32 pid, const struct mmap3_map *map, __u64 time)
{
	struct region region = { .map = *map, .time = time, .pid = pid };
	__u64 hash;

	if (map->file && mmap3_symbolizer_group(p->symbolizer, pid, map, time, &region.group))
		must(NULL);
	hash = hash_add(hash_add(hash_add(0, (uintptr_t)map->file), map->pgoff), map->end - map->start);
	hash = hash_add(hash, region.group);
	if (p->opts->by_address)
		return intern_index(&p->regions, hash_add(hash_add(hash, pid), map->start), same_place,
				    &region);
	return intern_index(&p->regions, hash, named_alike, &region);
}

static __u32 find_region(struct frame_finder *finder, __u32 pid, const struct mmap3_map *map, __u64 time)
{
	__u64 hash = hash_add(hash_add(0, pid), map->start);
	struct recent_region *recent = &finder->regions[(hash >> 32) % REGION_SLOTS];

	if (!recent->region || recent->pid != pid || !same_part(&recent->map, map) ||
	    recent->map.start != map->start || recent->map.time != map->time)
		*recent = (struct recent_region){ *map, pid, intern_region(finder->p, pid, map, time) + 1 };
	return recent->region - 1;
}

static bool same_frame(const struct frame *a, const struct frame *b)
{
	return a->addr == b->addr && a->region == b->region && a->return_address == b->return_address &&
	       a->version == b->version;
}

void frames_intern(struct frame_finder *finder, const struct mmap3_frame *at, bool caller, __u64 time,
		   struct recent *slot)
{
	static const struct mmap3_map unmapped;
	struct profile *p = finder->p;
	const struct mmap3_map *map = mmap3_reader_find(p->reader, at->pid, at->addr) ?: &unmapped;
	struct frame frame = { .region = find_region(finder, at->pid, map, time) };
	int changes = 0;

	finder->granules[(at->addr >> GRANULE_SHIFT) % NR_GRANULES] = true;
	if (map->file)
		changes = mmap3_symbolizer_version(p->symbolizer, at->pid, map, at->addr, time, &frame.version);
	if (changes < 0)
		must(NULL);
	if (changes) {
		frame.time = time;
		slot->epoch = 0;
	}
	/* All callers without a mapping are one frame. */
	if (map->file || !caller) {
		frame.addr = at->addr - map->start + p->regions.items[frame.region].map.start;
		frame.return_address = at->return_address;
	}
	slot->frame = intern_index(&p->frames, hash_add(hash_add(frame.version, frame.region), frame.addr), same_frame,
				   &frame);
}
