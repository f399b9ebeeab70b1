/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What a file block says of a file's bytes, and whether a file at hand has them. */
#ifndef MMAP3_VERSION_H
#define MMAP3_VERSION_H

#include "file_id.h"

/* How the recorded inode, as it is now, compares with its file block */
enum version_match {
	VERSION_SAME,
	/* Only its change time has moved, as by chmod, link, rename or unlink. */
	VERSION_RELABELLED,
	VERSION_REWRITTEN,
};

/* A flag from a later kernel may take anything from the promise. */
static inline bool has_file_flag(const struct mmap3_file *file, __u32 flags)
{
	__u32 known = PERF_FILE_ID_UNSTABLE | PERF_FILE_ID_UNTIMED_STORES | PERF_FILE_ID_AMBIGUOUS;

	return file->file_id && (file->file_id->flags & (flags | ~known));
}

/* Whether two mappings with this identity may have had different bytes */
static inline bool may_change_unseen(const struct mmap3_file *file)
{
	return has_file_flag(file, PERF_FILE_ID_UNSTABLE | PERF_FILE_ID_UNTIMED_STORES);
}

/* Whether a file that matches is known to be the right one only while it is still mapped */
static inline bool needs_live_mapping(const struct mmap3_file *file)
{
	return !file->build_id_size &&
	       has_file_flag(file, PERF_FILE_ID_UNSTABLE | PERF_FILE_ID_AMBIGUOUS);
}

/* Whether, moreover, a copy that was made then speaks for no other mapping */
static inline bool needs_own_copy(const struct mmap3_file *file)
{
	return !file->build_id_size && has_file_flag(file, PERF_FILE_ID_UNSTABLE);
}

bool mmap3_has_other_handle(int fd, const struct perf_file_id *id);
enum version_match mmap3_compare_version(int fd, const struct perf_file_id *id);
__u64 mmap3_version_ctime(const struct perf_file_id *id);
__u64 mmap3_version_digest(const struct perf_file_id *id);

#endif /* MMAP3_VERSION_H */
