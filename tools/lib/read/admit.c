// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Queue a record under its time, and act on those that describe the recording. */
#include "internal.h"

static int admit_attr(struct mmap3_reader *r, const struct perf_event_header *header)
{
	const struct perf_event_attr *attr = (const void *)(header + 1);
	size_t room = header->size - sizeof(*header), size;

	size = room < PERF_ATTR_SIZE_VER0 ? ~0UL : attr->size ?: PERF_ATTR_SIZE_VER0;
	if (size < PERF_ATTR_SIZE_VER0 || size > room || size > MAX_ATTR_SIZE) {
		mmap3_malformed(r, header->type);
		return 0;
	}
	return mmap3_event_add(r, attr, size, (const char *)attr + size, (room - size) / 8);
}

static int admit_feature(struct mmap3_reader *r, const struct perf_event_header *header)
{
	const __u64 *words = (const __u64 *)header;
	struct feature_blob *blob;
	size_t size = header->size - 16;

	if (header->size <= 16 || words[1] >= NR_FEATURES)
		return 0;
	blob = &r->features[words[1]];
	if (!blob->present && !blob->data) {
		blob->data = malloc(size);
		if (!blob->data)
			return -ENOMEM;
		memcpy(blob->data, &words[2], size);
		blob->section.size = size;
		blob->present = true;
	}
	return mmap3_feature_parse(r, words[1], &words[2], size);
}

static int admit_event_update(struct mmap3_reader *r, const struct perf_event_header *header)
{
	const char *name = string_at(header, header->size, 24);
	const __u64 *words = (const __u64 *)header;
	struct event *event;

	if (!name || words[1] != EVENT_UPDATE_NAME)
		return 0;
	event = table_get(&r->events_by_id, words[2]);
	return event ? mmap3_event_rename(r, event, name) : 0;
}

static int admit_info(struct mmap3_reader *r, const struct note *note)
{
	const char *key = string_at(note, note->header.size, sizeof(*note));
	const char *value = NULL;

	if (key)
		value = string_at(note, note->header.size, sizeof(*note) + strlen(key) + 1);
	if (!value) {
		mmap3_malformed(r, RECORD_NOTE);
		return 0;
	}

	if (!strncmp(key, "event.", 6)) {
		size_t index = strtoul(key + 6, NULL, 10);

		return index < r->nr_events ? mmap3_event_rename(r, r->events[index], value) : 0;
	}
	if ((!strcmp(key, "format") && strtoul(value, NULL, 10) > FORMAT_VERSION) ||
	    (!strcmp(key, "abi") && strtoul(value, NULL, 10) > PERF_MMAP3_ABI_REVISION))
		return mmap3_fail(r, -ENOTSUP, "recorded with %s revision %.20s, which needs a newer mmap3",
				  key, value);
	r->expect_end |= !strcmp(key, "format");
	return mmap3_info_set(r, key, value);
}

static int admit_note(struct mmap3_reader *r, const struct note *note)
{
	if (note->kind == NOTE_LOSS)
		r->admitted.noted += note->loss.count;
	else if (note->kind == NOTE_END)
		r->expect_end = false;
	return note->kind == NOTE_INFO ? admit_info(r, note) : 0;
}

static int admit_user(struct mmap3_reader *r, const struct window *at)
{
	const struct perf_event_header *header = (void *)window_data(at);
	const struct note *note = as_note(header);
	__u64 time = 0;
	int err;

	if (note && !r->unordered)
		time = note->kind == NOTE_END ? r->queue.newest : note->time;
	err = queue_push(&r->queue, at, time, false);
	if (err || note)
		return err ?: admit_note(r, note);

	switch (header->type) {
	case RECORD_ATTR:
		return admit_attr(r, header);
	case RECORD_BUILD_ID:
		return mmap3_build_id_parse(r, header, header->size);
	case RECORD_EVENT_UPDATE:
		return admit_event_update(r, header);
	case RECORD_FEATURE:
		return admit_feature(r, header);
	case RECORD_FINISHED_ROUND:
		return mmap3_reader_end_round(r);
	}
	return 0;
}

/*
 * LOST is written when the ring has room again, and so dates the end of a loss.
 * The ring filled before its previous drain: doubt all that is still queued.
 */
static int admit_lost(struct mmap3_reader *r, const struct window *at, __u64 time)
{
	const struct perf_event_header *header = (void *)window_data(at);

	if (header->size < 24)
		return 0;
	r->admitted.reported += ((const __u64 *)header)[2];
	if (r->admitted.reported <= r->admitted.noted)
		return 0;
	return queue_push(&r->queue, at, r->has_rounds ? 0 : min(time, r->last_admitted + 1), true);
}

int mmap3_admit(struct mmap3_reader *r, const struct window *at)
{
	const struct perf_event_header *header = (void *)window_data(at);
	const struct event *event;
	__u64 time = 0;

	if (unlikely(header->type >= RECORD_USER_START))
		return admit_user(r, at);

	r->started = true;
	event = event_of(r, header);
	if (event && !r->unordered)
		time = record_word(header, event->time_word, event->time_back);
	if (unlikely(time == ~0ULL))
		time = 0;
	if (unlikely(header->type == PERF_RECORD_LOST) && admit_lost(r, at, time))
		return -ENOMEM;
	r->last_admitted = time;
	return queue_push(&r->queue, at, time, false);
}

int mmap3_admit_copy(struct mmap3_reader *r, const void *part1, size_t size1, const void *part2,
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
	err = mmap3_admit(r, w);
	w->end += size;
	w->pos = w->end;
	return err;
}
