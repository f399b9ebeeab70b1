// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Opening and closing a reader, and the loop that decodes, applies and hands out records. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include <mmap3/archive.h>

#include "archive/contents.h"
#include "base/files.h"
#include "base/sized.h"
#include "internal.h"
#include "space/apply.h"
#include "system/memory.h"

#define KNOWN_FLAGS (MMAP3_READ_FILE_ORDER | MMAP3_READ_HISTORY | MMAP3_READ_KEEP_EXITED | MMAP3_READ_FOR_ARCHIVE)

static int create(const struct mmap3_reader_opts *user_opts, struct mmap3_reader_opts *opts,
		  struct mmap3_reader **reader)
{
	int err = copy_sized_in(opts, sizeof(*opts), user_opts);
	struct mmap3_reader *r;

	*reader = NULL;
	if (err)
		return err;
	if (opts->flags & ~KNOWN_FLAGS)
		return -EINVAL;
	r = calloc(1, sizeof(*r));
	if (!r)
		return -ENOMEM;

	r->flags = opts->flags;
	r->stream.dir = -1;
	r->stream.part = -1;
	r->until = opts->until ?: ~0ULL;
	r->unordered = opts->flags & MMAP3_READ_FILE_ORDER;
	if (opts->max_queue == SIZE_MAX)
		opts->max_queue = min(mmap3_sys_memory_available() / 2, (__u64)SIZE_MAX / 2);
	r->queue.max_bytes = max(opts->max_queue ?: DEFAULT_QUEUE, (size_t)MIN_QUEUE);
	mmap3_machine_init(&r->machine, opts->flags);
	*reader = r;
	return 0;
}

int mmap3_reader_new(const struct mmap3_reader_opts *user_opts, struct mmap3_reader **reader)
{
	struct mmap3_reader_opts opts;
	int err = create(user_opts, &opts, reader);

	if (!err)
		(*reader)->fed = true;
	return err;
}

/* Read on to the first of the kernel's records, so that the events are known. */
static int start(struct mmap3_reader *r)
{
	int err = mmap3_read_header(r);

	while (!err && !r->started && !r->stream.ended && !queue_full(&r->queue))
		err = mmap3_stream_step(r);
	if (!err && !r->nr_events)
		return mmap3_fail(r, -EBADMSG, "the recording ends before it describes any event");
	return err;
}

/* "perf record --kcore" and "--threads" make a directory, which has the recording as "data". */
static int open_path(const char *path, int *dir)
{
	int inside, fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return -errno;
	inside = mmap3_open_regular_at(fd, "data", 0);
	if (inside < 0)
		return fd;
	*dir = fd;
	return inside;
}

static int open_input(const char *path, int fd, const struct mmap3_reader_opts *user_opts,
		      struct mmap3_reader **reader)
{
	struct mmap3_reader_opts opts;
	struct mmap3_reader *r;
	int err;

	*reader = NULL;
	err = create(user_opts, &opts, &r);
	if (!err && path) {
		fd = open_path(path, &r->stream.dir);
		err = min(fd, 0);
		r->stream.own_fd = !err;
	}
	if (!err) {
		r->stream.fd = fd;
		err = start(r);
	}
	if (!err) {
		*reader = r;
		return 0;
	}

	if (opts.errbuf)
		snprintf(opts.errbuf, opts.errbuf_size, "%s",
			 r && r->error ? r->message : strerror(-err));
	mmap3_reader_close(r);
	return err;
}

int mmap3_reader_open(const char *path, const struct mmap3_reader_opts *opts,
		      struct mmap3_reader **reader)
{
	return open_input(path, -1, opts, reader);
}

int mmap3_reader_open_fd(int fd, const struct mmap3_reader_opts *opts,
			 struct mmap3_reader **reader)
{
	return open_input(NULL, fd, opts, reader);
}

void mmap3_reader_close(struct mmap3_reader *r)
{
	if (!r)
		return;
	chunk_put(&r->queue, r->held);
	mmap3_stream_free(r);
	mmap3_queue_free(&r->queue);
	mmap3_machine_free(&r->machine);
	mmap3_events_free(r);
	mmap3_counts_free(r);
	mmap3_features_free(r);
	if (r->archive)
		contents_release(r->archive);
	free(r->archive);
	free(r);
}

static void count(struct mmap3_reader *r, const struct mmap3_record *rec)
{
	const struct mmap3_note *note;

	r->stats.records++;
	if (likely(rec->type == PERF_RECORD_SAMPLE)) {
		r->stats.samples++;
		r->stats.doubtful += rec->doubtful;
		return;
	}

	note = mmap3_record_note(rec);
	if (note && note->kind == MMAP3_NOTE_LOSS)
		r->lost_applied.in_notes += note->count;
	else if (rec->type == PERF_RECORD_LOST)
		r->lost_applied.in_lost_records += rec->lost;
	else if (rec->type == PERF_RECORD_LOST_SAMPLES)
		r->stats.lost_samples += rec->lost;
	/* Notes and LOST records count the same losses, but either may be ahead of the other. */
	r->stats.lost = max(r->lost_applied.in_notes, r->lost_applied.in_lost_records);
}

static bool decode(const struct mmap3_reader *r, const struct perf_event_header *header,
		   struct mmap3_record *rec)
{
	const struct event *event;

	if (unlikely(header->type >= RECORD_USER_START))
		return mmap3_decode(header, NULL, rec);
	event = event_of(r, header);
	if (unlikely(!event || !mmap3_decode(header, &event->layout, rec)))
		return false;
	rec->event = &event->pub;
	return true;
}

/* Decode and apply an entry. Returns 1 if it is a record for the caller, 0 if not, or an error. */
static int take(struct mmap3_reader *r, const struct entry *entry)
{
	const struct perf_event_header *header = (void *)(entry->chunk->data + entry->offset);
	struct mmap3_record *rec = &r->record;
	struct machine *m = &r->machine;
	bool late = false;
	int err = 0;

	chunk_put(&r->queue, r->held);
	r->held = entry->chunk;
	if (unlikely(!decode(r, header, rec))) {
		if (!entry->loss)
			mmap3_malformed(r, header->type);
		return 0;
	}
	if (unlikely((entry->loss ? entry->time : rec->time) > r->until))
		return 0;

	if (entry->time >= m->time)
		m->time = entry->time;
	else
		late = entry->time && rec->event;
	if (unlikely(entry->loss))
		return mmap3_machine_loss(m, rec->time);
	if (has_counts(r, rec) && mmap3_counts_update(r, rec))
		return -ENOMEM;

	if (unlikely(late)) {
		r->stats.late++;
		r->stats.late_changes += mmap3_change_missed_samples(m, rec);
		err = apply_record(m, rec);
		rec->doubtful |= mmap3_sample_missed_change(m, rec);
	} else if (!(r->flags & MMAP3_READ_FILE_ORDER)) {
		err = apply_record(m, rec);
	} else if (rec->type == PERF_RECORD_COMM) {
		rec->comm = mmap3_string_intern(&m->names, rec->comm);
		err = rec->comm ? 0 : -ENOMEM;
	}
	count(r, rec);
	return err ? err : 1;
}

/* Returns 1 once a record is due, 0 if none can be. */
static int refill(struct mmap3_reader *r)
{
	struct queue *q = &r->queue;
	int err = 0;

	while (!err && q->head == q->ready) {
		bool waiting = q->nr > q->ready;

		if (waiting && (r->unordered || r->stream.ended)) {
			err = mmap3_queue_flush(q);
		} else if (waiting && queue_full(q)) {
			r->stats.overflows++;
			err = mmap3_queue_release_half(q);
		} else if (!r->fed && !r->stream.ended) {
			err = mmap3_stream_step(r);
		} else {
			return 0;
		}
	}
	return err ? err : 1;
}

int mmap3_reader_next(struct mmap3_reader *r, const struct mmap3_record **record)
{
	struct queue *q = &r->queue;
	int ret = r->error;

	while (!ret) {
		if (unlikely(q->head == q->ready)) {
			ret = refill(r);
			if (!ret)
				return r->damaged && !r->fed ? -EBADMSG : 0;
			if (ret < 0)
				break;
		}
		ret = take(r, &q->entries[q->head++]);
	}
	*record = &r->record;
	return ret < 0 ? mmap3_fail(r, ret, "%s", strerror(-ret)) : 1;
}

const struct mmap3_stats *mmap3_reader_stats(const struct mmap3_reader *r)
{
	return &r->stats;
}
