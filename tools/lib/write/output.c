// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Buffering, and getting bytes to the descriptor. */
#include <poll.h>
#include <unistd.h>

#include "internal.h"

#define FLUSH_SIZE (256 << 10)

void mmap3_writer_set_sink(struct mmap3_writer *w,
			   int (*sink)(void *ctx, const void *buf, size_t size, off_t offset),
			   void *ctx)
{
	w->sink = sink;
	w->sink_ctx = ctx;
}

int mmap3_writer_output(struct mmap3_writer *w, const void *data, size_t size, __u64 offset)
{
	if (w->sink && size && !w->error) {
		w->error = w->sink(w->sink_ctx, data, size, w->pipe ? -1 : (off_t)offset);
		return w->error;
	}
	for (size_t done = 0; done < size && !w->error;) {
		const char *rest = (const char *)data + done;
		ssize_t n = w->pipe ? write(w->fd, rest, size - done) :
				      pwrite(w->fd, rest, size - done, offset + done);

		if (n > 0)
			done += n;
		else if (n < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ .fd = w->fd, .events = POLLOUT }, 1, -1);
		else if (!n || errno != EINTR)
			w->error = n ? -errno : -ENOSPC;
	}
	return w->error;
}

int mmap3_writer_flush(struct mmap3_writer *w)
{
	if (w->out.failed && !w->error)
		w->error = -ENOMEM;
	mmap3_writer_output(w, w->out.data, w->out.size, w->offset);
	w->offset += w->out.size;
	w->out.size = 0;
	return w->error;
}

int mmap3_writer_error(const struct mmap3_writer *w)
{
	return w->error;
}

int mmap3_writer_appended(struct mmap3_writer *w)
{
	return w->out.size >= FLUSH_SIZE || w->out.failed ? mmap3_writer_flush(w) : w->error;
}

int mmap3_writer_write(struct mmap3_writer *w, const void *records, size_t size)
{
	if (!w->begun)
		return -EINVAL;
	bytes_add(&w->out, records, size);
	return mmap3_writer_appended(w);
}

int mmap3_writer_write_through(struct mmap3_writer *w, const void *records, size_t size)
{
	mmap3_writer_flush(w);
	mmap3_writer_output(w, records, size, w->offset);
	w->offset += size;
	return w->error;
}

int mmap3_writer_reserve(struct mmap3_writer *w, size_t size, off_t *offset)
{
	int err = w->begun ? mmap3_writer_flush(w) : -EINVAL;

	if (err)
		return err;
	*offset = w->pipe ? -1 : (off_t)w->offset;
	w->offset += size;
	return 0;
}

__u64 mmap3_writer_size(const struct mmap3_writer *w)
{
	return w->offset + w->out.size;
}
