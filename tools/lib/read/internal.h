/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The way of a record:
 *
 *   stream.c or feed.c -> admit.c -> queue.c -> decode.c -> space/ -> the caller
 *
 * What describes the recording takes effect on admission, in stored order. What
 * describes the machine takes effect when it leaves the queue, in time order.
 */
#ifndef MMAP3_READ_INTERNAL_H
#define MMAP3_READ_INTERNAL_H

#include <zstd.h>

#include "queue.h"
#include "space/machine.h"

/* The limits that docs/format.md states */
#define MAX_EVENTS		16384
#define MAX_IDS			(1 << 22)
#define MAX_ATTR_SIZE		4096
#define MAX_FEATURE_SIZE	(64 << 20)
#define MAX_INFOS		64
#define DEFAULT_QUEUE		(256 << 20)
#define MIN_QUEUE		(8 * CHUNK_SIZE)

/**
 * struct event
 * @id_word, @time_word: their places in a sample, in words from its header; or 0
 * @id_back, @time_back: in any other record, in words from its end; or 0
 * @trailer: the size of struct sample_id
 */
struct event {
	struct mmap3_event pub;
	unsigned int id_word, time_word, id_back, time_back, trailer;
	__u64 storage[];
};

/* @data is read on demand from a file, and kept from a pipe. */
struct feature_blob {
	struct file_section section;
	void *data;
	bool present;
};

struct info {
	const char *key, *value;
};

/**
 * struct stream - the bytes of a recording
 * @offset: of the next byte to read from @fd
 * @limit: where the records end, if the header says
 * @plain, @unpacked: read from @fd, and from the compressed records in it
 * @packed: what is left of the compressed record being unpacked
 * @unpacking: the decompressor may have more to give
 */
struct stream {
	int fd;
	bool own_fd, seekable, unpacking, ended;
	__u64 offset, limit;
	struct window plain, unpacked;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
};

/**
 * struct mmap3_reader
 * @held: the chunk of the record that the caller has
 * @unordered: records are let out as they come
 * @started: the records that describe the recording are over
 * @expect_end: we wrote the recording, and its END note has not come
 * @admitted: lost records, by what was admitted; @applied: by what was handed out
 * @damaged: @message is about the input, and is reported at its end
 */
struct mmap3_reader {
	struct mmap3_record record;
	struct mmap3_stats stats;
	struct queue queue;
	struct chunk *held;
	struct machine machine;
	struct stream stream;
	struct event **events;
	size_t nr_events, max_events;
	struct table events_by_id;
	size_t nr_ids;
	struct feature_blob features[NR_FEATURES];
	struct info infos[MAX_INFOS];
	struct {
		__u64 noted, reported;
	} admitted, applied;
	__u64 until, last_admitted;
	__u32 flags;
	bool fed, unordered, started, has_rounds, expect_end, damaged;
	int error;
	char message[256];
};

/* reader.c. The first damage is the one reported; a failure overrides it. */
void mmap3_damage(struct mmap3_reader *r, const char *fmt, ...) __printf(2, 3);
int mmap3_fail(struct mmap3_reader *r, int err, const char *fmt, ...) __printf(3, 4);
void mmap3_malformed(struct mmap3_reader *r, __u32 type);

/* header.c */
int mmap3_read_header(struct mmap3_reader *r);

/* identify.c: why a file that starts like this is no recording of ours */
int mmap3_refuse(struct mmap3_reader *r, const void *start, size_t size);

/* stream.c */
/* 0 if the input ends first, 1 with @size bytes in the plain window, or an error. */
int mmap3_stream_need(struct mmap3_reader *r, size_t size);
int mmap3_stream_pread(struct mmap3_reader *r, void *buf, size_t size, __u64 offset);
/* Admit one record, or find the end and set &stream.ended. */
int mmap3_stream_step(struct mmap3_reader *r);
void mmap3_stream_free(struct mmap3_reader *r);

/* admit.c. Both queue one whole record; the first leaves the window as it is. */
int mmap3_admit(struct mmap3_reader *r, const struct window *at);
int mmap3_admit_copy(struct mmap3_reader *r, const void *part1, size_t size1, const void *part2,
		     size_t size2);

/* events.c */
int mmap3_event_add(struct mmap3_reader *r, const void *attr, size_t attr_size, const void *ids,
		    size_t nr_ids);
int mmap3_event_rename(struct mmap3_reader *r, struct event *event, const char *name);
void mmap3_events_free(struct mmap3_reader *r);

/* features.c */
int mmap3_info_set(struct mmap3_reader *r, const char *key, const char *value);
int mmap3_feature_parse(struct mmap3_reader *r, unsigned int feature, const void *data,
			size_t size);
/* 1 with the raw section, which stays the reader's; 0 if there is none. */
int mmap3_feature_load(struct mmap3_reader *r, unsigned int feature, const void **data,
		       size_t *size);
int mmap3_build_id_parse(struct mmap3_reader *r, const void *record, size_t size);
void mmap3_features_free(struct mmap3_reader *r);

/* decode.c: false if the record is malformed */
bool mmap3_decode(const struct mmap3_reader *r, const struct perf_event_header *header,
		  struct mmap3_record *rec);

/* The word of a kernel record that is @word into a sample, or @back from another's end */
static inline __u64 record_word(const struct perf_event_header *header, unsigned int word,
				unsigned int back)
{
	unsigned int words = header->size / 8;

	if (header->type != PERF_RECORD_SAMPLE)
		word = back && back < words && !(header->size % 8) ? words - back : 0;
	return word && word < words ? ((const __u64 *)header)[word] : 0;
}

/* All events keep their ID in the same place. Records that perf made up have ID 0. */
static inline const struct event *event_of(const struct mmap3_reader *r,
					   const struct perf_event_header *header)
{
	const struct event *event;
	__u64 id;

	if (likely(r->nr_events <= 1))
		return r->nr_events ? r->events[0] : NULL;
	id = record_word(header, r->events[0]->id_word, r->events[0]->id_back);
	event = table_get(&r->events_by_id, id);
	return event || (id && header->type == PERF_RECORD_SAMPLE) ? event : r->events[0];
}

#endif /* MMAP3_READ_INTERNAL_H */
