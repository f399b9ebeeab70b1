/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Writing an archive. Each file is added as soon as it has been verified, since it may change
 * later, and so the manifest comes last. The first error ends all writing, and is kept.
 */
#ifndef MMAP3_ARCHIVE_PACKER_H
#define MMAP3_ARCHIVE_PACKER_H

#include <mmap3/archive.h>

#include "manifest.h"

struct packer;

/*
 * Two files with the same identity have the same bytes. If @ino is 0, it is unknown.
 * @is_constant says that the file is never written to, even if its times move.
 */
struct file_identity {
	__u64 dev, ino, time;
	bool is_constant;
};

static inline bool same_identity(const struct file_identity *a, const struct file_identity *b)
{
	return a->dev == b->dev && a->ino == b->ino && a->time == b->time;
}

/* Only a lack of memory gives NULL. @fd stays the caller's. */
struct packer *mmap3_packer_new(int fd, enum mmap3_compression compression);
/* Takes NULL. */
void mmap3_packer_free(struct packer *packer);
/* For the caller to describe the recording in */
struct manifest *mmap3_packer_manifest(struct packer *packer);

/* Add the recording or, if @part is not NULL, the file of that name in its directory. */
void mmap3_pack_recording(struct packer *packer, int fd, const char *part);
/* Add what a file has now, though it may be growing. Returns the member's number, or 0 after an error. */
__u32 mmap3_pack_log(struct packer *packer, int fd, const char *name);
/* The same for a file that must not change. It is added only once. */
__u32 mmap3_pack_file(struct packer *packer, int fd, const char *name, const struct file_identity *identity);
void mmap3_pack_outcome(struct packer *packer, const struct outcome *outcome);
/* Add the manifest, and end the tar file. */
void mmap3_packer_finish(struct packer *packer);

/* 0, or the first error, for which *@why is set to a sentence */
int mmap3_packer_error(const struct packer *packer, const char **why);
/* The number of files other than the recording, and the bytes that were written to the descriptor */
void mmap3_packer_totals(const struct packer *packer, __u64 *files, __u64 *bytes);

#endif /* MMAP3_ARCHIVE_PACKER_H */
