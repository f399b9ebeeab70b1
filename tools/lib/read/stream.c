// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Cutting a recording's bytes into records, and unpacking the compressed ones. */
#include <unistd.h>
#include <zstd_errors.h>

#include "base/files.h"
#include "internal.h"

/* The header at the start of the window. If it is incomplete, a dummy that makes us read more. */
static struct perf_event_header peek(const struct window *w)
{
	struct perf_event_header header = { .size = sizeof(header) };

	if (window_size(w) >= sizeof(header))
		memcpy(&header, window_data(w), sizeof(header));
	return header;
}

static __u64 position(const struct stream *s)
{
	return s->offset - window_size(&s->plain);
}

static int end(struct mmap3_reader *r)
{
	struct stream *s = &r->stream;
	int more;

	if (window_size(&s->plain) || window_size(&s->unpacked))
		mmap3_damage(r, "cut short within a record, at byte %llu", position(s));
	if (r->expect_end)
		mmap3_damage(r, "never finished: the recorder was killed or ran out of space");
	s->plain.pos = s->plain.end;
	s->unpacked.pos = s->unpacked.end;
	s->unpacking = false;
	/* Each part is compressed by itself. */
	ZSTD_freeDStream(s->zstd);
	s->zstd = NULL;
	more = mmap3_input_next_part(r);
	s->ended = more <= 0;
	return min(more, 0);
}

static int consume_record(struct mmap3_reader *r, struct window *w, size_t size)
{
	int err = w->pos % 8 ? mmap3_enqueue_copy(r, window_data(w), size, NULL, 0) :
			       mmap3_enqueue(r, w);

	w->pos += size;
	return err;
}

/* All compressed records form one zstd stream. A record inside it may span two of them. */
static int unpack(struct mmap3_reader *r)
{
	struct stream *s = &r->stream;
	struct window *w = &s->unpacked;
	int err = mmap3_window_reserve(&r->queue, w, MIN_READ);
	ZSTD_outBuffer out = { .size = CHUNK_SIZE };
	size_t ret;

	if (err)
		return err;
	out.dst = w->chunk->data;
	out.pos = w->end;
	ret = ZSTD_decompressStream(s->zstd, &out, &s->packed);
	if (ZSTD_getErrorCode(ret) == ZSTD_error_memory_allocation)
		return -ENOMEM;
	if (ZSTD_isError(ret)) {
		mmap3_damage(r, "damaged: the compressed record before byte %llu: %s", position(s),
			     ZSTD_getErrorName(ret));
		return end(r);
	}
	w->end = out.pos;
	s->unpacking = s->packed.pos < s->packed.size || out.pos == out.size;
	return 0;
}

static int begin_unpacking(struct mmap3_reader *r, const char *record, struct perf_event_header h)
{
	struct stream *s = &r->stream;

	if (!mmap3_decode_compressed(record, h.size, &s->packed.src, &s->packed.size)) {
		mmap3_malformed(r, h.type);
		return end(r);
	}
	s->packed.pos = 0;
	s->unpacking = s->packed.size;
	if (!s->zstd)
		s->zstd = ZSTD_createDStream();
	return s->zstd ? 0 : -ENOMEM;
}

/* Consume the trace data that follows a record. It is stored in @keep, unless that is NULL. */
static int consume_payload(struct mmap3_reader *r, __u64 size, struct feature_blob *keep)
{
	struct window *w = &r->stream.plain;
	size_t capacity = 0;

	while (size) {
		int ret = mmap3_input_need(r, 1);
		size_t n = min(size, (__u64)window_size(w));

		if (ret < 0)
			return ret;
		if (!ret) {
			mmap3_damage(r, "cut short within trace data");
			return end(r);
		}
		if (keep) {
			if (mmap3_grow(&keep->data, &capacity, keep->section.size + n, 1))
				return -ENOMEM;
			memcpy((char *)keep->data + keep->section.size, window_data(w), n);
			keep->section.size += n;
			keep->present = n == size;
		}
		w->pos += n;
		size -= n;
	}
	return 0;
}

/* Some of perf's own records hold further records, or are followed by trace data. */
static int after_user_record(struct mmap3_reader *r, const char *record, struct perf_event_header h)
{
	struct feature_blob *formats = &r->features[FEATURE_TRACING_DATA];
	__u64 size = mmap3_decode_payload_size(record, h.size);
	bool keep;

	if (h.type == RECORD_COMPRESSED || h.type == RECORD_COMPRESSED2)
		return begin_unpacking(r, record, h);

	/* The first description of the tracepoints is kept, for conversion. */
	keep = h.type == RECORD_TRACING_DATA && size <= MAX_FEATURE_SIZE && !formats->data &&
	       !formats->section.size;
	return consume_payload(r, size, keep ? formats : NULL);
}

int mmap3_stream_step(struct mmap3_reader *r)
{
	struct stream *s = &r->stream;
	struct window *w = &s->unpacked;
	struct perf_event_header h = peek(w);
	const char *record;
	int ret;

	if (window_size(w) < h.size) {
		if (s->unpacking)
			return unpack(r);
		w = &s->plain;
		h = peek(w);
	}
	if (unlikely(h.size < sizeof(h))) {
		mmap3_damage(r, "damaged: a record of %u bytes at byte %llu", h.size, position(s));
		return end(r);
	}
	if (unlikely(window_size(w) < h.size)) {
		ret = mmap3_input_need(r, h.size);
		return ret ? min(ret, 0) : end(r);
	}

	record = window_data(w);
	ret = consume_record(r, w, h.size);
	if (likely(ret || h.type < RECORD_USER_START || w != &s->plain))
		return ret;
	return after_user_record(r, record, h);
}

void mmap3_stream_free(struct mmap3_reader *r)
{
	struct stream *s = &r->stream;

	chunk_put(&r->queue, s->plain.chunk);
	chunk_put(&r->queue, s->unpacked.chunk);
	ZSTD_freeDStream(s->zstd);
	close_fd(&s->part);
	close_fd(&s->dir);
	if (s->own_fd)
		close(s->fd);
}
