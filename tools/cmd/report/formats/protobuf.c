// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "protobuf.h"

#define WIRE_VARINT	0
#define WIRE_BYTES	2
#define MAX_VARINT	10

#define GZIP_WINDOW	(MAX_WBITS + 16)
#define MEMORY_LEVEL	8
#define DRAIN_SIZE	65536

void message_varint(struct message *m, __u64 value)
{
	must_grow(&m->bytes, &m->alloc, m->len + MAX_VARINT, 1);
	for (; value > 0x7f; value >>= 7)
		m->bytes[m->len++] = value | 0x80;
	m->bytes[m->len++] = value;
}

void message_number(struct message *m, unsigned int field, __u64 value)
{
	message_varint(m, field << 3 | WIRE_VARINT);
	message_varint(m, value);
}

void message_bytes(struct message *m, unsigned int field, const void *bytes, size_t len)
{
	message_varint(m, field << 3 | WIRE_BYTES);
	message_varint(m, len);
	must_grow(&m->bytes, &m->alloc, m->len + len, 1);
	if (len)
		memcpy(m->bytes + m->len, bytes, len);
	m->len += len;
}

/* Empties @inner, for the next use. */
void message_nest(struct message *m, unsigned int field, struct message *inner)
{
	message_bytes(m, field, inner->bytes, inner->len);
	inner->len = 0;
}

void stream_begin(struct message_stream *stream, FILE *out)
{
	*stream = (struct message_stream){ .out = out };
	if (deflateInit2(&stream->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY))
		must(NULL);
}

static void compress_top(struct message_stream *stream, int flush)
{
	__u8 buf[16384] = {};

	stream->zlib.next_in = stream->top.bytes;
	stream->zlib.avail_in = stream->top.len;
	do {
		stream->zlib.next_out = buf;
		stream->zlib.avail_out = sizeof(buf);
		deflate(&stream->zlib, flush);
		fwrite(buf, 1, sizeof(buf) - stream->zlib.avail_out, stream->out);
	} while (!stream->zlib.avail_out);
	stream->top.len = 0;
}

void stream_drain(struct message_stream *stream)
{
	if (stream->top.len >= DRAIN_SIZE)
		compress_top(stream, Z_NO_FLUSH);
}

void stream_end(struct message_stream *stream)
{
	compress_top(stream, Z_FINISH);
	deflateEnd(&stream->zlib);
	free(stream->top.bytes);
}
