/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Writes to a descriptor, through io_uring or plainly, without hanging on a stalled one. */
#ifndef MMAP3_SESSION_SINK_H
#define MMAP3_SESSION_SINK_H

#include <liburing.h>

#include "base/bytes.h"
#include "internal.h"

struct sink {
	struct mmap3_session *s;
	struct io_uring uring;
	int fd;
	/* The descriptor's flags to restore, or -1. */
	int saved_flags;
	bool has_uring, is_stream, warned;
	/* Whether the file has O_DIRECT, which cannot write from a ring. @copy then has the bytes. */
	bool direct;
	struct bytes copy;
	/* Whether blocks are allocated before they are written, and up to which offset. */
	bool allocates;
	off_t allocated;
	/* When the last bytes went out, and when the wait for more ends. */
	__u64 last_progress, deadline;
	/* When a request to stop was noticed, and how many there had been when the wait was announced. */
	__u64 stopped_at;
	int stops_at_notice;
};

/* @fd stays the caller's. @own_file: the session has created it, and writes it at offsets. */
void mmap3_sink_open(struct sink *sink, struct mmap3_session *s, int fd, bool own_file);
void mmap3_sink_close(struct sink *sink);

/*
 * Write all of @iov, which this changes, at @offset or with -1 in sequence. Errors
 * are not logged. -ETIMEDOUT: it stalled, and the session has been told to stop.
 */
int mmap3_sink_write(struct sink *sink, struct iovec *iov, size_t nr, off_t offset);

#endif /* MMAP3_SESSION_SINK_H */
