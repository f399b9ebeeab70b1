// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Samples with PERF_SAMPLE_READ. They carry totals, and a period is the difference of two. */
#include "internal.h"

static bool same_counter(const struct counter_total *a, const struct counter_total *b)
{
	return a->id == b->id && a->tid == b->tid;
}

/* The copies of an inherited event have one ID, and each has its own thread's total. */
static int add_count(struct mmap3_reader *r, const struct mmap3_record *rec, struct read_value read)
{
	const struct event *event = read.id ? event_by_id(r, read.id) : NULL;
	struct counter_total *total, key = { .id = read.id };
	struct counts *counts = &r->counts;
	__u64 period;

	if (rec->event->attr->inherit)
		key.tid = rec->tid;
	total = table_intern(&counts->totals, hash_add(key.id, (__u64)key.tid << 32), same_counter, &key);
	if (!total || mmap3_grow(&counts->items, &counts->capacity, counts->nr + 1, sizeof(*counts->items)))
		return -ENOMEM;
	period = read.value >= total->value ? read.value - total->value : read.value;
	total->value = read.value;
	if (period && event)
		counts->items[counts->nr++] = (struct mmap3_count){ &event->pub, period };
	return 0;
}

int mmap3_counts_update(struct mmap3_reader *r, const struct mmap3_record *rec)
{
	const struct record_layout *layout = &r->events[rec->event->index]->layout;
	struct read_value read;
	int err = 0;

	r->counts.nr = 0;
	for (size_t i = 0; !err && mmap3_decode_read_value(rec->header, layout, i, &read); i++)
		err = add_count(r, rec, read);
	return err;
}

int mmap3_reader_counts(const struct mmap3_reader *r, const struct mmap3_count **counts)
{
	if (!has_counts(r, &r->record))
		return -ENODATA;
	*counts = r->counts.items;
	return r->counts.nr;
}

void mmap3_counts_free(struct mmap3_reader *r)
{
	table_free(&r->counts.totals);
	free(r->counts.items);
}
