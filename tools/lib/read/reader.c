// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The reader's life, and its main loop. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "internal.h"

#define KNOWN_FLAGS (MMAP3_READ_FILE_ORDER | MMAP3_READ_HISTORY | MMAP3_READ_KEEP_EXITED)

void mmap3_damage(struct mmap3_reader *r, const char *fmt, ...)
{
	va_list args;

	if (r->damaged || r->error)
		return;
	r->damaged = true;
	va_start(args, fmt);
	vsnprintf(r->message, sizeof(r->message), fmt, args);
	va_end(args);
}

int mmap3_fail(struct mmap3_reader *r, int err, const char *fmt, ...)
{
	va_list args;

	if (r->error)
		return r->error;
	va_start(args, fmt);
	vsnprintf(r->message, sizeof(r->message), fmt, args);
	va_end(args);
	r->error = err;
	return err;
}

void mmap3_malformed(struct mmap3_reader *r, __u32 type)
{
	r->stats.malformed++;
	mmap3_damage(r, "damaged: a malformed %s record was skipped",
		     mmap3_record_name(type) ?: "unknown");
}

static int fail_errno(struct mmap3_reader *r, int err)
{
	return mmap3_fail(r, err, "%s", strerror(-err));
}

static int create(const struct mmap3_reader_opts *user_opts, struct mmap3_reader_opts *opts,
		  struct mmap3_reader **reader)
{
	int err = mmap3_copy_opts(opts, sizeof(*opts), user_opts);
	struct mmap3_reader *r;

	*reader = NULL;
	if (err || opts->flags & ~KNOWN_FLAGS)
		return err ?: -EINVAL;
	r = calloc(1, sizeof(*r));
	if (!r)
		return -ENOMEM;

	r->flags = opts->flags;
	r->until = opts->until ?: ~0ULL;
	r->unordered = opts->flags & MMAP3_READ_FILE_ORDER;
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

static int open_input(const char *path, int fd, const struct mmap3_reader_opts *user_opts,
		      struct mmap3_reader **reader)
{
	struct mmap3_reader_opts opts;
	struct mmap3_reader *r;
	int err;

	*reader = NULL;
	err = create(user_opts, &opts, &r);
	if (!err && path) {
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
		err = fd < 0 ? -errno : 0;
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
	mmap3_features_free(r);
	free(r);
}

static void count(struct mmap3_reader *r, const struct mmap3_record *rec)
{
	const struct note *note;

	r->stats.records++;
	if (likely(rec->type == PERF_RECORD_SAMPLE)) {
		r->stats.samples++;
		r->stats.doubtful += rec->doubtful;
		return;
	}

	note = as_note(rec->header);
	if (note && note->kind == NOTE_LOSS)
		r->applied.noted += note->loss.count;
	else if (rec->type == PERF_RECORD_LOST)
		r->applied.reported += rec->lost;
	else if (rec->type == PERF_RECORD_LOST_SAMPLES)
		r->stats.lost_samples += rec->lost;
	/* Both count the same records, but the kernel reports them only with the next one. */
	r->stats.lost = max(r->applied.noted, r->applied.reported);
}

static int apply(struct machine *m, struct mmap3_record *rec)
{
	switch (rec->type) {
	case PERF_RECORD_SAMPLE:
		return mmap3_machine_sample(m, rec);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_MMAP3:
		return mmap3_machine_mmap(m, rec);
	case PERF_RECORD_MUNMAP:
		return mmap3_machine_munmap(m, rec);
	case PERF_RECORD_COMM:
		return mmap3_machine_comm(m, rec);
	case PERF_RECORD_FORK:
		return mmap3_machine_fork(m, rec);
	case PERF_RECORD_EXIT:
		return mmap3_machine_exit(m, rec);
	default:
		return as_note(rec->header) ? mmap3_machine_note(m, as_note(rec->header)) : 0;
	}
}

/* Returns 1 if the entry is a record for the caller. */
static int take(struct mmap3_reader *r, const struct entry *entry)
{
	const struct perf_event_header *header = (void *)(entry->chunk->data + entry->offset);
	struct mmap3_record *rec = &r->record;
	struct machine *m = &r->machine;
	int err = 0;

	chunk_put(&r->queue, r->held);
	r->held = entry->chunk;
	if (unlikely(!mmap3_decode(r, header, rec))) {
		if (!entry->loss)
			mmap3_malformed(r, header->type);
		return 0;
	}
	if (unlikely((entry->loss ? entry->time : rec->time) > r->until))
		return 0;

	if (entry->time >= m->time)
		m->time = entry->time;
	else if (entry->time && rec->event && !entry->loss)
		r->stats.late++;
	if (unlikely(entry->loss))
		return mmap3_machine_loss(m, rec->time);

	if (!(r->flags & MMAP3_READ_FILE_ORDER)) {
		err = apply(m, rec);
	} else if (rec->type == PERF_RECORD_COMM) {
		rec->comm = mmap3_table_intern(&m->names, rec->comm);
		err = rec->comm ? 0 : -ENOMEM;
	}
	count(r, rec);
	return err ?: 1;
}

/* Returns 1 once a record is due, 0 if none can be. */
static int refill(struct mmap3_reader *r)
{
	struct queue *q = &r->queue;
	int err = 0;

	while (!err && q->head == q->ready) {
		bool waiting = q->nr > q->ready;

		if (waiting && (r->unordered || r->stream.ended))
			err = mmap3_queue_flush(q);
		else if (waiting && queue_full(q))
			err = mmap3_queue_relieve(q);
		else if (!r->fed && !r->stream.ended)
			err = mmap3_stream_step(r);
		else
			return 0;
	}
	return err ?: 1;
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
	return ret < 0 ? fail_errno(r, ret) : 1;
}

const char *mmap3_reader_error(const struct mmap3_reader *r)
{
	return r->message;
}

const struct mmap3_stats *mmap3_reader_stats(const struct mmap3_reader *r)
{
	return &r->stats;
}
