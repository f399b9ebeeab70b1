/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The bytes of the records that <perf_mmap3.h> does not define. Only decode.c and
 * encode.c use these structures; all other code works with struct mmap3_record.
 */
#ifndef MMAP3_FORMAT_RECORDS_H
#define MMAP3_FORMAT_RECORDS_H

#include "perf-data.h"

/* Followed by the path. */
struct mmap_record {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 addr, len, pgoff;
};

/* Followed by the path. It has the build ID if misc has MISC_MMAP_BUILD_ID. */
struct mmap2_record {
	struct mmap_record mmap;
	union {
		struct {
			__u32 maj, min;
			__u64 ino, ino_generation;
		};
		struct {
			__u8 build_id_size;
			__u8 reserved[3];
			__u8 build_id[20];
		};
	};
	__u32 prot, flags;
};

/* Followed by the name. */
struct ksymbol_record {
	struct perf_event_header header;
	__u64 addr;
	__u32 len;
	__u16 type, flags;
};

/* In a BUILD_ID record's misc: @size is set. Older versions of perf leave it zero. */
#define MISC_BUILD_ID_SIZE	(1U << 15)

/* Followed by the path. */
struct build_id_record {
	struct perf_event_header header;
	__s32 pid;
	__u8 build_id[20];
	__u8 size;
	__u8 reserved[3];
};

/* The kind of EVENT_UPDATE record that renames an event */
#define EVENT_UPDATE_NAME	2

/* "MMAP3NOT" on a little-endian machine */
#define NOTE_MAGIC		0x544f4e3350414d4dULL

/* perf warns about a shorter record of this type before it skips it. */
#define MIN_NOTE_SIZE		80

/* MMAP3_NOTE_INFO is followed by a key and a value, each ending in NUL. */
struct note_record {
	struct perf_event_header header;
	__u64 magic;
	__u32 kind;
	__u32 reserved;
	__u64 time;
	union {
		struct {
			__u64 until, count;
		} loss;
		struct {
			__s32 pid;
			__u32 out_flags;
		} snapshot;
	};
};

/* In an MMAP3 record whose path ends within it: the offset of what follows the path */
static inline size_t mmap3_record_path_end(const struct perf_mmap3_record *record)
{
	return sizeof(*record) + ALIGN(strlen((const char *)(record + 1)) + 1, 8);
}

#endif /* MMAP3_FORMAT_RECORDS_H */
