// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* What comes before and after the records, in file mode and in pipe mode. */
#include <fcntl.h>
#include <unistd.h>

#include "internal.h"

int mmap3_writer_new(int fd, unsigned int flags, struct mmap3_writer **writer)
{
	int mode = fcntl(fd, F_GETFL);
	struct mmap3_writer *w;

	if (mode < 0)
		return -errno;
	w = calloc(1, sizeof(*w));
	if (!w)
		return -ENOMEM;
	w->fd = fd;
	w->pipe = flags & MMAP3_WRITE_PIPE || mode & O_APPEND || lseek(fd, 0, SEEK_CUR);
	w->plain = flags & MMAP3_WRITE_PLAIN;
	*writer = w;
	return 0;
}

void mmap3_writer_free(struct mmap3_writer *w)
{
	if (!w)
		return;
	for (size_t i = 0; i < w->nr_events; i++) {
		free(w->events[i].attr.data);
		free(w->events[i].ids.data);
		free(w->events[i].name);
	}
	for (size_t i = 0; i < NR_FEATURES; i++)
		free(w->features[i].data);
	free(w->events);
	free(w->infos.data);
	free(w->out.data);
	free(w);
}

int mmap3_writer_add_event(struct mmap3_writer *w, const struct perf_event_attr *attr,
			   const char *name, const __u64 *ids, size_t nr_ids)
{
	static const size_t sizes[] = { 128, 136, 144 };
	size_t size = attr->size, used = size;
	struct writer_event *e;

	if (w->begun || size < PERF_ATTR_SIZE_VER0 || size % 8)
		return -EINVAL;
	if (mmap3_grow(&w->events, &w->max_events, w->nr_events + 1, sizeof(*w->events)))
		return -ENOMEM;

	/* perf refuses an attr larger than its own, even if the rest is zero. */
	while (used && !((const char *)attr)[used - 1])
		used--;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (used <= sizes[i])
			size = min(size, sizes[i]);

	e = &w->events[w->nr_events++];
	*e = (struct writer_event){ .name = strdup(name) };
	mmap3_bytes_add(&e->attr, attr, size);
	mmap3_bytes_add(&e->ids, ids, nr_ids * sizeof(*ids));
	w->attr_size = max(w->attr_size, size);
	if (!e->name || e->attr.failed || e->ids.failed)
		w->error = -ENOMEM;
	return w->error;
}

/* The header names no records and no features until both are safely written. */
static void begin_file(struct mmap3_writer *w)
{
	struct file_section ids = { sizeof(w->header), 0 };
	struct file_header *h = &w->header;

	h->magic = FILE_MAGIC;
	h->size = sizeof(*h);
	h->attr_size = w->attr_size + sizeof(ids);
	h->attrs = (struct file_section){ sizeof(*h), w->nr_events * h->attr_size };
	for (size_t i = 0; i < w->nr_events; i++)
		h->attrs.offset += w->events[i].ids.size;
	h->data.offset = h->attrs.offset + h->attrs.size;

	mmap3_bytes_add(&w->out, h, sizeof(*h));
	for (size_t i = 0; i < w->nr_events; i++)
		mmap3_bytes_add(&w->out, w->events[i].ids.data, w->events[i].ids.size);
	for (size_t i = 0; i < w->nr_events; i++) {
		ids = (struct file_section){ ids.offset + ids.size, w->events[i].ids.size };
		mmap3_writer_put_attr(w, &w->out, i);
		mmap3_bytes_add(&w->out, &ids, sizeof(ids));
	}
}

static void put_header(struct mmap3_writer *w, __u32 type, size_t payload)
{
	struct perf_event_header header = { .type = type, .size = sizeof(header) + payload };

	mmap3_bytes_add(&w->out, &header, sizeof(header));
}

/* One that does not fit a record is left out, as perf would have to. */
static void pipe_feature(struct mmap3_writer *w, __u64 feature, const struct bytes *b)
{
	size_t size = ALIGN(b->size, 8);

	if (feature == FEATURE_TRACING_DATA) {
		put_header(w, RECORD_TRACING_DATA, 8);
		mmap3_bytes_add(&w->out, (__u32[]){ size, 0 }, 8);
	} else if (size <= MAX_RECORD_SIZE - 16) {
		put_header(w, RECORD_FEATURE, 8 + size);
		mmap3_bytes_add(&w->out, &feature, 8);
	} else {
		return;
	}
	mmap3_bytes_add(&w->out, b->data, b->size);
	mmap3_bytes_add(&w->out, NULL, size - b->size);
}

/* The section holds the same records, but for their type. */
static void pipe_build_ids(struct mmap3_writer *w, const struct bytes *b)
{
	struct perf_event_header h;

	for (size_t at = 0; at + sizeof(h) <= b->size; at += h.size) {
		memcpy(&h, b->data + at, sizeof(h));
		if (h.size <= sizeof(struct build_id_record) || h.size > b->size - at ||
		    h.size > MAX_RECORD_SIZE)
			return;
		mmap3_bytes_add(&w->out, &(struct perf_event_header){
			RECORD_BUILD_ID, h.misc, ALIGN(h.size, 8) }, sizeof(h));
		mmap3_bytes_add(&w->out, b->data + at + sizeof(h), h.size - sizeof(h));
		mmap3_bytes_add(&w->out, NULL, ALIGN(h.size, 8) - h.size);
	}
}

static int begin_pipe(struct mmap3_writer *w)
{
	mmap3_bytes_add(&w->out, (__u64[]){ FILE_MAGIC, PIPE_HEADER_SIZE }, PIPE_HEADER_SIZE);
	for (size_t i = 0; i < w->nr_events; i++) {
		const struct bytes *ids = &w->events[i].ids;
		size_t size = w->nr_events == 1 ? min(ids->size, (size_t)32768) : ids->size;

		/* A lone event needs none of its IDs; several need all. */
		if (8 + w->attr_size + size > MAX_RECORD_SIZE)
			return -E2BIG;
		put_header(w, RECORD_ATTR, w->attr_size + size);
		mmap3_writer_put_attr(w, &w->out, i);
		mmap3_bytes_add(&w->out, ids->data, size);
	}

	for (unsigned int i = FEATURE_HOSTNAME; i < FEATURE_NOT_PORTABLE; i++)
		if (w->features[i].size)
			pipe_feature(w, i, &w->features[i]);
	if (w->features[FEATURE_TRACING_DATA].size)
		pipe_feature(w, FEATURE_TRACING_DATA, &w->features[FEATURE_TRACING_DATA]);
	pipe_build_ids(w, &w->features[FEATURE_BUILD_ID]);
	return 0;
}

int mmap3_writer_begin(struct mmap3_writer *w)
{
	if (w->error || w->begun || !w->nr_events)
		return w->error ?: -EINVAL;

	w->error = mmap3_writer_describe(w);
	if (!w->error && w->pipe)
		w->error = begin_pipe(w);
	else if (!w->error)
		begin_file(w);
	w->begun = true;
	mmap3_bytes_add(&w->out, w->infos.data, w->infos.size);
	return mmap3_writer_flush(w);
}

static int finish_file(struct mmap3_writer *w)
{
	struct file_section at = { w->offset, 0 };
	struct file_header *h = &w->header;

	/* First, so that features cut short by a full disk cannot pass for records. */
	h->data.size = w->offset - h->data.offset;
	mmap3_writer_output(w, h, sizeof(*h), 0);

	for (unsigned int i = 0; i < NR_FEATURES; i++) {
		if (!w->features[i].size)
			continue;
		h->features[i / 64] |= 1ULL << i % 64;
		at.offset += sizeof(at);
	}
	for (unsigned int i = 0; i < NR_FEATURES; i++) {
		at = (struct file_section){ at.offset + at.size, w->features[i].size };
		if (at.size)
			mmap3_bytes_add(&w->out, &at, sizeof(at));
	}
	for (unsigned int i = 0; i < NR_FEATURES; i++) {
		mmap3_bytes_add(&w->out, w->features[i].data, w->features[i].size);
		w->out.failed |= w->features[i].failed;
	}
	return mmap3_writer_flush(w) ?: mmap3_writer_output(w, h, sizeof(*h), 0);
}

int mmap3_writer_finish(struct mmap3_writer *w)
{
	struct note note = new_note(NOTE_END, 0);
	int err;

	if (!w->begun)
		return w->error ?: -EINVAL;

	/* Either way there is a record: no data at all would mean unfinished. */
	if (w->plain)
		mmap3_writer_end_round(w);
	else
		mmap3_bytes_record(&w->out, &note, sizeof(note), NULL, NULL, 0);
	err = mmap3_writer_flush(w);
	return err || w->pipe ? err : finish_file(w);
}
