// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "queue.h"

int mmap3_window_reserve(struct queue *q, struct window *w, size_t size)
{
	struct chunk *chunk = q->free_chunks;
	size_t rest = window_size(w);

	if (w->chunk && size <= CHUNK_SIZE - w->end)
		return 0;
	if (chunk)
		q->free_chunks = chunk->next_free;
	else
		chunk = malloc(sizeof(*chunk));
	if (!chunk)
		return -ENOMEM;

	chunk->refs = 1;
	q->nr_chunks++;
	if (rest)
		memcpy(chunk->data, window_data(w), rest);
	chunk_put(q, w->chunk);
	*w = (struct window){ chunk, 0, rest };
	return 0;
}

/* The end of the run of entries in time order that starts at @i */
static size_t run_end(const struct entry *e, size_t i, size_t n)
{
	if (i < n)
		for (i++; i < n && e[i - 1].time <= e[i].time; i++)
			;
	return i;
}

static void merge(struct entry *to, const struct entry *a, const struct entry *b,
		  const struct entry *end)
{
	const struct entry *a_end = b;

	while (a < a_end && b < end)
		*to++ = b->time < a->time ? *b++ : *a++;
	to = mempcpy(to, a, (a_end - a) * sizeof(*a));
	memcpy(to, b, (end - b) * sizeof(*b));
}

/*
 * Each ring is in order already, so merge the runs that are there. Records of
 * equal time must keep their order: a MUNMAP and the MMAP3 that follows it.
 */
static int sort_waiting(struct queue *q)
{
	size_t n = q->nr - q->ready;
	struct entry *from, *to;

	if (!n)
		return 0;
	if (q->head >= q->nr - q->head) {
		memmove(q->entries, q->entries + q->head, (q->nr - q->head) * sizeof(*q->entries));
		q->nr -= q->head;
		q->ready -= q->head;
		q->head = 0;
	}
	from = q->entries + q->ready;
	if (run_end(from, 0, n) == n)
		return 0;
	if (mmap3_grow(&q->scratch, &q->max_scratch, n, sizeof(*q->scratch)))
		return -ENOMEM;

	to = q->scratch;
	for (size_t runs = 2; runs > 1;) {
		struct entry *merged = to;

		runs = 0;
		for (size_t i = 0; i < n; runs++) {
			size_t mid = run_end(from, i, n), end = run_end(from, mid, n);

			merge(to + i, from + i, from + mid, from + end);
			i = end;
		}
		to = from;
		from = merged;
	}
	if (from == q->scratch)
		memcpy(to, from, n * sizeof(*to));
	return 0;
}

static int release_until(struct queue *q, __u64 time)
{
	int err = sort_waiting(q);

	while (!err && q->ready < q->nr && q->entries[q->ready].time <= time)
		q->ready++;
	return err;
}

/*
 * The rings are read one after another, so a ring read early in this round may
 * since have taken records older than the newest that we hold. But it cannot
 * have taken any that are older than what the round before had seen.
 */
int mmap3_queue_end_round(struct queue *q)
{
	__u64 safe = q->safe;

	q->safe = q->newest;
	return release_until(q, safe);
}

int mmap3_queue_flush(struct queue *q)
{
	return release_until(q, ~0ULL);
}

int mmap3_queue_release_half(struct queue *q)
{
	int err = sort_waiting(q);

	if (!err)
		q->ready += (q->nr - q->ready + 1) / 2;
	return err;
}

void mmap3_queue_free(struct queue *q)
{
	for (size_t i = q->head; i < q->nr; i++)
		chunk_put(q, q->entries[i].chunk);
	chunk_put(q, q->copies.chunk);
	while (q->free_chunks) {
		struct chunk *chunk = q->free_chunks;

		q->free_chunks = chunk->next_free;
		free(chunk);
	}
	free(q->entries);
	free(q->scratch);
}
