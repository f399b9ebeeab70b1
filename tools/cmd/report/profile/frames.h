/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* From the addresses of a sample to the frames of the profile. */
#ifndef MMAP3_CMD_REPORT_PROFILE_FRAMES_H
#define MMAP3_CMD_REPORT_PROFILE_FRAMES_H

#include "profile.h"

#define RECENT_BITS	15
#define EPOCH_BUCKETS	4096
#define REGION_SLOTS	1024
#define GRANULE_SHIFT	16
#define NR_GRANULES	65536

/* A slot of the cache of frames. It is valid until its address space gets a new epoch. */
struct recent {
	__u64 addr, epoch;
	__u32 space, frame;
};

/* A slot of the cache of regions. @region is the index plus 1 of that for @map in process @pid. */
struct recent_region {
	struct mmap3_map map;
	__u32 pid, region;
};

/**
 * struct frame_finder - zero it, and set @p
 * @recent: a direct-mapped cache that spares most frames the lookup of their mapping
 * @regions: one that spares most mappings the question to the symbolizer
 * @epochs: counters, hashed by pid, of the records that may have changed a mapping
 * @shared_epoch: counts the records that changed several processes, and applies to all
 * @granules: set for each 64 KiB in which any process has had a frame, modulo their number
 */
struct frame_finder {
	struct profile *p;
	struct recent recent[1 << RECENT_BITS];
	struct recent_region regions[REGION_SLOTS];
	__u64 epochs[EPOCH_BUCKETS], shared_epoch;
	bool granules[NR_GRANULES];
};

/* Call this for each of the kernel's records that is no sample. */
void frames_note_change(struct frame_finder *finder, const struct mmap3_record *record);
/* Sets the frame of @slot, and its epoch to 0 if the address may have another frame at another time. */
void frames_intern(struct frame_finder *finder, const struct mmap3_frame *at, bool caller, __u64 time,
		   struct recent *slot);

static inline struct recent *recent_slot(struct frame_finder *finder, const struct mmap3_frame *at)
{
	return &finder->recent[hash_add((__u64)at->pid << 32 | at->return_address, at->addr) >> (64 - RECENT_BITS)];
}

/* The index of the frame at @at, in a sample at @time. @caller: it is not the sampled address. */
static inline __u32 find_frame(struct frame_finder *finder, const struct mmap3_frame *at, bool caller,
			       __u64 time)
{
	/* The low bits tell the kinds of frame apart. With 1 added, a zeroed slot never matches. */
	__u64 kind = caller + at->return_address;
	__u64 epoch = (finder->epochs[at->pid % EPOCH_BUCKETS] + finder->shared_epoch + 1) * 4 + kind;
	struct recent *recent = recent_slot(finder, at);

	if (unlikely(recent->addr != at->addr || recent->space != at->pid || recent->epoch != epoch)) {
		*recent = (struct recent){ .addr = at->addr, .epoch = epoch, .space = at->pid };
		frames_intern(finder, at, caller, time, recent);
	}
	return recent->frame;
}

#endif /* MMAP3_CMD_REPORT_PROFILE_FRAMES_H */
