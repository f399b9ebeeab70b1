/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What the files of the reader share. A record passes through them in this order:
 *
 *   input.c -> stream.c (or feed.c) -> enqueue.c -> queue.c -> reader.c -> the caller
 *
 * A record that describes the recording, such as an event or a build ID, takes effect
 * when it enters the queue. All others are applied when they leave it, in time order.
 */
#ifndef MMAP3_READ_INTERNAL_H
#define MMAP3_READ_INTERNAL_H

#include <zstd.h>

#include "format/decode.h"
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

/* @storage holds the attr and the IDs that @pub points to. */
struct event {
	struct mmap3_event pub;
	struct record_layout layout;
	__u64 storage[];
};

struct event_id {
	__u64 id;
	struct event *event;
};

/* A feature section. From a file, @data is read on demand. From a pipe, it is kept. */
struct feature_blob {
	struct file_section section;
	void *data;
	bool present;
};

struct info {
	const char *key, *value;
};

/* What a counter had counted at its latest sample. @tid is 0 unless it is inherited. */
struct counter_total {
	__u64 id, value;
	__u32 tid;
};

/* @items belong to the latest sample. */
struct counts {
	TABLE(struct counter_total) totals;
	struct mmap3_count *items;
	size_t nr, capacity;
};

/**
 * struct stream - the bytes of a recording
 * @offset: of the next byte to read from @fd
 * @limit: where the records end, if the header says
 * @plain: bytes that were read from @fd
 * @unpacked: bytes that came out of the compressed records among those
 * @packed: what is left of the compressed record being unpacked
 * @unpacking: the decompressor may have more to give
 * @dir: the directory in which @fd is "data", or -1
 * @has_parts: further records are in data.0, data.1 and so on there, each in an order of its own
 * @part: the one of those that is read in place of @fd, or -1
 * @next_part: the number of the next to open, of @nr_parts
 */
struct stream {
	int fd, dir, part;
	unsigned int next_part, nr_parts;
	bool own_fd, seekable, unpacking, ended, has_parts;
	__u64 offset, limit;
	struct window plain, unpacked;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
};

/**
 * struct mmap3_reader
 * @record: the one that the caller has
 * @held: the chunk that holds its bytes
 * @archive: the one that the recording is from, or NULL
 * @lost_queued: the lost records that the queued notes and LOST records tell of
 * @lost_applied: the same for those that have left the queue
 * @last_queued: the time of the kernel record that was queued last
 * @fed: the caller supplies the records
 * @unordered: records are handed out as they come
 * @started: the first kernel record has been queued, so the events are known
 * @has_rounds: the recording has FINISHED_ROUND records
 * @expect_end: our recorder wrote the recording, and its END note has not come
 * @damaged: @message says how the input is damaged, and is reported at its end
 * @error: the failure that ended reading, which @message explains
 */
struct mmap3_reader {
	struct mmap3_record record;
	struct mmap3_stats stats;
	struct queue queue;
	struct chunk *held;
	struct machine machine;
	struct stream stream;
	struct contents *archive;
	struct event **events;
	size_t nr_events, max_events;

	TABLE(struct event_id) event_ids;
	size_t nr_ids;
	struct counts counts;
	struct feature_blob features[NR_FEATURES];
	struct info infos[MAX_INFOS];
	struct {
		__u64 in_notes, in_lost_records;
	} lost_queued, lost_applied;
	__u64 until, last_queued;
	__u32 flags;
	bool fed, unordered, started, has_rounds, expect_end, damaged;
	int error;
	char message[256];
};

static inline bool has_event_id(const struct event_id *item, __u64 id)
{
	return item->id == id;
}

static inline struct event *event_by_id(const struct mmap3_reader *r, __u64 id)
{
	const struct event_id *item = table_find(&r->event_ids, id, has_event_id, id);

	return item ? item->event : NULL;
}

/*
 * The event that wrote a kernel record, or NULL for a sample with an unknown ID. All
 * events keep the ID in the same place. Records that perf made up have the ID 0.
 */
static inline const struct event *event_of(const struct mmap3_reader *r,
					   const struct perf_event_header *header)
{
	const struct event *event;
	__u64 id;

	if (likely(r->nr_events <= 1))
		return r->nr_events ? r->events[0] : NULL;
	id = peek_event_id(header, &r->events[0]->layout);
	event = event_by_id(r, id);
	if (event || (id && header->type == PERF_RECORD_SAMPLE))
		return event;
	return r->events[0];
}

/* Without IDs, in the sample and of the events, the values cannot be told apart. */
static inline bool has_counts(const struct mmap3_reader *r, const struct mmap3_record *rec)
{
	return rec->type == PERF_RECORD_SAMPLE && rec->event &&
	       unlikely(rec->event->attr->sample_type & PERF_SAMPLE_READ) &&
	       rec->event->attr->read_format & PERF_FORMAT_ID && r->nr_ids;
}

/* The files follow in order: each calls only those above it. */

/* errors.c */
/* The input is damaged, but reading goes on. Only the first damage is reported. */
void mmap3_damage(struct mmap3_reader *r, const char *fmt, ...) __printf(2, 3);
/* Count a record of this type as skipped. That is damage too. */
void mmap3_malformed(struct mmap3_reader *r, __u32 type);
/* Reading cannot go on. Returns @err, or the error of an earlier failure. */
int mmap3_fail(struct mmap3_reader *r, int err, const char *fmt, ...) __printf(3, 4);

/* identify.c: both take the first bytes of a file, and look at no more than SIGNATURE_SIZE. */
#define SIGNATURE_SIZE		512
bool mmap3_may_be_archive(const void *start, size_t size);
/* Fail, and say what the file is instead of a recording. */
int mmap3_refuse(struct mmap3_reader *r, const void *start, size_t size);

/* input.c */
/* Returns 1 once the plain window has @size bytes, 0 if the input ends first, or an error. */
int mmap3_input_need(struct mmap3_reader *r, size_t size);
int mmap3_input_pread(struct mmap3_reader *r, void *buf, size_t size, __u64 offset);
/* Take over @fd, and read from its start instead. */
void mmap3_input_replace(struct mmap3_reader *r, int fd);
/* Copy the rest of a pipe to a temporary file, and read from that instead. */
int mmap3_input_make_seekable(struct mmap3_reader *r);
/* One more than the highest number of a part, and at least 1 */
unsigned int mmap3_input_count_parts(const struct mmap3_reader *r);
#define PART_NAME_SIZE		32
int mmap3_input_open_part(const struct mmap3_reader *r, unsigned int number, char name[PART_NAME_SIZE]);
/* Go on with the next part of a directory. Returns 1, 0 if there is none, or an error. */
int mmap3_input_next_part(struct mmap3_reader *r);

/* events.c */
int mmap3_event_add(struct mmap3_reader *r, const void *attr, size_t attr_size, const void *ids,
		    size_t nr_ids);
int mmap3_event_rename(struct mmap3_reader *r, struct event *event, const char *name);
void mmap3_events_free(struct mmap3_reader *r);

/* counts.c */
/* Call this for each sample for which has_counts() is true. */
int mmap3_counts_update(struct mmap3_reader *r, const struct mmap3_record *rec);
void mmap3_counts_free(struct mmap3_reader *r);

/* features.c */
int mmap3_info_set(struct mmap3_reader *r, const char *key, const char *value);
int mmap3_feature_parse(struct mmap3_reader *r, unsigned int feature, const void *data,
			size_t size);
int mmap3_build_id_add(struct mmap3_reader *r, const void *record, size_t size);
void mmap3_features_free(struct mmap3_reader *r);

/* archive.c: unpack the input, none of which has been consumed, and replace it by its recording */
int mmap3_enter_archive(struct mmap3_reader *r);

/* header.c */
int mmap3_read_header(struct mmap3_reader *r);

/* enqueue.c */
/* Queue the aligned record at the start of the window, which the caller then advances. */
int mmap3_enqueue(struct mmap3_reader *r, const struct window *at);
/* Queue a copy of a record that is misaligned, or in two parts. */
int mmap3_enqueue_copy(struct mmap3_reader *r, const void *part1, size_t size1, const void *part2,
		       size_t size2);

/* stream.c */
/* Queue the next record, or make progress towards it. At the end, set &stream.ended. */
int mmap3_stream_step(struct mmap3_reader *r);
void mmap3_stream_free(struct mmap3_reader *r);

#endif /* MMAP3_READ_INTERNAL_H */
