/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The queue that puts records into time order. A record stays in the reference-counted
 * chunk into which it was read, and only a small entry that points to it is sorted.
 */
#ifndef MMAP3_READ_QUEUE_H
#define MMAP3_READ_QUEUE_H

#include "util.h"

#define CHUNK_SIZE	(256 << 10)
/* A chunk with less room than this is not read into any more. */
#define MIN_READ	4096

struct chunk {
	struct chunk *next_free;
	size_t refs;
	char data[CHUNK_SIZE] __attribute__((aligned(8)));
};

/* The bytes of a chunk that have been filled and not yet consumed */
struct window {
	struct chunk *chunk;
	size_t pos, end;
};

/* With @loss the entry stands for the start of what a LOST record reports. */
struct entry {
	__u64 time;
	struct chunk *chunk;
	__u32 offset;
	bool loss;
};

/**
 * struct queue
 * @entries: [head, ready) are due and sorted, [ready, nr) are waiting
 * @newest: the latest time queued
 * @safe: what @newest was when the last round ended
 * @copies: holds the records that were fed by the caller, or were misaligned
 */
struct queue {
	struct entry *entries, *scratch;
	size_t head, ready, nr, max, max_scratch;
	__u64 newest, safe;
	struct window copies;
	struct chunk *free_chunks;
	size_t nr_chunks, max_bytes;
};

static inline void chunk_put(struct queue *q, struct chunk *chunk)
{
	if (!chunk || --chunk->refs)
		return;
	chunk->next_free = q->free_chunks;
	q->free_chunks = chunk;
	q->nr_chunks--;
}

static inline size_t window_size(const struct window *w)
{
	return w->end - w->pos;
}

static inline char *window_data(const struct window *w)
{
	return w->chunk->data + w->pos;
}

static inline int queue_push(struct queue *q, const struct window *at, __u64 time, bool loss)
{
	if (mmap3_grow(&q->entries, &q->max, q->nr + 1, sizeof(*q->entries)))
		return -ENOMEM;
	q->entries[q->nr++] = (struct entry){ time, at->chunk, at->pos, loss };
	q->newest = max(q->newest, time);
	at->chunk->refs++;
	return 0;
}

static inline bool queue_full(const struct queue *q)
{
	return q->nr_chunks * CHUNK_SIZE + (q->nr - q->head) * 2 * sizeof(*q->entries) >
	       q->max_bytes;
}

/* Make room for @size more bytes, moving to a new chunk with what is unconsumed. */
int mmap3_window_reserve(struct queue *q, struct window *w, size_t size);

/* Make those records due that no future record can precede. */
int mmap3_queue_end_round(struct queue *q);
/* Make all records due. */
int mmap3_queue_flush(struct queue *q);
/* Make the older half of the waiting records due, because the queue is full. */
int mmap3_queue_release_half(struct queue *q);
void mmap3_queue_free(struct queue *q);

#endif /* MMAP3_READ_QUEUE_H */
