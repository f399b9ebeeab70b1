// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The events of a recording: their layouts, IDs and names. */
#include <stdio.h>

#include "internal.h"

/* More than any header's struct perf_event_attr that a caller may have */
#define ATTR_ROOM 512

static void find_layout(struct event *e)
{
	__u64 type = e->pub.attr->sample_type;
	__u64 before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	__u64 after = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	if (type & PERF_SAMPLE_TIME) {
		e->time_word = 1 + __builtin_popcountll(type & before);
		e->time_back = 1 + __builtin_popcountll(type & (after | PERF_SAMPLE_IDENTIFIER));
	}
	if (type & PERF_SAMPLE_IDENTIFIER) {
		e->id_word = 1;
		e->id_back = 1;
	} else if (type & PERF_SAMPLE_ID) {
		before |= PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
		e->id_word = 1 + __builtin_popcountll(type & before);
		e->id_back = __builtin_popcountll(type & after);
	}

	e->trailer = sample_id_size(e->pub.attr);
	if (!e->trailer) {
		e->time_back = 0;
		e->id_back = 0;
	}
}

int mmap3_event_rename(struct mmap3_reader *r, struct event *event, const char *name)
{
	name = mmap3_table_intern(&r->machine.names, name);
	if (!name)
		return -ENOMEM;
	event->pub.name = name;
	return 0;
}

static int name_by_attr(struct mmap3_reader *r, struct event *event)
{
	static const char *const hardware[] = {
		"cycles", "instructions", "cache-references", "cache-misses", "branches",
		"branch-misses", "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations",
		"minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
	};
	const struct perf_event_attr *attr = event->pub.attr;
	char name[48];

	if (attr->type == PERF_TYPE_HARDWARE && attr->config < ARRAY_SIZE(hardware))
		return mmap3_event_rename(r, event, hardware[attr->config]);
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < ARRAY_SIZE(software))
		return mmap3_event_rename(r, event, software[attr->config]);
	snprintf(name, sizeof(name), "%u/config=%#llx/", attr->type, attr->config);
	return mmap3_event_rename(r, event, name);
}

int mmap3_event_add(struct mmap3_reader *r, const void *attr, size_t attr_size, const void *ids,
		    size_t nr_ids)
{
	size_t attr_words = ALIGN(max(attr_size, (size_t)ATTR_ROOM), 8) / 8;
	struct event *e;
	int err = 0;

	if (r->nr_events == MAX_EVENTS || nr_ids > MAX_IDS - r->nr_ids)
		return mmap3_fail(r, -E2BIG, "more than %d events or %d event IDs", MAX_EVENTS,
				  MAX_IDS);
	if (mmap3_grow(&r->events, &r->max_events, r->nr_events + 1, sizeof(*r->events)))
		return -ENOMEM;
	e = calloc(1, sizeof(*e) + (attr_words + nr_ids) * 8);
	if (!e)
		return -ENOMEM;

	e->pub = (struct mmap3_event){
		.attr = memcpy(e->storage, attr, attr_size),
		.name = "",
		.ids = e->storage + attr_words,
		.nr_ids = nr_ids,
		.attr_size = attr_size,
		.index = r->nr_events,
	};
	if (nr_ids)
		memcpy(e->storage + attr_words, ids, nr_ids * 8);
	find_layout(e);
	r->events[r->nr_events++] = e;
	r->nr_ids += nr_ids;
	/* Sorting samples past mappings that have no time would do harm. */
	if (r->nr_events == 1 && !e->time_back)
		r->unordered = true;

	for (size_t i = 0; i < nr_ids && !err; i++)
		if (!table_get(&r->events_by_id, e->pub.ids[i]))
			err = mmap3_table_add(&r->events_by_id, e->pub.ids[i], e);
	return err ?: name_by_attr(r, e);
}

void mmap3_events_free(struct mmap3_reader *r)
{
	for (size_t i = 0; i < r->nr_events; i++)
		free(r->events[i]);
	free(r->events);
	mmap3_table_free(&r->events_by_id, NULL);
}

const struct mmap3_event *mmap3_reader_event(const struct mmap3_reader *r, unsigned int index)
{
	return index < r->nr_events ? &r->events[index]->pub : NULL;
}
