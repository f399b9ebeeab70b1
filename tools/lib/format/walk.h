/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Stepping through records that come from the running kernel or from us, and so are sound. */
#ifndef MMAP3_FORMAT_WALK_H
#define MMAP3_FORMAT_WALK_H

#include "perf-data.h"

/* The record at @offset of the @size bytes of @data, or NULL at their end */
static inline const struct perf_event_header *record_at(const void *data, size_t size, size_t offset)
{
	return offset < size ? (const void *)((const char *)data + offset) : NULL;
}

static inline size_t end_of_record(const void *data, const struct perf_event_header *header)
{
	return (const char *)header - (const char *)data + header->size;
}

#define for_each_record(header, data, size)						\
	for (const struct perf_event_header *header = record_at(data, size, 0); header;	\
	     header = record_at(data, size, end_of_record(data, header)))

#endif /* MMAP3_FORMAT_WALK_H */
