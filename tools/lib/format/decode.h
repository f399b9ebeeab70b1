/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Parsing records. No other code of the library looks past a record's header. The
 * input may be damaged or hostile: only the size in the header is trusted, and the
 * caller has that many bytes. A result of false means that the record is malformed.
 */
#ifndef MMAP3_FORMAT_DECODE_H
#define MMAP3_FORMAT_DECODE_H

#include "layout.h"

void mmap3_layout_init(struct record_layout *layout, const struct perf_event_attr *attr);

/*
 * Fill in @rec from a record that is aligned to 8 bytes. Its pointers point into
 * the record, and its event is left NULL. @layout may be NULL for a type of 64 or
 * more, or if neither a sample's fields nor struct sample_id are wanted.
 */
bool mmap3_decode(const struct perf_event_header *header, const struct record_layout *layout,
		  struct mmap3_record *rec);

/* One counter of a sample's PERF_SAMPLE_READ. @id is 0 without PERF_FORMAT_ID. */
struct read_value {
	__u64 value, id;
};

/* Get that of the @index-th event of the sample's group. Returns false past the last. */
bool mmap3_decode_read_value(const struct perf_event_header *header,
			     const struct record_layout *layout, size_t index, struct read_value *read);

/*
 * The peek functions read one field of a kernel record, for loops that cannot
 * afford to decode it. They return 0 if the record lacks the field.
 */
static inline __u64 peek_word(const struct perf_event_header *header, unsigned int word,
			      unsigned int back)
{
	unsigned int words = header->size / 8;

	if (header->type != PERF_RECORD_SAMPLE) {
		if (!back || back >= words || header->size % 8)
			return 0;
		word = words - back;
	}
	return word && word < words ? ((const __u64 *)header)[word] : 0;
}

static inline __u64 peek_event_id(const struct perf_event_header *header,
				  const struct record_layout *layout)
{
	return peek_word(header, layout->id_word, layout->id_back);
}

/* perf gives some of the records that it makes up a time of -1, which means none. */
static inline __u64 peek_time(const struct perf_event_header *header,
			      const struct record_layout *layout)
{
	__u64 time = peek_word(header, layout->time_word, layout->time_back);

	return time == ~0ULL ? 0 : time;
}

/* For a sample only. Returns MMAP3_UNKNOWN if it has no pid. */
static inline __u32 peek_sample_pid(const struct perf_event_header *header,
				    const struct record_layout *layout)
{
	if (!layout->tid_word || layout->tid_word >= header->size / 8U)
		return MMAP3_UNKNOWN;
	return ((const __u32 *)header)[2 * layout->tid_word];
}

/* The rest parses the records in which perf describes the recording itself. */

/* RECORD_ATTR: an event. @ids may be misaligned. */
struct attr_fields {
	const void *attr, *ids;
	size_t attr_size, nr_ids;
};

bool mmap3_decode_attr(const struct perf_event_header *header, struct attr_fields *fields);

/* RECORD_FEATURE: a feature section, in pipe mode */
struct feature_fields {
	unsigned int feature;
	const void *data;
	size_t size;
};

bool mmap3_decode_feature(const struct perf_event_header *header, struct feature_fields *fields);

/* RECORD_EVENT_UPDATE. Returns false unless it gives the event with *@id a new name. */
bool mmap3_decode_event_name(const struct perf_event_header *header, __u64 *id, const char **name);

/**
 * struct build_id_fields - RECORD_BUILD_ID, or an entry of FEATURE_BUILD_ID
 * @mode: as from cpu_mode()
 * @has_size: otherwise @size is 20, and a shorter ID is padded with zeros
 */
struct build_id_fields {
	const char *path;
	unsigned int mode;
	__u8 id[20];
	__u8 size;
	bool has_size;
};

/* These three take a record of @size bytes at any alignment. */
bool mmap3_decode_build_id(const void *record, size_t size, struct build_id_fields *fields);
/* RECORD_COMPRESSED and RECORD_COMPRESSED2: the next part of the zstd stream */
bool mmap3_decode_compressed(const void *record, size_t size, const void **data, size_t *data_size);
/* How many bytes of trace data follow the record without being counted in its size */
__u64 mmap3_decode_payload_size(const void *record, size_t size);

#endif /* MMAP3_FORMAT_DECODE_H */
