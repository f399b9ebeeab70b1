// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Records that the caller supplies, from a buffer or a ring. */
#include <unistd.h>

#include "internal.h"

int mmap3_reader_add_event(struct mmap3_reader *r, const struct perf_event_attr *attr,
			   const char *name, const __u64 *ids, size_t nr_ids)
{
	size_t size = attr->size ?: PERF_ATTR_SIZE_VER0;
	int err;

	if (!r->fed || size < PERF_ATTR_SIZE_VER0 || size > MAX_ATTR_SIZE)
		return -EINVAL;
	err = mmap3_event_add(r, attr, size, ids, nr_ids);
	if (err || !name)
		return err;
	return mmap3_event_rename(r, r->events[r->nr_events - 1], name);
}

int mmap3_reader_feed(struct mmap3_reader *r, const void *records, size_t size)
{
	const char *next = records;
	int err = 0;

	if (!r->fed || !r->nr_events)
		return -EINVAL;
	while (size && !err) {
		struct perf_event_header header = {};

		memcpy(&header, next, min(size, sizeof(header)));
		if (header.size < sizeof(header) || header.size > size)
			return -EBADMSG;
		err = mmap3_enqueue_copy(r, next, header.size, NULL, 0);
		next += header.size;
		size -= header.size;
	}
	return err;
}

int mmap3_reader_feed_ring(struct mmap3_reader *r, void *base, size_t size)
{
	struct perf_event_mmap_page *page = base;
	size_t page_size = sysconf(_SC_PAGESIZE);
	const char *data = (char *)base + page_size;
	__u64 head, tail;
	int err = 0;

	if (!r->fed || !r->nr_events || size <= page_size)
		return -EINVAL;
	size -= page_size;
	if (size & (size - 1))
		return -EINVAL;

	/* Pairs with the kernel's barrier between writing records and moving the head. */
	head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	tail = page->data_tail;
	if (head - tail > size || tail % 8)
		return -EBADMSG;

	while (tail != head && !err) {
		size_t at = tail & (size - 1);
		size_t len = ((const struct perf_event_header *)(data + at))->size;
		size_t first = min(len, size - at);

		if (!len || len % 8 || len > head - tail)
			err = -EBADMSG;
		else
			err = mmap3_enqueue_copy(r, data + at, first, data, len - first);
		tail += err ? 0 : len;
	}
	/* The kernel may overwrite the records as soon as it sees the new tail. */
	__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
	return err;
}

int mmap3_reader_flush(struct mmap3_reader *r)
{
	return mmap3_queue_flush(&r->queue);
}
