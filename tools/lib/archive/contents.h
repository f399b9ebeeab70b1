/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* An archive that has been unpacked, and checked against its manifest. */
#ifndef MMAP3_ARCHIVE_CONTENTS_H
#define MMAP3_ARCHIVE_CONTENTS_H

#include <sys/types.h>

#include "manifest.h"
#include "spool.h"

/* A zeroed one is empty. @extents has the place of each of the manifest's members. */
struct contents {
	struct manifest manifest;
	struct spool spool;
	struct extent *extents;
};

/* @read sets *@bytes to the next piece of the archive, and returns its size, 0 at the end, or -1. */
struct archive_input {
	ssize_t (*read)(void *arg, const void **bytes);
	void *arg;
};

#define UNPACK_ERROR_SIZE	256

/*
 * On failure @why has a sentence, unless the input is no tar file at all: then it is empty.
 * Release @contents in either case.
 */
int mmap3_unpack(struct contents *contents, const struct archive_input *input, char why[UNPACK_ERROR_SIZE]);

/* A new descriptor of the member with this number. 0 gives -ENOENT. */
static inline int contents_open(const struct contents *contents, __u32 member)
{
	return member ? mmap3_extent_open(&contents->extents[member - 1]) : -ENOENT;
}

static inline int contents_open_named(const struct contents *contents, const char *name)
{
	return contents_open(contents, mmap3_manifest_member(&contents->manifest, name));
}

static inline const char *contents_name(const struct contents *contents, __u32 member)
{
	return contents->manifest.members.items[member - 1].name;
}

static inline void contents_release(struct contents *contents)
{
	mmap3_manifest_release(&contents->manifest);
	mmap3_spool_release(&contents->spool);
	free(contents->extents);
}

#endif /* MMAP3_ARCHIVE_CONTENTS_H */
