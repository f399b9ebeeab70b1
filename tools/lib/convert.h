/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Rewrite what a reader hands out as a recording that unpatched perf reads. */
#ifndef MMAP3_CONVERT_H
#define MMAP3_CONVERT_H

#include <mmap3/reader.h>

/* @dropped: records that perf could have used, or that we do not know */
struct converter {
	struct mmap3_reader *reader;
	struct mmap3_writer *writer;
	__u64 written, dropped, reported_lost;
};

/* Call end whatever happens, with the error so far; it returns the first one. */
int mmap3_convert_begin(struct converter *c, struct mmap3_reader *reader, int fd, bool pipe);
int mmap3_convert_record(struct converter *c, const struct mmap3_record *rec);
int mmap3_convert_end(struct converter *c, int err);

#endif /* MMAP3_CONVERT_H */
