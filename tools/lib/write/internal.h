/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the files of the writer share. */
#ifndef MMAP3_WRITE_INTERNAL_H
#define MMAP3_WRITE_INTERNAL_H

#include <zstd.h>

#include "writer.h"

struct writer_event {
	struct bytes attr, ids;
	char *name;
};

/**
 * struct mmap3_writer
 * @model: the writer whose header this one has, or NULL
 * @out: bytes that are not written yet; they belong at @offset
 * @infos: INFO notes, which are held back until the header is written
 * @attr_size: the size of the largest attr; mmap3_writer_begin() pads the others to it
 * @frame: room for one compressed slice; with @zstd, NULL unless there is a @level
 */
struct mmap3_writer {
	int (*sink)(void *ctx, const void *buf, size_t size, off_t offset);
	void *sink_ctx;
	int fd, error;
	bool pipe, plain, headless, begun;
	const struct mmap3_writer *model;
	__u64 offset, clock_offset;
	struct bytes out, infos;
	struct bytes features[NR_FEATURES];
	struct file_header header;
	struct writer_event *events;
	size_t nr_events, max_events, attr_size;
	ZSTD_CCtx *zstd;
	void *frame;
	int level;
};

static inline const struct perf_event_attr *first_attr(const struct mmap3_writer *w)
{
	return (const void *)w->events[0].attr.data;
}

/* output.c */
/* Write at once, bypassing @out. A pipe ignores @offset. */
int mmap3_writer_output(struct mmap3_writer *w, const void *data, size_t size, __u64 offset);
/* mmap3_writer_write() for many records, which it does not copy */
int mmap3_writer_write_through(struct mmap3_writer *w, const void *records, size_t size);
/* Call after appending to @out. Flushes it if it is large, and returns the writer's error. */
int mmap3_writer_appended(struct mmap3_writer *w);

/* describe.c: fill in @infos and @features */
int mmap3_writer_describe(struct mmap3_writer *w);

#endif /* MMAP3_WRITE_INTERNAL_H */
