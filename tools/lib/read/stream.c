// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Cut a recording's bytes into records, unpacking the compressed ones. It reads
 * and does not map: a file may shrink under us, and memory must not follow its size.
 */
#include <poll.h>
#include <unistd.h>
#include <zstd_errors.h>

#include "internal.h"

/* With less room than this, go on in a new chunk. */
#define MIN_READ 4096

static int read_failed(struct mmap3_reader *r)
{
	return mmap3_fail(r, -errno, "cannot read: %m");
}

int mmap3_stream_pread(struct mmap3_reader *r, void *buf, size_t size, __u64 offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t n = pread(r->stream.fd, (char *)buf + done, size - done, offset + done);

		if (!n)
			return mmap3_fail(r, -EIO, "the file shrank while it was being read");
		if (n < 0 && errno != EINTR)
			return read_failed(r);
		done += max(n, 0);
	}
	return 0;
}

int mmap3_stream_need(struct mmap3_reader *r, size_t size)
{
	struct stream *s = &r->stream;
	struct window *w = &s->plain;

	while (window_size(w) < size) {
		int err = mmap3_window_reserve(&r->queue, w, MIN_READ);
		size_t room = min((__u64)CHUNK_SIZE - w->end, s->limit - s->offset);
		ssize_t n;

		if (err)
			return err;
		if (s->seekable)
			n = pread(s->fd, w->chunk->data + w->end, room, s->offset);
		else
			n = read(s->fd, w->chunk->data + w->end, room);

		if (!n)
			return 0;
		if (n < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ .fd = s->fd, .events = POLLIN }, 1, -1);
		else if (n < 0 && errno != EINTR)
			return read_failed(r);
		w->end += max(n, 0);
		s->offset += max(n, 0);
		r->stats.bytes_read = s->offset;
	}
	return 1;
}

/* The header at the window's start, if it is there; else one of a size that is not. */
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

	if (window_size(&s->plain) || window_size(&s->unpacked))
		mmap3_damage(r, "cut short within a record, at byte %llu", position(s));
	if (r->expect_end)
		mmap3_damage(r, "never finished: the recorder was killed or ran out of space");
	s->ended = true;
	return 0;
}

static int admit(struct mmap3_reader *r, struct window *w, size_t size)
{
	int err = w->pos % 8 ? mmap3_admit_copy(r, window_data(w), size, NULL, 0) :
			       mmap3_admit(r, w);

	w->pos += size;
	return err;
}

/* One zstd stream runs through all compressed records, and cuts the records in it anywhere. */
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
	size_t skip = sizeof(h);
	__u64 size = h.size - skip;

	/* The second form is padded, and so states its size. */
	if (h.type == RECORD_COMPRESSED2) {
		if (size >= sizeof(size))
			memcpy(&size, record + skip, sizeof(size));
		skip += sizeof(size);
		if (h.size < skip || size > h.size - skip) {
			mmap3_malformed(r, h.type);
			return end(r);
		}
	}
	s->zstd = s->zstd ?: ZSTD_createDStream();
	s->packed.src = record + skip;
	s->packed.size = size;
	s->packed.pos = 0;
	s->unpacking = size;
	return s->zstd ? 0 : -ENOMEM;
}

/* Consume data that follows a record without being counted in its size. */
static int payload(struct mmap3_reader *r, __u64 size, struct feature_blob *keep)
{
	struct window *w = &r->stream.plain;
	size_t capacity = 0;

	while (size) {
		int ret = mmap3_stream_need(r, 1);
		size_t n = min(size, (__u64)window_size(w));

		if (!ret)
			mmap3_damage(r, "cut short within trace data");
		if (ret <= 0)
			return ret ?: end(r);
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

static int after_record(struct mmap3_reader *r, const char *record, struct perf_event_header h)
{
	struct feature_blob *formats = &r->features[FEATURE_TRACING_DATA];
	__u64 size64;
	__u32 size32;

	if (h.type == RECORD_COMPRESSED || h.type == RECORD_COMPRESSED2)
		return begin_unpacking(r, record, h);
	if (h.type == RECORD_AUXTRACE && h.size >= sizeof(h) + sizeof(size64)) {
		memcpy(&size64, record + sizeof(h), sizeof(size64));
		return payload(r, size64, NULL);
	}
	if (h.type == RECORD_TRACING_DATA && h.size >= sizeof(h) + sizeof(size32)) {
		bool keep = !formats->data && !formats->section.size;

		memcpy(&size32, record + sizeof(h), sizeof(size32));
		return payload(r, size32, keep && size32 <= MAX_FEATURE_SIZE ? formats : NULL);
	}
	return 0;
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
		ret = mmap3_stream_need(r, h.size);
		return ret ? min(ret, 0) : end(r);
	}

	record = window_data(w);
	ret = admit(r, w, h.size);
	if (likely(ret || h.type < RECORD_USER_START || w != &s->plain))
		return ret;
	return after_record(r, record, h);
}

void mmap3_stream_free(struct mmap3_reader *r)
{
	struct stream *s = &r->stream;

	chunk_put(&r->queue, s->plain.chunk);
	chunk_put(&r->queue, s->unpacked.chunk);
	ZSTD_freeDStream(s->zstd);
	if (s->own_fd)
		close(s->fd);
}
