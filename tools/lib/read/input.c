// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Getting a recording's bytes from its descriptor. They are read and not mapped,
 * because the file may shrink meanwhile, and memory use must not grow with its size.
 */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "archive/contents.h"
#include "base/files.h"
#include "base/write-all.h"
#include "internal.h"

static int read_failed(struct mmap3_reader *r)
{
	return mmap3_fail(r, -errno, "cannot read: %m");
}

int mmap3_input_pread(struct mmap3_reader *r, void *buf, size_t size, __u64 offset)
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

int mmap3_input_need(struct mmap3_reader *r, size_t size)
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
			n = pread(s->part < 0 ? s->fd : s->part, w->chunk->data + w->end, room, s->offset);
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

/* Raise @count past the part that has this name, if it is that of one. */
static unsigned int count_part(unsigned int count, const char *name)
{
	unsigned short number;
	char more;

	return sscanf(name, "data.%hu%c", &number, &more) == 1 ? max(count, number + 1U) : count;
}

unsigned int mmap3_input_count_parts(const struct mmap3_reader *r)
{
	struct dirent **entries = NULL;
	unsigned int count = 1;

	if (r->archive) {
		table_for_each(member, &r->archive->manifest.members)
			count = count_part(count, member->name);
		return count;
	}
	for (int nr = scandirat(r->stream.dir, ".", &entries, NULL, NULL); nr-- > 0;) {
		count = count_part(count, entries[nr]->d_name);
		free(entries[nr]);
	}
	free(entries);
	return count;
}

int mmap3_input_open_part(const struct mmap3_reader *r, unsigned int number, char name[PART_NAME_SIZE])
{
	snprintf(name, PART_NAME_SIZE, "data.%u", number);
	return r->archive ? contents_open_named(r->archive, name) : mmap3_open_regular_at(r->stream.dir, name, 0);
}

int mmap3_input_next_part(struct mmap3_reader *r)
{
	struct stream *s = &r->stream;
	char name[PART_NAME_SIZE];

	if (s->has_parts && !s->nr_parts)
		s->nr_parts = mmap3_input_count_parts(r);
	do {
		close_fd(&s->part);
		if (s->next_part == s->nr_parts)
			return 0;
		s->part = mmap3_input_open_part(r, s->next_part++, name);
		if (s->part == -ENOENT)
			mmap3_damage(r, "incomplete: %s is missing", name);
	} while (s->part == -ENOENT);
	if (s->part < 0)
		return mmap3_fail(r, s->part, "cannot open %s: %s", name, strerror(-s->part));

	s->offset = 0;
	s->limit = ~0ULL;
	r->stats.bytes_total = max(lseek(s->part, 0, SEEK_END), (off_t)1);
	return 1;
}

void mmap3_input_replace(struct mmap3_reader *r, int fd)
{
	struct stream *s = &r->stream;

	if (s->own_fd)
		close(s->fd);
	s->fd = fd;
	s->own_fd = fd >= 0;
	s->offset = 0;
	s->plain.pos = 0;
	s->plain.end = 0;
}

int mmap3_input_make_seekable(struct mmap3_reader *r)
{
	const char *dir = secure_getenv("TMPDIR") ?: "/tmp";
	struct stream *s = &r->stream;
	int fd, err, more = 0;
	char name[4096];

	snprintf(name, sizeof(name), "%s/mmap3-XXXXXX", dir);
	fd = mkostemp(name, O_CLOEXEC);
	err = fd < 0 || unlink(name) ? -errno : 0;
	while (!err && (more = mmap3_input_need(r, 1)) > 0) {
		err = write_all(fd, window_data(&s->plain), window_size(&s->plain));
		s->plain.pos = s->plain.end;
	}

	r->stats.bytes_total = s->offset;
	mmap3_input_replace(r, fd);
	s->seekable = true;
	if (err)
		return mmap3_fail(r, err, "cannot hold a piped recording in %s: %s", dir,
				  strerror(-err));
	return more;
}
