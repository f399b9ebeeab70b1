// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Queueing a record under its time, and acting on those that describe the recording. */
#include "internal.h"

static int add_event(struct mmap3_reader *r, const struct perf_event_header *header)
{
	struct attr_fields fields;

	if (!mmap3_decode_attr(header, &fields) || fields.attr_size > MAX_ATTR_SIZE) {
		mmap3_malformed(r, header->type);
		return 0;
	}
	return mmap3_event_add(r, fields.attr, fields.attr_size, fields.ids, fields.nr_ids);
}

/* The first copy of each section is kept, for conversion. */
static int add_feature(struct mmap3_reader *r, const struct perf_event_header *header)
{
	struct feature_fields fields;
	struct feature_blob *blob;

	if (!mmap3_decode_feature(header, &fields))
		return 0;
	blob = &r->features[fields.feature];
	if (!blob->present && !blob->data) {
		blob->data = malloc(fields.size);
		if (!blob->data)
			return -ENOMEM;
		memcpy(blob->data, fields.data, fields.size);
		blob->section.size = fields.size;
		blob->present = true;
	}
	return mmap3_feature_parse(r, fields.feature, fields.data, fields.size);
}

static int update_event(struct mmap3_reader *r, const struct perf_event_header *header)
{
	struct event *event;
	const char *name;
	__u64 id;

	if (!mmap3_decode_event_name(header, &id, &name))
		return 0;
	event = event_by_id(r, id);
	return event ? mmap3_event_rename(r, event, name) : 0;
}

static int add_info(struct mmap3_reader *r, const char *key, const char *value)
{
	if (!value) {
		mmap3_malformed(r, RECORD_NOTE);
		return 0;
	}

	if (starts_with(key, "event.")) {
		size_t index = strtoul(key + strlen("event."), NULL, 10);

		return index < r->nr_events ? mmap3_event_rename(r, r->events[index], value) : 0;
	}
	if ((!strcmp(key, "format") && strtoul(value, NULL, 10) > FORMAT_VERSION) ||
	    (!strcmp(key, "abi") && strtoul(value, NULL, 10) > PERF_MMAP3_ABI_REVISION))
		return mmap3_fail(r, -ENOTSUP, "recorded with %s revision %.20s, which needs a newer mmap3",
				  key, value);
	r->expect_end |= !strcmp(key, "format");
	r->machine.nested |= !strcmp(key, "pid_namespace");
	return mmap3_info_set(r, key, value);
}

static int enqueue_note(struct mmap3_reader *r, const struct window *at,
			const struct mmap3_note *note, __u64 time)
{
	/* END has no time of its own, and must come out last. */
	if (note->kind == MMAP3_NOTE_END)
		time = r->queue.newest;
	if (queue_push(&r->queue, at, r->unordered ? 0 : time, false))
		return -ENOMEM;

	switch (note->kind) {
	case MMAP3_NOTE_INFO:
		return add_info(r, note->key, note->value);
	case MMAP3_NOTE_LOSS:
		r->lost_queued.in_notes += note->count;
		break;
	case MMAP3_NOTE_END:
		r->expect_end = false;
		break;
	}
	return 0;
}

/* A record that a recorder wrote, as opposed to the kernel. Only notes have a time. */
static int enqueue_user_record(struct mmap3_reader *r, const struct window *at)
{
	const struct perf_event_header *header = (void *)window_data(at);
	struct mmap3_record rec;

	mmap3_decode(header, NULL, &rec);
	if (mmap3_record_note(&rec))
		return enqueue_note(r, at, &rec.note, rec.time);
	if (queue_push(&r->queue, at, 0, false))
		return -ENOMEM;

	switch (header->type) {
	case RECORD_ATTR:
		return add_event(r, header);
	case RECORD_BUILD_ID:
		return mmap3_build_id_add(r, header, header->size);
	case RECORD_EVENT_UPDATE:
		return update_event(r, header);
	case RECORD_FEATURE:
		return add_feature(r, header);
	case RECORD_FINISHED_ROUND:
		return r->stream.has_parts ? 0 : mmap3_reader_end_round(r);
	}
	return 0;
}

/*
 * The kernel writes LOST when the ring has room again, so its @time is the end of the
 * loss. Queue a second entry for the start, unless a note has reported this loss. The
 * ring filled up before it was last drained, so all that is still queued is doubtful.
 */
static int enqueue_start_of_loss(struct mmap3_reader *r, const struct window *at, __u64 time)
{
	struct mmap3_record rec;

	if (!mmap3_decode((void *)window_data(at), NULL, &rec))
		return 0;
	r->lost_queued.in_lost_records += rec.lost;
	if (r->lost_queued.in_lost_records <= r->lost_queued.in_notes)
		return 0;
	return queue_push(&r->queue, at, r->has_rounds ? 0 : min(time, r->last_queued + 1), true);
}

int mmap3_enqueue(struct mmap3_reader *r, const struct window *at)
{
	const struct perf_event_header *header = (void *)window_data(at);
	const struct event *event;
	__u64 time = 0;

	if (unlikely(header->type >= RECORD_USER_START))
		return enqueue_user_record(r, at);

	r->started = true;
	event = event_of(r, header);
	if (event && !r->unordered)
		time = peek_time(header, &event->layout);
	if (unlikely(header->type == PERF_RECORD_LOST) && enqueue_start_of_loss(r, at, time))
		return -ENOMEM;
	r->last_queued = time;
	return queue_push(&r->queue, at, time, false);
}

int mmap3_enqueue_copy(struct mmap3_reader *r, const void *part1, size_t size1, const void *part2,
		       size_t size2)
{
	struct window *w = &r->queue.copies;
	size_t size = ALIGN(size1 + size2, 8);
	int err = mmap3_window_reserve(&r->queue, w, size);

	if (err)
		return err;
	memcpy(window_data(w), part1, size1);
	if (size2)
		memcpy(window_data(w) + size1, part2, size2);
	err = mmap3_enqueue(r, w);
	w->end += size;
	w->pos = w->end;
	return err;
}

int mmap3_reader_end_round(struct mmap3_reader *r)
{
	r->has_rounds = true;
	return mmap3_queue_end_round(&r->queue);
}
