/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The numbers and the file-level structures of the perf.data format, which
 * docs/format.md describes. Records are parsed by decode.c and built by encode.c.
 */
#ifndef MMAP3_FORMAT_PERF_DATA_H
#define MMAP3_FORMAT_PERF_DATA_H

#include <mmap3/reader.h>

#include "util.h"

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

/* A feature is an optional section that describes the recording or the machine. */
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
	FEATURE_SAMPLE_TIME	= 21,
	FEATURE_CLOCKID		= 23,
	FEATURE_DIR_FORMAT	= 24,
	FEATURE_COMPRESSED	= 27,
	FEATURE_CLOCK_DATA	= 29,
	/* perf 6.1 fails on a pipe that has this one or any later one. */
	FEATURE_NOT_PORTABLE	= 32,
};

/* The key for mmap3_reader_info() if the feature is a single string, or else NULL */
static inline const char *feature_key(unsigned int feature)
{
	static const char *const keys[] = { "hostname", "osrelease", "version", "arch" };

	return feature - FEATURE_HOSTNAME < 4 ? keys[feature - FEATURE_HOSTNAME] : NULL;
}

/* FEATURE_CLOCK_DATA: the time of day and the events' clock, read at one moment */
struct clock_data {
	__u32 version, clockid;
	__u64 wall_ns, clock_ns;
};

/* FEATURE_COMPRESSED. No compressed record unpacks to more than @max_unpacked bytes. */
struct compression_data {
	__u32 version, type, level, ratio, max_unpacked;
};

#define COMPRESSION_TYPE_ZSTD	1

/* The types that perf adds to the kernel's */
enum record_type {
	RECORD_USER_START		= 64,
	RECORD_ATTR			= 64,
	/* perf's obsolete HEADER_EVENT_TYPE, which it skips. Our notes use it. */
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

/* Bits that old kernel headers lack */
#define MISC_FORK_EXEC		(1U << 13)
#define MISC_MMAP_BUILD_ID	(1U << 14)
#define READ_FORMAT_LOST	(1U << 4)
#define BRANCH_HW_INDEX		(1U << 17)
#define BRANCH_COUNTERS		(1U << 19)
#define REGS_ABI_SIMD		(1U << 2)

/* This marker is followed by a cookie in place of the user's frames. Old headers lack it too. */
#define CONTEXT_USER_DEFERRED	((__u64)-640)

/* The PERF_RECORD_MISC_KERNEL, _USER and so on of a header's misc field */
static inline unsigned int cpu_mode(__u16 misc)
{
	return misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static inline bool is_guest_mode(unsigned int mode)
{
	return mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
}

/* How perf names the kernel's image. A mapping's name continues with a symbol, as "_text". */
#define KERNEL_NAME		"[kernel.kallsyms]"

/* The length of a recorded path, less what the kernel appends if the file has been unlinked */
static inline size_t undeleted_length(const char *path)
{
	static const char deleted[] = " (deleted)";
	size_t len = strlen(path);

	if (len > strlen(deleted) && !strcmp(path + len - strlen(deleted), deleted))
		return len - strlen(deleted);
	return len;
}

/* The PID if @path ends in /jit-PID.dump, or else 0. A runtime maps that file to make it known. */
static inline __u32 jitdump_pid(const char *path)
{
	const char *name = strrchr(path, '/');
	unsigned long pid;
	char *end;

	if (!name || !starts_with(name, "/jit-"))
		return 0;
	pid = strtoul(name + strlen("/jit-"), &end, 10);
	return starts_with(end, ".dump") && end + strlen(".dump") == path + undeleted_length(path) ? pid : 0;
}

/* The string at @offset of @size bytes, or NULL if it does not end within them */
static inline const char *string_at(const void *data, size_t size, size_t offset)
{
	const char *s = data;

	return offset < size && memchr(s + offset, 0, size - offset) ? s + offset : NULL;
}

#endif /* MMAP3_FORMAT_PERF_DATA_H */
