/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Reading the records that the recorder has added to its file, in the order in which they are stored. */
#ifndef MMAP3_CAPTURE_TAIL_H
#define MMAP3_CAPTURE_TAIL_H

#include <zstd.h>

#include "format/perf-data.h"

/* It holds two records of the largest size. */
#define TAIL_BUFFER_SIZE	(128 * 1024)

/**
 * struct tail - zero it, and set the first four members
 * @visit: is called with @arg for each record, but not for a compressed one as such
 * @pos: the offset in @fd of the next record
 * @nr_unpacked: how many bytes of a record @unpacked has so far
 */
struct tail {
	void (*visit)(void *arg, const struct perf_event_header *header);
	void *arg;
	int fd;
	__u64 pos;
	ZSTD_DStream *zstd;
	size_t nr_unpacked;
	__u64 plain[TAIL_BUFFER_SIZE / 8], unpacked[TAIL_BUFFER_SIZE / 8];
};

/* The file has whole records up to @end. What cannot be read is skipped in silence. */
void mmap3_tail_read(struct tail *tail, __u64 end);
void mmap3_tail_release(struct tail *tail);

#endif /* MMAP3_CAPTURE_TAIL_H */
