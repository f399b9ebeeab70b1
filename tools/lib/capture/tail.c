// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <unistd.h>

#include "format/decode.h"
#include "tail.h"

typedef void (*record_fn)(struct tail *tail, const struct perf_event_header *header);

/* Go through the whole records among the @size bytes of @buf, and return their size. */
static inline size_t scan(struct tail *tail, const __u64 *buf, size_t size, record_fn fn)
{
	size_t pos = 0;

	while (size - pos >= sizeof(struct perf_event_header)) {
		const struct perf_event_header *header = (const void *)&buf[pos / 8];

		if (!header->size || header->size % 8 || header->size > size - pos)
			break;
		fn(tail, header);
		pos += header->size;
	}
	return pos;
}

static void pass_on(struct tail *tail, const struct perf_event_header *header)
{
	tail->visit(tail->arg, header);
}

static void unpack(struct tail *tail, const struct perf_event_header *header)
{
	ZSTD_inBuffer in = {};
	bool more = true;

	if (!tail->zstd)
		tail->zstd = ZSTD_createDStream();
	if (!tail->zstd || !mmap3_decode_compressed(header, header->size, &in.src, &in.size))
		return;
	while (more && tail->nr_unpacked < sizeof(tail->unpacked)) {
		ZSTD_outBuffer out = { tail->unpacked, sizeof(tail->unpacked), tail->nr_unpacked };
		size_t scanned;

		if (ZSTD_isError(ZSTD_decompressStream(tail->zstd, &out, &in)))
			return;
		scanned = scan(tail, tail->unpacked, out.pos, pass_on);
		tail->nr_unpacked = out.pos - scanned;
		memmove(tail->unpacked, (char *)tail->unpacked + scanned, tail->nr_unpacked);
		more = in.pos < in.size || out.pos == out.size;
	}
}

static void take_stored(struct tail *tail, const struct perf_event_header *header)
{
	if (header->type == RECORD_COMPRESSED || header->type == RECORD_COMPRESSED2)
		unpack(tail, header);
	else
		pass_on(tail, header);
}

void mmap3_tail_read(struct tail *tail, __u64 end)
{
	for (size_t scanned = 1; tail->pos < end && scanned; tail->pos += scanned) {
		ssize_t got = pread(tail->fd, tail->plain, min(end - tail->pos, (__u64)sizeof(tail->plain)), tail->pos);

		scanned = got > 0 ? scan(tail, tail->plain, got, take_stored) : 0;
	}
}

void mmap3_tail_release(struct tail *tail)
{
	ZSTD_freeDStream(tail->zstd);
}
