/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A keeper for a recording that goes to a series of files, or stays in memory. Its first thread
 * is fed with records. Its second makes the final pass over each file that has been finished.
 * None of these calls waits for either. mmap3_keeper_notify() and _finish() apply as ever.
 */
#ifndef MMAP3_CAPTURE_SERIES_H
#define MMAP3_CAPTURE_SERIES_H

#include <mmap3/symbols.h>

/* @opts->recording is not used. @clock_offset is the one that the files state. */
int mmap3_keeper_start_series(const struct mmap3_keeper_opts *opts, __u64 clock_offset,
			      struct mmap3_keeper **keeper);

/* Of a sample, the pid is enough. @keeper may be NULL. */
void mmap3_keeper_feed(struct mmap3_keeper *keeper, const void *records, size_t size);

/* Takes over @fd. Returns false if too many files are waiting already, which the last may ignore. */
bool mmap3_keeper_add_file(struct mmap3_keeper *keeper, int fd, bool last);

#endif /* MMAP3_CAPTURE_SERIES_H */
