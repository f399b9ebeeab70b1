// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The events of a recording: their layouts, IDs and names. */
#include <stdio.h>

#include "internal.h"

/* Each attr is padded to this size, since a caller's struct may be larger than the recording's. */
#define ATTR_ROOM 512

int mmap3_event_rename(struct mmap3_reader *r, struct event *event, const char *name)
{
	name = mmap3_string_intern(&r->machine.names, name);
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
	mmap3_layout_init(&e->layout, e->pub.attr);
	r->events[r->nr_events++] = e;
	r->nr_ids += nr_ids;
	/* If mappings have no time, sorting would move them all ahead of the samples. */
	if (r->nr_events == 1 && !e->layout.time_back)
		r->unordered = true;

	for (size_t i = 0; i < nr_ids; i++) {
		struct event_id item = { e->pub.ids[i], e };

		if (!event_by_id(r, item.id) && !table_add(&r->event_ids, item.id, &item))
			return -ENOMEM;
	}
	return name_by_attr(r, e);
}

void mmap3_events_free(struct mmap3_reader *r)
{
	for (size_t i = 0; i < r->nr_events; i++)
		free(r->events[i]);
	free(r->events);
	table_free(&r->event_ids);
}

const struct mmap3_event *mmap3_reader_event(const struct mmap3_reader *r, unsigned int index)
{
	return index < r->nr_events ? &r->events[index]->pub : NULL;
}
