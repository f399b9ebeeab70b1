// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <fcntl.h>

#include "files.h"
#include "version.h"

#ifndef AT_HANDLE_FID
#define AT_HANDLE_FID	0x200
#endif

#define FNV_OFFSET	0xcbf29ce484222325ULL
#define FNV_PRIME	0x100000001b3ULL

/* False also if there is no telling: before Linux 6.5, or where seccomp denies the call. */
bool mmap3_has_other_handle(int fd, const struct perf_file_id *id)
{
	union {
		struct file_handle head;
		char space[sizeof(struct file_handle) + MAX_HANDLE_BYTES];
	} handle = { .head.handle_bytes = MAX_HANDLE_BYTES };
	int mount;

	if (!id || !id->handle_bytes ||
	    name_to_handle_at(fd, "", &handle.head, &mount, AT_EMPTY_PATH | AT_HANDLE_FID))
		return false;
	return handle.head.handle_type != id->handle_type ||
	       handle.head.handle_bytes != id->handle_bytes ||
	       memcmp(handle.space + sizeof(handle.head), id + 1, id->handle_bytes);
}

static int compare_time(struct statx_timestamp time, const struct perf_file_id *id)
{
	if (time.tv_sec != id->ctime_sec)
		return time.tv_sec < id->ctime_sec ? -1 : 1;
	return (time.tv_nsec > id->ctime_nsec) - (time.tv_nsec < id->ctime_nsec);
}

enum version_match mmap3_compare_version(int fd, const struct perf_file_id *id)
{
	struct statx st;

	/* Attributes that were cached from a server may be older than the bytes. */
	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &st) ||
	    st.stx_size != id->size)
		return VERSION_REWRITTEN;
	if (!compare_time(st.stx_ctime, id))
		return VERSION_SAME;
	if (compare_time(st.stx_ctime, id) > 0 && compare_time(st.stx_mtime, id) <= 0)
		return VERSION_RELABELLED;
	return VERSION_REWRITTEN;
}

/* In ns since the epoch, as timespec_ns() gives it. */
__u64 mmap3_version_ctime(const struct perf_file_id *id)
{
	return id->ctime_sec < 0 ? 0 : id->ctime_sec * NSEC_PER_SEC + id->ctime_nsec;
}

/* FNV-1a. It is part of names in the symbol cache, and so must not change. Never 0. */
__u64 mmap3_version_digest(const struct perf_file_id *id)
{
	const __u8 *bytes = (const __u8 *)id;
	__u64 digest = FNV_OFFSET;

	for (size_t i = 0; i < file_id_size(id); i++)
		digest = (digest ^ bytes[i]) * FNV_PRIME;
	return digest ?: 1;
}
