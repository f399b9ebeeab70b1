/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A converter rewrites a reader's records as a recording that unpatched perf
 * reads: MMAP3 becomes MMAP2, and MUNMAP is left out. Since libmmap3 0.2.
 *
 *	mmap3_converter_new()
 *	mmap3_converter_add()		for each record of mmap3_reader_next()
 *	mmap3_converter_finish()
 *	mmap3_converter_free()
 *
 * After a write error, every later call returns that error.
 */
#ifndef MMAP3_CONVERT_H
#define MMAP3_CONVERT_H

#include <mmap3/reader.h>

#ifdef __cplusplus
extern "C" {
#endif

struct mmap3_converter;

/* Write pipe mode. It is also used for a descriptor that is not at the start of a file. */
#define MMAP3_CONVERT_PIPE	(1U << 0)

/**
 * struct mmap3_converter_opts - zero means the default; so does a NULL pointer
 * @flags: MMAP3_CONVERT_*
 */
struct mmap3_converter_opts {
	size_t sz;
	__u64 flags;
};

/**
 * struct mmap3_conversion_stats - totals so far; lives as long as the converter
 * @dropped: records of hardware traces and of unknown types, which were left out
 */
struct mmap3_conversion_stats {
	__u64 dropped;
};

/* Write the header to @fd, which stays the caller's. @reader must outlive the converter. */
MMAP3_API int mmap3_converter_new(struct mmap3_reader *reader, int fd,
				  const struct mmap3_converter_opts *opts,
				  struct mmap3_converter **converter);
/* @record must be the one that the reader handed out last. */
MMAP3_API int mmap3_converter_add(struct mmap3_converter *converter,
				  const struct mmap3_record *record);
/* Write what is buffered, and complete the recording. */
MMAP3_API int mmap3_converter_finish(struct mmap3_converter *converter);
MMAP3_API const struct mmap3_conversion_stats *mmap3_converter_stats(const struct mmap3_converter *c);
/* Takes NULL. */
MMAP3_API void mmap3_converter_free(struct mmap3_converter *converter);

#ifdef __cplusplus
}
#endif

#endif /* MMAP3_CONVERT_H */
