/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* As much of the protocol buffer encoding as pprof needs, written out with gzip. */
#ifndef MMAP3_PROTOBUF_H
#define MMAP3_PROTOBUF_H

#include <zlib.h>

#include "cli/cli.h"

struct message {
	__u8 *bytes;
	size_t len, alloc;
};

/* @top is the outermost message. It has no length field, and so can be written in pieces. */
struct message_stream {
	struct message top;
	z_stream zlib;
	FILE *out;
};

void message_varint(struct message *m, __u64 value);
void message_number(struct message *m, unsigned int field, __u64 value);
void message_bytes(struct message *m, unsigned int field, const void *bytes, size_t len);
void message_nest(struct message *m, unsigned int field, struct message *inner);

void stream_begin(struct message_stream *stream, FILE *out);
void stream_drain(struct message_stream *stream);
void stream_end(struct message_stream *stream);

#endif /* MMAP3_PROTOBUF_H */
