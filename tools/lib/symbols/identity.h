/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The two identities of a mapped file, and whether a file at hand has them. */
#ifndef MMAP3_IDENTITY_H
#define MMAP3_IDENTITY_H

#include <limits.h>

#include <mmap3/symbols.h>

#include "version.h"

/* As much of an ID as the length in a record can speak of. */
#define MAX_BUILD_ID	255
#define BUILD_ID_HEX	(2 * MAX_BUILD_ID + 1)

#define BOOT_ID_SIZE	40

struct build_id {
	__u8 size;
	__u8 bytes[MAX_BUILD_ID];
};

/* A time of day, in ns, during which a file is known not to have changed. */
struct span {
	__u64 since, until;
};

#define ALWAYS		((struct span){ 0, ~0ULL })

enum code_kind {
	CODE_FILE,
	CODE_VDSO,
	CODE_JIT,
	CODE_KERNEL,
	CODE_MODULE,
};

static inline bool span_covers(struct span span, __u64 time)
{
	return span.since <= time && time <= span.until;
}

static inline bool has_build_id(const struct mmap3_file *file)
{
	return file->build_id_size;
}

void mmap3_build_id_set(struct build_id *id, const void *bytes, size_t size);
void mmap3_build_id_of_record(struct build_id *id, const struct mmap3_file *file);
bool mmap3_build_id_equal(const struct build_id *a, const struct build_id *b);
bool mmap3_build_id_matches(const struct build_id *id, const struct mmap3_file *file);
char *mmap3_build_id_format(const struct build_id *id, char hex[BUILD_ID_HEX]);
int mmap3_running_kernel_id(struct build_id *id);
void mmap3_running_boot_id(char boot_id[BOOT_ID_SIZE]);

enum code_kind mmap3_kind_of_code(const struct mmap3_file *file);
bool mmap3_may_be_jit(const struct mmap3_file *file);
bool mmap3_holds_jit_code(const struct mmap3_file *file);
bool mmap3_was_deleted(const struct mmap3_file *file);
void mmap3_undeleted_path(const struct mmap3_file *file, char path[PATH_MAX]);
bool mmap3_same_inode(const struct mmap3_file *a, const struct mmap3_file *b);
bool mmap3_is_recorded_inode(int fd, const struct mmap3_file *file, bool *generation_checked);

#endif /* MMAP3_IDENTITY_H */
