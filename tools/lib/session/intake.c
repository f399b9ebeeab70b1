// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The way of the records into the flight recorder's window, and out of it into the history. */
#include "capture/series.h"
#include "flight.h"
#include "system/memory.h"

/* The oldest records leave the window in steps of about this part of it. */
#define NR_SLICES	16

struct slice *mmap3_flight_new_slice(struct flight *f, __u64 since)
{
	struct slice *slice = f->spare ?: calloc(1, sizeof(*slice));

	f->spare = NULL;
	if (!slice)
		return NULL;
	slice->records.size = 0;
	slice->digest.size = 0;
	slice->since = since;
	slice->newest = 0;
	return slice;
}

void mmap3_flight_drop_slice(struct flight *f, struct slice *slice)
{
	mmap3_slice_free(f->spare);
	f->spare = slice;
}

/* Move the oldest slice to the history, which then has all that is older than the next. */
static int retire_oldest(struct mmap3_session *s)
{
	struct flight *f = s->flight;
	struct slice *slice = TAILQ_FIRST(&f->window), *next = TAILQ_NEXT(slice, link);
	int err = mmap3_history_add(&f->history, &slice->digest, (next ?: slice)->since);

	TAILQ_REMOVE(&f->window, slice, link);
	f->window_size -= slice->records.size;
	mmap3_flight_drop_slice(f, slice);
	return mmap3_output_result(s, err);
}

static int write_window(struct mmap3_session *s)
{
	const struct slice *slice;
	int err = 0;

	while (!err && (slice = TAILQ_FIRST(&s->flight->window))) {
		err = mmap3_output_pack(s, slice->records.data, slice->records.size);
		if (!err)
			err = retire_oldest(s);
	}
	return err;
}

static int trim_window(struct mmap3_session *s)
{
	struct flight *f = s->flight;
	const struct slice *slice;
	int err = 0;

	while (!err && (slice = TAILQ_FIRST(&f->window)) &&
	       f->window_size - slice->records.size >= f->window_limit) {
		f->dropped_until = max(f->dropped_until, slice->newest + 1);
		err = retire_oldest(s);
	}
	return err;
}

int mmap3_flight_settle(struct mmap3_session *s)
{
	if (session_has(s, MMAP3_SESSION_OVERWRITE))
		return s->flight->cutting ? 0 : trim_window(s);
	return s->flight->switching ? 0 : write_window(s);
}

/* A slice ends only with a round, so that dropping it takes the same span from each CPU. */
static struct slice *slice_for(struct mmap3_session *s, const struct iovec *first)
{
	struct flight *f = s->flight;
	struct slice *slice = TAILQ_LAST(&f->window, slice_list);

	if (slice && (first->iov_base != &mmap3_finished_round ||
		      slice->records.size < f->window_limit / NR_SLICES))
		return slice;
	slice = mmap3_flight_new_slice(f, s->last_drain);
	if (slice)
		TAILQ_INSERT_TAIL(&f->window, slice, link);
	return slice;
}

/* The pieces hold whole records, though one may be split between two of them. */
static int take_in(struct mmap3_session *s, const struct iovec *iov, size_t nr)
{
	struct slice *slice = slice_for(s, iov);
	struct flight *f = s->flight;
	size_t start, digest_start;

	if (!slice)
		return mmap3_output_result(s, -ENOMEM);
	start = slice->records.size;
	digest_start = slice->digest.size;
	for (size_t i = 0; i < nr; i++)
		bytes_add(&slice->records, iov[i].iov_base, iov[i].iov_len);
	if (mmap3_slice_digest(slice, start, &f->source))
		return mmap3_output_result(s, -ENOMEM);

	if (slice->digest.size > digest_start)
		mmap3_keeper_feed(s->keeper, slice->digest.data + digest_start, slice->digest.size - digest_start);
	f->window_size += slice->records.size - start;
	f->recorded += slice->records.size - start;
	return mmap3_flight_settle(s);
}

int mmap3_append_records(struct mmap3_session *s, struct iovec *iov, size_t nr)
{
	int err;

	if (!s->flight)
		return mmap3_output_append(s, iov, nr);
	err = mmap3_writer_flush(s->writer);
	if (err)
		return mmap3_output_result(s, err);
	return take_in(s, iov, nr);
}

static int take_from_writer(void *session, const void *buf, size_t size, off_t offset)
{
	return take_in(session, &(struct iovec){ (void *)buf, size }, 1);
}

/* Memory that is merely promised would bring the OOM killer when the window fills. */
static int set_window_limit(struct mmap3_session *s)
{
	__u64 limit = (__u64)s->wanted_ring_size * s->nr_rings;
	__u64 available = min(mmap3_sys_memory_available(), (__u64)SIZE_MAX / 2);

	s->flight->window_limit = limit;
	if (limit <= available)
		return 0;
	return session_fail(s, -ENOMEM, "--overwrite would keep %llu MiB for %zu CPUs, and %llu MiB are available; lower -m",
			    limit >> 20, s->nr_rings, available >> 20);
}

int mmap3_flight_open(struct mmap3_session *s)
{
	struct flight *f;
	__u64 id;

	if (ioctl(s->rings[0].fd, PERF_EVENT_IOC_ID, &id))
		return session_fail(s, -errno, "cannot get an event's ID: %m");
	f = calloc(1, sizeof(*f));
	if (!f || mmap3_writer_new_headless(&s->writer)) {
		free(f);
		return session_no_memory(s);
	}
	s->flight = f;
	mmap3_writer_set_sink(s->writer, take_from_writer, s);
	f->source = (struct record_source){ .id = id, .notes_losses = s->can.lost_count };
	f->switch_at = NEVER;
	mmap3_layout_init(&f->source.layout, &s->tracker);
	mmap3_history_init(&f->history, &s->tracker, id);
	TAILQ_INIT(&f->window);
	TAILQ_INIT(&f->rotation.files);
	return session_has(s, MMAP3_SESSION_OVERWRITE) ? set_window_limit(s) : 0;
}

void mmap3_flight_close(struct mmap3_session *s)
{
	struct flight *f = s->flight;

	if (!f)
		return;
	mmap3_slices_free(&f->window);
	mmap3_slice_free(f->spare);
	mmap3_history_free(&f->history);
	mmap3_rotation_free(&f->rotation);
	mmap3_writer_free(s->writer);
	free(f);
}
