/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
#ifndef MMAP3_WRITE_INTERNAL_H
#define MMAP3_WRITE_INTERNAL_H

#include "format.h"
#include "util.h"
#include "writer.h"

/* A growing byte string. After one failed allocation it stays @failed. */
struct bytes {
	char *data;
	size_t size, capacity;
	bool failed;
};

struct writer_event {
	struct bytes attr, ids;
	char *name;
};

/**
 * struct mmap3_writer
 * @out: not yet written; it belongs at @offset
 * @infos: INFO notes that wait for the header
 * @attr_size: that of the largest attr, which all are padded to
 */
struct mmap3_writer {
	int (*sink)(void *ctx, const void *buf, size_t size, off_t offset);
	void *sink_ctx;
	int fd, error;
	bool pipe, plain, begun;
	__u64 offset;
	struct bytes out, infos;
	struct bytes features[NR_FEATURES];
	struct file_header header;
	struct writer_event *events;
	size_t nr_events, max_events, attr_size;
};

/* output.c. NULL appends zeros. */
void mmap3_bytes_add(struct bytes *b, const void *data, size_t size);
/* Append a record: its fixed part, two strings and @trailer zeros. Sets its size. */
void mmap3_bytes_record(struct bytes *b, const void *fixed, size_t size, const char *string1,
			const char *string2, size_t trailer);
int mmap3_writer_output(struct mmap3_writer *w, const void *data, size_t size, __u64 offset);

/* describe.c */
void mmap3_writer_put_attr(const struct mmap3_writer *w, struct bytes *b, size_t index);
int mmap3_writer_describe(struct mmap3_writer *w);

static inline struct note new_note(enum note_kind kind, __u64 time)
{
	struct note note;

	memset(&note, 0, sizeof(note));
	note.header.type = RECORD_NOTE;
	note.magic = NOTE_MAGIC;
	note.kind = kind;
	note.time = time;
	return note;
}

#endif /* MMAP3_WRITE_INTERNAL_H */
