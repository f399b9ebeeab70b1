// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The start of a recording, and the sections that file mode keeps apart from the records. */
#include <sys/stat.h>
#include <unistd.h>

#include <mmap3/archive.h>

#include "features.h"
#include "internal.h"

static bool in_file(const struct mmap3_reader *r, struct file_section s)
{
	return s.offset <= r->stats.bytes_total && s.size <= r->stats.bytes_total - s.offset;
}

/* In file mode, each attr is followed by the place of the event's IDs. */
static int read_event(struct mmap3_reader *r, __u64 offset, size_t attr_size)
{
	char attr[MAX_ATTR_SIZE + sizeof(struct file_section)];
	struct file_section ids;
	void *buf;
	int err;

	err = mmap3_input_pread(r, attr, attr_size + sizeof(ids), offset);
	if (err)
		return err;
	memcpy(&ids, attr + attr_size, sizeof(ids));
	if (!in_file(r, ids) || ids.size / 8 > MAX_IDS)
		return mmap3_fail(r, -EBADMSG, "damaged: an event's IDs lie outside the file");

	buf = malloc(ids.size + 1);
	if (!buf)
		return -ENOMEM;
	err = mmap3_input_pread(r, buf, ids.size, ids.offset);
	if (!err)
		err = mmap3_event_add(r, attr, attr_size, buf, ids.size / 8);
	free(buf);
	return err;
}

static int read_events(struct mmap3_reader *r, const struct file_header *h)
{
	__u64 attr_size = h->attr_size - sizeof(struct file_section);
	int err = 0;

	if (attr_size < PERF_ATTR_SIZE_VER0 || attr_size > MAX_ATTR_SIZE)
		return mmap3_fail(r, -EBADMSG, "damaged: the header gives events of %llu bytes",
				  h->attr_size);
	if (!in_file(r, h->attrs))
		return mmap3_fail(r, -EBADMSG, "the recording is cut short within its events");
	for (__u64 i = 0; i < h->attrs.size / h->attr_size && !err; i++)
		err = read_event(r, h->attrs.offset + i * h->attr_size, attr_size);
	return err;
}

static bool is_parsed(unsigned int feature)
{
	return feature_key(feature) || feature == FEATURE_BUILD_ID || feature == FEATURE_CMDLINE ||
	       feature == FEATURE_EVENT_DESC || feature == FEATURE_DIR_FORMAT ||
	       feature == FEATURE_CLOCK_DATA;
}

/* The records are followed by a table with the place of each feature that the header lists. */
static int read_features(struct mmap3_reader *r, const struct file_header *h)
{
	struct file_section slot = { h->data.offset + h->data.size, sizeof(slot) };

	for (unsigned int i = 0; i < NR_FEATURES; i++) {
		struct feature_blob *blob = &r->features[i];
		const void *data;
		size_t size;
		int ret = 0;

		if (!(h->features[i / 64] >> i % 64 & 1))
			continue;
		if (in_file(r, slot))
			ret = mmap3_input_pread(r, &blob->section, slot.size, slot.offset);
		blob->present = in_file(r, slot) && in_file(r, blob->section);
		slot.offset += slot.size;
		if (!blob->present)
			mmap3_damage(r, "cut short after its records: build IDs or names may be missing");

		if (!ret && is_parsed(i))
			ret = mmap3_feature_load(r, i, &data, &size);
		if (ret > 0)
			ret = mmap3_feature_parse(r, i, data, size);
		if (ret)
			return ret;
	}
	return 0;
}

static int read_file_header(struct mmap3_reader *r)
{
	struct stream *s = &r->stream;
	struct file_header h;
	int err;

	/* File mode keeps build IDs and event names at the end, so it has to seek. */
	err = s->seekable ? 0 : mmap3_input_make_seekable(r);
	if (err)
		return err;
	if (r->stats.bytes_total < sizeof(h))
		return mmap3_fail(r, -EBADMSG, "the recording is cut short within its header");
	err = mmap3_input_pread(r, &h, sizeof(h), 0);
	if (err)
		return err;
	err = read_events(r, &h);
	if (err)
		return err;
	if (h.size < sizeof(h) || h.data.offset < sizeof(h) || h.data.offset > INT64_MAX / 2)
		return mmap3_fail(r, -EBADMSG, "damaged: the header does not say where the records are");

	s->plain.end = 0;
	s->plain.pos = 0;
	s->offset = h.data.offset;
	if (!h.data.size) {
		mmap3_damage(r, "never finished: the recorder is still running, was killed or ran out of space");
	} else if (!in_file(r, h.data)) {
		mmap3_damage(r, "cut short: the header promises %llu bytes of records, in a file of %llu",
			     h.data.size, r->stats.bytes_total);
	} else {
		s->limit = h.data.offset + h.data.size;
		return read_features(r, &h);
	}
	return 0;
}

/* Read the first bytes into the window, and enough of them to tell what else a file is. */
static int begin_input(struct mmap3_reader *r, __u64 start[2])
{
	struct stream *s = &r->stream;
	struct stat st;
	int ret;

	if (fstat(s->fd, &st))
		return -errno;
	if (S_ISDIR(st.st_mode))
		return mmap3_fail(r, -EISDIR, "this is a directory, and has no recording called 'data'");
	s->limit = ~0ULL;
	s->seekable = S_ISREG(st.st_mode) && st.st_size && !lseek(s->fd, 0, SEEK_CUR);
	r->stats.bytes_total = s->seekable ? st.st_size : 0;

	start[0] = 0;
	ret = mmap3_input_need(r, 2 * sizeof(*start));
	if (ret > 0)
		memcpy(start, window_data(&s->plain), 2 * sizeof(*start));
	if (ret > 0 && start[0] != FILE_MAGIC)
		ret = mmap3_input_need(r, SIGNATURE_SIZE);
	return min(ret, 0);
}

static int read_pipe_header(struct mmap3_reader *r)
{
	if (r->flags & MMAP3_READ_FOR_ARCHIVE && !r->stream.seekable) {
		int err = mmap3_input_make_seekable(r);

		r->stream.offset = PIPE_HEADER_SIZE;
		return err;
	}
	r->stream.plain.pos += PIPE_HEADER_SIZE;
	return 0;
}

int mmap3_read_header(struct mmap3_reader *r)
{
	const struct window *w = &r->stream.plain;
	__u64 start[2];
	int err;

	err = begin_input(r, start);
	if (!err && start[0] != FILE_MAGIC && mmap3_may_be_archive(window_data(w), window_size(w))) {
		err = mmap3_enter_archive(r);
		if (!err)
			err = begin_input(r, start);
	}
	if (err)
		return err;
	if (start[0] != FILE_MAGIC)
		return mmap3_refuse(r, window_data(w), window_size(w));
	return start[1] == PIPE_HEADER_SIZE ? read_pipe_header(r) : read_file_header(r);
}
