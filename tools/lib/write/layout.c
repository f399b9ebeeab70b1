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

int mmap3_writer_new_headless(struct mmap3_writer **writer)
{
	struct mmap3_writer *w = calloc(1, sizeof(*w));

	if (!w)
		return -ENOMEM;
	w->fd = -1;
	w->headless = true;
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
	ZSTD_freeCCtx(w->zstd);
	free(w->frame);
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
	bytes_add(&e->attr, attr, size);
	bytes_add(&e->ids, ids, nr_ids * sizeof(*ids));
	w->attr_size = max(w->attr_size, size);
	if (!e->name || e->attr.failed || e->ids.failed)
		w->error = -ENOMEM;
	return w->error;
}

/* The format has one size for all attrs, and each states it. */
static int pad_attrs(struct mmap3_writer *w)
{
	for (size_t i = 0; i < w->nr_events; i++) {
		struct bytes *attr = &w->events[i].attr;

		bytes_add(attr, NULL, w->attr_size - attr->size);
		if (attr->failed)
			return -ENOMEM;
		((struct perf_event_attr *)attr->data)->size = w->attr_size;
	}
	return 0;
}

/* The header lists no records and no features yet. finish_file() adds them once they exist. */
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

	bytes_add(&w->out, h, sizeof(*h));
	for (size_t i = 0; i < w->nr_events; i++)
		bytes_add(&w->out, w->events[i].ids.data, w->events[i].ids.size);
	for (size_t i = 0; i < w->nr_events; i++) {
		ids = (struct file_section){ ids.offset + ids.size, w->events[i].ids.size };
		bytes_add(&w->out, w->events[i].attr.data, w->attr_size);
		bytes_add(&w->out, &ids, sizeof(ids));
	}
}

static void pipe_feature(struct mmap3_writer *w, unsigned int feature)
{
	const struct bytes *section = &w->features[feature];

	if (section->size)
		mmap3_encode_feature(&w->out, feature, section->data, section->size);
}

/* In pipe mode, the events and the feature sections are records that precede all others. */
static int begin_pipe(struct mmap3_writer *w)
{
	bytes_add(&w->out, (__u64[]){ FILE_MAGIC, PIPE_HEADER_SIZE }, PIPE_HEADER_SIZE);
	for (size_t i = 0; i < w->nr_events; i++) {
		const struct writer_event *e = &w->events[i];
		size_t ids_size = e->ids.size;
		int err;

		/* Readers need the IDs only to tell several events apart. */
		if (w->nr_events == 1)
			ids_size = min(ids_size, (size_t)32768);
		err = mmap3_encode_attr(&w->out, e->attr.data, w->attr_size, e->ids.data, ids_size);
		if (err)
			return err;
	}

	for (unsigned int i = FEATURE_HOSTNAME; i < FEATURE_NOT_PORTABLE; i++)
		pipe_feature(w, i);
	pipe_feature(w, FEATURE_TRACING_DATA);
	pipe_feature(w, FEATURE_BUILD_ID);
	return 0;
}

static int begin(struct mmap3_writer *w)
{
	int err = pad_attrs(w);

	if (err)
		return err;
	err = w->model ? 0 : mmap3_writer_describe(w);
	if (err || w->headless)
		return err;
	if (w->pipe)
		return begin_pipe(w);
	begin_file(w);
	return 0;
}

int mmap3_writer_begin(struct mmap3_writer *w)
{
	if (w->error)
		return w->error;
	if (w->begun || !w->nr_events)
		return -EINVAL;

	w->error = begin(w);
	w->begun = true;
	if (!w->headless)
		bytes_add(&w->out, w->infos.data, w->infos.size);
	return mmap3_writer_flush(w);
}

static int copy_features(struct mmap3_writer *w)
{
	int err = 0;

	for (unsigned int i = 0; i < NR_FEATURES && !err; i++) {
		const struct bytes *section = &w->model->features[i];

		if (section->size)
			err = mmap3_writer_set_feature(w, i, section->data, section->size);
	}
	return err;
}

int mmap3_writer_begin_like(struct mmap3_writer *w, const struct mmap3_writer *model)
{
	int err = 0;

	w->model = model;
	for (size_t i = 0; i < model->nr_events && !err; i++) {
		const struct writer_event *e = &model->events[i];

		err = mmap3_writer_add_event(w, (const void *)e->attr.data, e->name,
					     (const void *)e->ids.data, e->ids.size / 8);
	}
	if (err)
		return err;
	bytes_add(&w->infos, model->infos.data, model->infos.size);
	return w->infos.failed ? -ENOMEM : mmap3_writer_begin(w);
}

static int finish_file(struct mmap3_writer *w)
{
	struct file_section at = { w->offset, 0 };
	struct file_header *h = &w->header;

	/* Store where the records end first, so that features cut short are not read as records. */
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
			bytes_add(&w->out, &at, sizeof(at));
	}
	for (unsigned int i = 0; i < NR_FEATURES; i++) {
		bytes_add(&w->out, w->features[i].data, w->features[i].size);
		w->out.failed |= w->features[i].failed;
	}
	if (mmap3_writer_flush(w))
		return w->error;
	return mmap3_writer_output(w, h, sizeof(*h), 0);
}

int mmap3_writer_finish(struct mmap3_writer *w)
{
	const struct mmap3_note end = { .kind = MMAP3_NOTE_END };
	int err;

	if (!w->begun)
		return w->error ? w->error : -EINVAL;

	/* Always add a record, because a file without any counts as unfinished. */
	if (w->plain)
		mmap3_writer_end_round(w);
	else
		mmap3_encode_note(&w->out, 0, &end);
	err = mmap3_writer_flush(w);
	if (!err && w->model)
		err = copy_features(w);
	if (err || w->pipe)
		return err;
	return finish_file(w);
}
