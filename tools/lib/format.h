/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The perf.data format, and the notes that we add to it. See docs/format.md. */
#ifndef MMAP3_FORMAT_H
#define MMAP3_FORMAT_H

#include <string.h>

#include <mmap3/common.h>

/* "PERFILE2" on a little-endian machine */
#define FILE_MAGIC		0x32454c4946524550ULL
#define PIPE_HEADER_SIZE	16
#define NR_FEATURES		256
#define MAX_RECORD_SIZE		0xfff8

/* Raised only for a change that older readers would misread. */
#define FORMAT_VERSION		1

struct file_section {
	__u64 offset, size;
};

struct file_header {
	__u64 magic;
	__u64 size;
	__u64 attr_size;
	struct file_section attrs, data, event_types;
	__u64 features[NR_FEATURES / 64];
};

enum feature {
	FEATURE_TRACING_DATA	= 1,
	FEATURE_BUILD_ID	= 2,
	FEATURE_HOSTNAME	= 3,
	FEATURE_OSRELEASE	= 4,
	FEATURE_VERSION		= 5,
	FEATURE_ARCH		= 6,
	FEATURE_NRCPUS		= 7,
	FEATURE_CMDLINE		= 11,
	FEATURE_EVENT_DESC	= 12,
	FEATURE_AUXTRACE	= 18,
	FEATURE_CLOCKID		= 23,
	FEATURE_DIR_FORMAT	= 24,
	FEATURE_COMPRESSED	= 27,
	FEATURE_CLOCK_DATA	= 29,
	/* perf 6.1 fails on a pipe that has this one or any later one. */
	FEATURE_NOT_PORTABLE	= 32,
};

/* The features that are one string, and their keys for mmap3_reader_info() */
static inline const char *feature_key(unsigned int feature)
{
	static const char *const keys[] = { "hostname", "osrelease", "version", "arch" };

	return feature - FEATURE_HOSTNAME < 4 ? keys[feature - FEATURE_HOSTNAME] : NULL;
}

struct clock_data {
	__u32 version, clockid;
	__u64 wall_ns, clock_ns;
};

/* What old kernel headers lack, and the types that perf adds to the kernel's */
enum record_type {
	RECORD_CALLCHAIN_DEFERRED	= 22,
	RECORD_USER_START		= 64,
	RECORD_ATTR			= 64,
	/* HEADER_EVENT_TYPE, which perf has skipped ever since it stopped writing it */
	RECORD_NOTE			= 65,
	RECORD_TRACING_DATA		= 66,
	RECORD_BUILD_ID			= 67,
	RECORD_FINISHED_ROUND		= 68,
	RECORD_ID_INDEX			= 69,
	RECORD_AUXTRACE			= 71,
	RECORD_THREAD_MAP		= 73,
	RECORD_CPU_MAP			= 74,
	RECORD_EVENT_UPDATE		= 78,
	RECORD_TIME_CONV		= 79,
	RECORD_FEATURE			= 80,
	RECORD_COMPRESSED		= 81,
	RECORD_COMPRESSED2		= 83,
};

#define MISC_FORK_EXEC		(1U << 13)
#define MISC_MMAP_BUILD_ID	(1U << 14)
#define MISC_BUILD_ID_SIZE	(1U << 15)
#define READ_FORMAT_LOST	(1U << 4)
#define EVENT_UPDATE_NAME	2

static inline size_t sample_id_size(const struct perf_event_attr *attr)
{
	__u64 fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
		       PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

	return attr->sample_id_all ? 8 * __builtin_popcountll(attr->sample_type & fields) : 0;
}

/* The string at @offset of @size bytes, if it ends within them */
static inline const char *string_at(const void *data, size_t size, size_t offset)
{
	const char *s = data;

	return offset < size && memchr(s + offset, 0, size - offset) ? s + offset : NULL;
}

/* Each of these three is followed by a path. */
struct mmap_record {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 addr, len, pgoff;
};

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

struct build_id_record {
	struct perf_event_header header;
	__s32 pid;
	__u8 build_id[20];
	__u8 size;
	__u8 reserved[3];
};

/* "MMAP3NOT" on a little-endian machine */
#define NOTE_MAGIC		0x544f4e3350414d4dULL

/* perf warns of a shorter record of this type before it skips it. */
#define MIN_NOTE_SIZE		80

enum note_kind {
	NOTE_INFO		= 1,
	NOTE_LOSS		= 2,
	NOTE_SNAPSHOT_BEGIN	= 3,
	NOTE_SNAPSHOT_END	= 4,
	NOTE_END		= 5,
};

/* INFO is followed by a key and a value, each ending in NUL. */
struct note {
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

static inline const struct note *as_note(const struct perf_event_header *header)
{
	const struct note *note = (const struct note *)header;

	if (header->type != RECORD_NOTE || header->size < sizeof(*note))
		return NULL;
	return note->magic == NOTE_MAGIC ? note : NULL;
}

#endif /* MMAP3_FORMAT_H */
