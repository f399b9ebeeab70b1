/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * An archive is a tar file with a recording and the verified files that name its samples.
 * A reader opens one as it does a recording, and a symbolizer of that reader then takes its
 * files from there. An archiver writes one. All of this exists since libmmap3 0.2.
 *
 *	mmap3_reader_open()		with MMAP3_READ_FOR_ARCHIVE
 *	mmap3_archiver_new()
 *	mmap3_archiver_add()		for each record of mmap3_reader_next()
 *	mmap3_archiver_finish()
 *	mmap3_archiver_free()
 *
 * For an archive, mmap3_reader_info() also has "archive.version" and, if they were known when
 * it was written, "archive.name" and "archive.recorded_at", the latter in decimal.
 */
#ifndef MMAP3_ARCHIVE_H
#define MMAP3_ARCHIVE_H

#include <mmap3/symbols.h>

#ifdef __cplusplus
extern "C" {
#endif

struct mmap3_archiver;

/* A flag for a reader: hold a recording from a pipe in $TMPDIR, so that it can be copied. */
#define MMAP3_READ_FOR_ARCHIVE	(1U << 3)

enum mmap3_compression {
	MMAP3_COMPRESS_ZSTD,
	MMAP3_COMPRESS_GZIP,
	MMAP3_COMPRESS_XZ,
	MMAP3_COMPRESS_BZIP2,
	MMAP3_COMPRESS_NONE,
};

/**
 * struct mmap3_archiver_opts - zero means the default; so does a NULL pointer
 * @symbols: where to look for files. It must outlive the archiver.
 * @name: what the recording is called. An archive of an archive keeps the earlier name.
 * @compression: an &enum mmap3_compression
 * @copying: called before the files behind the mapping of @path are looked for
 * @lacking: called once for each @path and each @reason, which is a constant phrase for people, if
 *	something that its samples need is not in the archive or is unverified
 * @arg: passed to those two
 */
struct mmap3_archiver_opts {
	size_t sz;
	const struct mmap3_symbolizer_opts *symbols;
	const char *name;
	__u64 compression;
	void (*copying)(void *arg, const char *path, __u64 done, __u64 total);
	void (*lacking)(void *arg, const char *path, const char *reason);
	void *arg;
};

/**
 * struct mmap3_archiver_stats - the totals after mmap3_archiver_finish(); lives as long as the archiver
 * @files: the members other than the recording and the manifest
 * @bytes: the size of the archive
 */
struct mmap3_archiver_stats {
	__u64 files, bytes;
};

/*
 * Copy the recording to @fd, which stays the caller's and may be a pipe. @reader must outlive
 * the archiver, have MMAP3_READ_FOR_ARCHIVE as its only flag, and have handed out no record.
 * This fails with -EINVAL, -E2BIG or -ENOMEM. An error of writing is returned by the next call.
 */
MMAP3_API int mmap3_archiver_new(struct mmap3_reader *reader, int fd, const struct mmap3_archiver_opts *opts,
				 struct mmap3_archiver **archiver);
/* @record must be the one that the reader handed out last. */
MMAP3_API int mmap3_archiver_add(struct mmap3_archiver *archiver, const struct mmap3_record *record);
/* Find, verify and copy the files, and complete the archive. Only the three below may follow. */
MMAP3_API int mmap3_archiver_finish(struct mmap3_archiver *archiver);
/* A sentence about the error that one of those two has returned. Any error is final. */
MMAP3_API const char *mmap3_archiver_error(const struct mmap3_archiver *archiver);
MMAP3_API const struct mmap3_archiver_stats *mmap3_archiver_stats(const struct mmap3_archiver *archiver);
/* Takes NULL. */
MMAP3_API void mmap3_archiver_free(struct mmap3_archiver *archiver);

#ifdef __cplusplus
}
#endif

#endif /* MMAP3_ARCHIVE_H */
