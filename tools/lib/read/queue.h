/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Records wait for their turn where they were read, in counted chunks, and only
 * references to them are sorted.
 */
#ifndef MMAP3_READ_QUEUE_H
#define MMAP3_READ_QUEUE_H

#include "util.h"

#define CHUNK_SIZE (256 << 10)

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
 * @copies: where records go that cannot stay where they are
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

/* Make due: what the round allows; everything; the older half. */
int mmap3_queue_end_round(struct queue *q);
int mmap3_queue_flush(struct queue *q);
int mmap3_queue_relieve(struct queue *q);
void mmap3_queue_free(struct queue *q);

#endif /* MMAP3_READ_QUEUE_H */
