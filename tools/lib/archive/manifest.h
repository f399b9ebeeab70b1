/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The manifest of an archive lists its members, and what each search for a file came to on the
 * machine that wrote it. Inodes and times prove nothing elsewhere, so a reader does not search
 * again, but looks the outcome up by what the recording says. docs/archive.md has the syntax.
 */
#ifndef MMAP3_ARCHIVE_MANIFEST_H
#define MMAP3_ARCHIVE_MANIFEST_H

#include <stdio.h>

#include "table.h"

#define ARCHIVE_VERSION		1

/* The names of members. Only their last part identifies them. */
#define MANIFEST_NAME		"manifest"
#define RECORDING_NAME		"mmap3.data"
#define FIRST_PART_NAME		"data"

/* The limits that docs/archive.md states */
#define MAX_ARCHIVE_SIZE	(64ULL << 30)
#define MAX_MEMBERS		(1U << 18)
#define MAX_OUTCOMES		(1U << 22)
#define MEMBER_NAME_SIZE	80

/* In the keys, "file" is a hash of all that the recording says of a file. */
enum outcome_kind {
	/* The key is a number. @file is a program or a vmlinux, and @second its debug file. */
	OUTCOME_SEARCH,
	/* The key is a file, and the time and offset of its mapping. @value is the number of a search. */
	OUTCOME_MAPPING,
	/* The key is a hash of the build ID of @file, which dwz has made. */
	OUTCOME_SUPPLEMENT,
	/* @file is a copy of kallsyms, or else @value may be the number of a search. */
	OUTCOME_KERNEL,
	/* The key is a file, which was still the loaded module when kallsyms was copied. */
	OUTCOME_MODULE,
	/* The key is a pid, and the time and origin of a mapping. @second is a later version of @file. */
	OUTCOME_PERF_MAP,
	/* The key is a file, a pid and the time of the mapping. @value is when @file was last written. */
	OUTCOME_JITDUMP,
	NR_OUTCOME_KINDS,
};

/* Each stands for the member of that name in a search, or in the source for the kernel. */
#define OUTCOME_EXACT		(1U << 0)
#define OUTCOME_UNVERIFIED	(1U << 1)
#define OUTCOME_STALLED		(1U << 2)
#define OUTCOME_ID_AMBIGUOUS	(1U << 3)
#define OUTCOME_SAME_BOOT	(1U << 4)
#define OUTCOME_LIVE		(1U << 5)

struct outcome_key {
	__u64 kind, words[3];
};

/**
 * struct outcome - what one search came to
 * @value: depends on the kind; for a search, the offset of the ELF file in the mapped one
 * @file: with @second, the number of a member, or 0
 * @status: an &enum mmap3_symbol_status, which says why there is no file
 * @flags: OUTCOME_*
 */
struct outcome {
	struct outcome_key key;
	__u64 value;
	__u32 file, second, status, flags;
};

struct member {
	char name[MEMBER_NAME_SIZE];
	__u64 size;
	__u32 crc;
};

/**
 * struct manifest - a zeroed one is empty
 * @name: what the recording was called, or NULL
 * @recorded_at: as in &struct mmap3_symbolizer_opts
 * @trusts_paths: the files were looked for with MMAP3_SYMBOLS_TRUST_PATHS
 * @members: the number of each is its index plus 1
 */
struct manifest {
	char *name;
	__u64 version, recorded_at;
	bool trusts_paths;

	TABLE(struct member) members;
	TABLE(struct outcome) outcomes;
};

/* These two return -E2BIG at a limit, or -ENOMEM. Of two outcomes with one key, the first counts. */
int mmap3_manifest_add_member(struct manifest *manifest, const struct member *member);
int mmap3_manifest_add_outcome(struct manifest *manifest, const struct outcome *outcome);

/* The number of a member, or 0 if there is none of that name */
__u32 mmap3_manifest_member(const struct manifest *manifest, const char *name);
/* NULL if there is none */
const struct outcome *mmap3_manifest_outcome(const struct manifest *manifest, const struct outcome_key *key);

void mmap3_manifest_write(const struct manifest *manifest, FILE *out);
/* -ENOEXEC: it is another kind of file. -ENOTSUP: its @version is later. -EBADMSG: it is damaged. */
int mmap3_manifest_read(struct manifest *manifest, int fd);
void mmap3_manifest_release(struct manifest *manifest);

#endif /* MMAP3_ARCHIVE_MANIFEST_H */
