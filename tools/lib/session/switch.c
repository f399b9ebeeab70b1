// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Finishing a file and beginning the next, while sampling goes on.
 *
 * The samples are divided by their time. A record reaches us at most one round after a later one,
 * so after two more drains the old file has all that precedes the cut. The side-band records go to
 * the old file, and by way of the history to the new one too.
 */
#include <stdio.h>

#include "capture/series.h"
#include "flight.h"
#include "format/walk.h"

/* The rings are drained after each write of this size. */
#define STEP_SIZE	(256 * 1024)
/* Without --overwrite, so many bytes may wait for the next file, or as many as the rings hold. */
#define MIN_BACKLOG	((size_t)8 << 20)

static bool overwrites(const struct mmap3_session *s)
{
	return session_has(s, MMAP3_SESSION_OVERWRITE);
}

/*
 * With --overwrite the window drops its oldest records, as it always does. Without, no record may be
 * dropped unseen. So the rings are left to fill, and the kernel counts what they cannot take.
 */
static bool may_drain(const struct mmap3_session *s)
{
	if (s->state == SESSION_OVER)
		return false;
	return overwrites(s) || s->flight->window_size < max(s->ring_size * s->nr_rings, MIN_BACKLOG);
}

/* What is drained meanwhile stays in the window. */
static int write_in_steps(struct mmap3_session *s, const struct bytes *records)
{
	size_t done = 0;

	for_each_record(header, records->data, records->size) {
		size_t end = end_of_record(records->data, header);
		int err;

		if (end - done < STEP_SIZE && end < records->size)
			continue;
		err = mmap3_output_pack(s, records->data + done, end - done);
		if (!err && may_drain(s)) {
			err = mmap3_rings_drain(s);
			mmap3_keeper_notify(s->keeper, 0);
		}
		if (err)
			return err;
		done = end;
	}
	return 0;
}

static int note_number(struct mmap3_session *s, const char *key, __u64 value)
{
	char text[24];

	snprintf(text, sizeof(text), "%llu", value);
	return mmap3_output_result(s, mmap3_writer_add_info(mmap3_output_file(s).writer, key, text));
}

static int note_since(struct mmap3_session *s)
{
	return note_number(s, "samples_since", s->flight->since);
}

/* A window that has been taken away goes to the history at once, so that the next can drop its slices. */
static int add_to_history(struct flight *f, const struct slice_list *slices)
{
	int err = 0;

	for (struct slice *slice = TAILQ_FIRST(slices); slice && !err; slice = TAILQ_NEXT(slice, link))
		err = mmap3_history_add(&f->history, &slice->digest, slice->since);
	return err;
}

/*
 * Write what precedes the file's samples. No record that is not in the history is older than @complete.
 * The slices that are to @follow, if any, are added to the history before the rings are drained.
 */
static int write_prologue(struct mmap3_session *s, __u64 complete, const struct slice_list *follow)
{
	struct flight *f = s->flight;
	struct bytes records = {};
	int err = note_number(s, "sequence", f->nr_files);

	if (!err && f->sampling)
		err = note_since(s);
	if (!err)
		err = mmap3_writer_repeat_build_ids(mmap3_output_file(s).writer);
	if (!err)
		err = mmap3_history_write(&f->history, complete, &records);
	if (!err && follow)
		err = add_to_history(f, follow);
	if (!err)
		err = write_in_steps(s, &records);
	free(records.data);
	f->prologue_size = mmap3_writer_size(mmap3_output_file(s).writer);
	return mmap3_output_result(s, err);
}

/* Write and free the slices of a window that has been taken away, and add them to the history. */
static int write_slices(struct mmap3_session *s, struct slice_list *slices)
{
	struct flight *f = s->flight;
	struct slice *slice = TAILQ_FIRST(slices);
	int err;

	if (overwrites(s))
		err = write_prologue(s, slice ? min(slice->since, f->since) : f->since, slices);
	else
		err = add_to_history(f, slices);
	while (!err && (slice = TAILQ_FIRST(slices))) {
		err = write_in_steps(s, &slice->records);
		TAILQ_REMOVE(slices, slice, link);
		mmap3_flight_drop_slice(f, slice);
	}
	return mmap3_output_result(s, err);
}

/* Empty the window into the file. Only the samples from the time @cut on stay. */
static int write_until(struct mmap3_session *s, __u64 cut)
{
	struct slice_list slices = TAILQ_HEAD_INITIALIZER(slices);
	struct flight *f = s->flight;
	struct slice *later = mmap3_flight_new_slice(f, cut);
	int err;

	if (!later)
		return mmap3_output_result(s, -ENOMEM);
	TAILQ_CONCAT(&slices, &f->window, link);
	for (struct slice *slice = TAILQ_FIRST(&slices); slice; slice = TAILQ_NEXT(slice, link))
		mmap3_slice_cut(slice, &f->source.layout, f->dropped_until, cut, later);
	TAILQ_INSERT_TAIL(&f->window, later, link);
	f->window_size = later->records.size;
	f->recorded = later->records.size;
	f->since = max(f->since, f->dropped_until);
	f->dropped_until = 0;

	err = later->records.failed ? mmap3_output_result(s, -ENOMEM) : write_slices(s, &slices);
	mmap3_slices_free(&slices);
	return err;
}

/* Takes over @fd. */
static void give_to_keeper(struct mmap3_session *s, int fd)
{
	if (!s->keeper) {
		close(fd);
		return;
	}
	if (mmap3_keeper_add_file(s->keeper, fd, s->state == SESSION_OVER) || s->flight->warned_keeper_behind)
		return;
	s->flight->warned_keeper_behind = true;
	session_warn(s, "the symbol cache cannot keep up with the switches: %s",
		     "it may lack system libraries and generated code that only some of the files need");
}

/* @fd is the finished file. One that could not be named FILE gets a timestamp even without switches. */
static int announce(struct mmap3_session *s, int fd, struct mmap3_finished_file file)
{
	const struct output_file output = mmap3_output_file(s);
	bool renames = session_switches(s) || output.name != output.path;
	char name[PATH_MAX];
	struct stat st;
	int err;

	if (fstat(fd, &st))
		return mmap3_output_result(s, -errno);
	err = renames ? mmap3_rotation_add(s, &st, name) : 0;
	if (err)
		return err;
	if (renames && !session_switches(s))
		s->file_error = session_fail(s, -EEXIST, "%s is another program's file, so the recording is in %s",
					     output.path, name);
	file.bytes = st.st_size;
	file.path = renames ? name : output.path;
	if (s->opts.finished)
		s->opts.finished(s->opts.log_ctx, &file);
	return 0;
}

static int write_header(struct mmap3_session *s)
{
	return mmap3_output_result(s, mmap3_writer_begin_like(mmap3_output_file(s).writer, s->writer));
}

static int begin_next_file(struct mmap3_session *s)
{
	int err = mmap3_output_open_next(s);

	if (!err)
		err = write_header(s);
	if (!err)
		err = mmap3_output_commit_next(s);
	if (!err && !overwrites(s))
		err = write_prologue(s, s->flight->since, NULL);
	return err;
}

/* With --overwrite the file has only a header so far, so nothing is lost with it. */
static int write_rest(struct mmap3_session *s, __u64 cut)
{
	struct flight *f = s->flight;
	int err = 0;

	if (overwrites(s) && mmap3_output_needs_replacing(s))
		err = begin_next_file(s);
	if (!err)
		err = write_until(s, cut);
	/* A file that ends before sampling has started covers no time. */
	if (!err && !f->sampling) {
		f->since = cut;
		err = note_since(s);
	}
	if (err)
		return err;
	return note_number(s, "samples_until", cut);
}

static int finish_file(struct mmap3_session *s, __u64 cut)
{
	struct flight *f = s->flight;
	struct mmap3_finished_file file = { .until = cut, .lost = s->stats.lost - f->lost };
	int fd, err;

	f->lost = s->stats.lost;
	err = write_rest(s, cut);
	if (err)
		return err;
	file.since = f->since;
	f->since = cut;
	f->nr_files++;

	fd = fcntl(mmap3_output_file(s).fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return mmap3_output_result(s, -errno);
	err = mmap3_output_finish(s);
	if (!err && mmap3_output_file(s).in_place)
		err = announce(s, fd, file);
	give_to_keeper(s, fd);
	return err;
}

/* The switches keep to their schedule, but those that are overdue count as one. */
static void schedule(struct mmap3_session *s)
{
	__u64 interval = s->opts.switch_ms * NSEC_PER_MSEC, now = session_now();
	struct flight *f = s->flight;

	if (f->switch_at <= now)
		f->switch_at += ((now - f->switch_at) / interval + 1) * interval;
}

int mmap3_flight_begin(struct mmap3_session *s)
{
	struct flight *f = s->flight;
	int err = write_header(s);

	f->since = session_now();
	if (s->opts.switch_ms)
		f->switch_at = f->since + s->opts.switch_ms * NSEC_PER_MSEC;
	if (err || overwrites(s))
		return err;
	return write_prologue(s, 0, NULL);
}

int mmap3_flight_note_start(struct mmap3_session *s)
{
	struct flight *f = s->flight;

	if (!f)
		return 0;
	f->sampling = true;
	f->since = session_now();
	return overwrites(s) ? 0 : note_since(s);
}

/* A file has room for samples even if its prologue is larger than the limit. */
static bool is_full(const struct mmap3_session *s)
{
	__u64 limit = s->opts.switch_bytes, size = mmap3_writer_size(mmap3_output_file(s).writer);

	if (overwrites(s))
		return s->flight->recorded >= limit;
	return size >= limit && size - s->flight->prologue_size > limit / 2;
}

bool mmap3_flight_switch_is_due(const struct mmap3_session *s)
{
	return s->flight && (s->flight->switch_at <= session_now() || (s->opts.switch_bytes && is_full(s)));
}

int mmap3_flight_switch(struct mmap3_session *s)
{
	__u64 cut = session_now();
	int err;

	s->flight->switching = true;
	s->flight->cutting = true;
	err = mmap3_rings_drain(s);
	if (!err)
		err = mmap3_rings_drain(s);
	if (!err)
		err = mmap3_output_result(s, mmap3_writer_flush(s->writer));
	s->flight->cutting = false;
	if (!err)
		err = finish_file(s, cut);
	if (!err)
		err = begin_next_file(s);
	if (err)
		return err;
	s->flight->switching = false;
	schedule(s);
	return mmap3_flight_settle(s);
}

/* After a failure within a switch, the file is left as it is. */
int mmap3_flight_finish(struct mmap3_session *s)
{
	int err;

	if (s->flight->switching || mmap3_output_file(s).failed)
		return 0;
	err = mmap3_output_result(s, mmap3_writer_flush(s->writer));
	if (err)
		return err;
	return finish_file(s, session_now());
}
