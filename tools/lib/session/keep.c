// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The session's keeper, and what the user is told of it. */
#include <mmap3/symbols.h>

#include "capture/series.h"
#include "internal.h"

static void tell_unkept(void *session, const struct mmap3_unkept_file *file)
{
	const struct mmap3_session *s = session;

	if (s->opts.unkept)
		s->opts.unkept(s->opts.log_ctx, file);
	else
		session_warn(s, "could not keep %s: %s", file->path, file->reason);
}

static int count_stops(void *session)
{
	return session_stops(session);
}

static const char *cause(int err)
{
	switch (-err) {
	case EINVAL:
		return "MMAP3_CACHE_LIMIT is not a size such as 500M or 1.5G";
	case ETIMEDOUT:
		return "a file system does not answer";
	case EINTR:
		return "interrupted";
	default:
		return strerror(-err);
	}
}

void mmap3_session_start_keeper(struct mmap3_session *s, const char *path, __u64 data_offset)
{
	const struct mmap3_keeper_opts opts = {
		.sz = sizeof(opts),
		.recording = path,
		.data_offset = data_offset,
		.sample_type = s->events[0].attr.sample_type,
		.clockid = SESSION_CLOCK,
		.cache_limit = s->opts.cache_limit,
		.unkept = tell_unkept,
		.waiting = session_announce,
		.stops = count_stops,
		.arg = s,
	};
	int err;

	if (!session_has(s, MMAP3_SESSION_KEEP_BINARIES))
		return;
	if (s->flight) {
		err = mmap3_keeper_start_series(&opts, mmap3_writer_clock_offset(s->writer), &s->keeper);
	} else if (path) {
		err = mmap3_keeper_start(&opts, &s->keeper);
	} else {
		session_warn(s, "not keeping the sampled files: the recording does not go to a file");
		return;
	}
	if (err)
		session_warn(s, "not keeping the sampled files: symbol cache: %s", cause(err));
}

void mmap3_session_finish_keeper(struct mmap3_session *s)
{
	struct mmap3_keeper_stats kept = { .sz = sizeof(kept) };
	int err;

	if (!s->keeper)
		return;
	err = mmap3_keeper_finish(s->keeper, &kept);
	s->keeper = NULL;
	if (err)
		session_warn(s, "could not keep all sampled files in the symbol cache: %s", cause(err));
	else
		session_info(s, "symbol cache: %llu binaries kept, %llu out of reach", kept.kept,
			     kept.missed);
}
