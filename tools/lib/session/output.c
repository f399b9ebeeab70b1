// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * The recording's file. It grows under a temporary name until sampling has
 * started, so that a run that fails earlier replaces neither FILE nor FILE.old.
 *
 * A flight recorder has one such file after another. Each gets its name once it has
 * a header, so that FILE can be opened whenever the recorder is killed.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "format/perf-data.h"
#include "output.h"
#include "placement.h"
#include "sink.h"

struct output {
	/* Whether other recorders are kept from its files, as from a flight recorder's */
	bool claims;
	struct sink sink;
	struct mmap3_writer *writer;
	int fd;
	/* Both NULL if the output is written in place. */
	char *path, *temporary;
	bool committed, failed, in_place;
	/* FILE was taken, so the committed file still has the temporary name. */
	bool hidden;
	/* How much smaller compression has made the recording */
	__s64 saved;
	/* The size of the files before this one */
	__u64 earlier;
};

static const char *label(const struct mmap3_session *s)
{
	return strcmp(s->opts.output, "-") ? s->opts.output : "standard output";
}

static const char *cause(int err)
{
	switch (-err) {
	case ETIMEDOUT:
		return "it has stalled, and the recording was stopped";
	case EPIPE:
		return "Broken pipe (its reader has gone)";
	case EFBIG:
		return "File too large (see ulimit -f)";
	default:
		return strerror(-err);
	}
}

int mmap3_output_result(struct mmap3_session *s, int err)
{
	struct output *out = s->output;

	if (!err || out->failed)
		return err;
	out->failed = true;
	return session_fail(s, err, "cannot write %s: %s%s", label(s), cause(err),
			    out->committed ? "\nWhat was written so far can be read." : "");
}

/* The name is hidden, so that FILE.* matches only the files that a flight recorder has finished. */
static int open_temporary(struct output *out)
{
	const char *name = out->path ? basename(out->path) : NULL;
	int fd;

	free(out->temporary);
	if (!name || asprintf(&out->temporary, "%.*s.%s.XXXXXX", (int)(name - out->path), out->path, name) < 0) {
		out->temporary = NULL;
		return -1;
	}
	fd = mkostemp(out->temporary, O_CLOEXEC);
	if (fd < 0)
		out->temporary[0] = '\0';
	else if (out->claims)
		mmap3_file_claim(fd);
	return fd;
}

/* Find the name of the regular file that @path leads to, or would create. A link in /proc may lead to one without. */
static int find_file(const char *path, char target[PATH_MAX])
{
	int err = *path ? mmap3_follow_links(path, target) : -ENOENT;
	struct stat st;

	if (err)
		return err;
	if (stat(path, &st))
		return errno == ENOENT ? 0 : -errno;
	return S_ISREG(st.st_mode) && !lstat(target, &st) ? 0 : -ENOENT;
}

/* Returns -1 and sets errno on failure. */
static int open_file(struct output *out, const char *path, bool needs_name)
{
	char target[PATH_MAX];
	int err;

	if (!strcmp(path, "-"))
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	/* Replace the file that a link points to, never the link: it may be /dev/stdout. */
	err = find_file(path, target);
	if (!err) {
		out->path = strdup(target);
		return open_temporary(out);
	}
	errno = -err;
	return needs_name ? -1 : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0600);
}

static int write_for_writer(void *ctx, const void *buf, size_t size, off_t offset)
{
	struct iovec iov = { (void *)buf, size };

	return mmap3_sink_write(ctx, &iov, 1, offset);
}

static int create_writer(struct mmap3_session *s)
{
	struct output *out = s->output;
	int err;

	mmap3_sink_open(&out->sink, s, out->fd, out->path);
	err = mmap3_writer_new(out->fd, strcmp(s->opts.output, "-") ? 0 : MMAP3_WRITE_PIPE, &out->writer);
	if (!err)
		mmap3_writer_set_sink(out->writer, write_for_writer, &out->sink);
	if (!err && s->opts.compression)
		err = mmap3_writer_set_compression(out->writer, s->opts.compression);
	return mmap3_output_result(s, err);
}

bool mmap3_output_is_special(const char *path)
{
	struct stat st;

	return !strcmp(path, "-") || (!stat(path, &st) && !S_ISREG(st.st_mode));
}

static bool is_being_recorded(const char *path)
{
	int fd = open_regular(path);
	bool claimed = fd >= 0 && mmap3_file_is_claimed(fd);

	close_fd(&fd);
	return claimed;
}

static int refuse_to_share(struct mmap3_session *s)
{
	return session_fail(s, -EBUSY, "another recorder is writing %s; stop it, or choose another file with -o",
			    s->output->path);
}

int mmap3_output_open(struct mmap3_session *s)
{
	struct output *out = calloc(1, sizeof(*out));
	int err;

	if (!out)
		return session_no_memory(s);
	s->output = out;
	out->sink.saved_flags = -1;
	out->claims = is_flight_recorder(s);
	out->fd = open_file(out, s->opts.output, is_flight_recorder(s));
	if (out->fd < 0)
		return session_fail(s, errno == EINVAL ? -EIO : -errno, "cannot create %s: %m",
				    label(s));
	if (isatty(out->fd))
		return session_fail(s, -EINVAL, "%s is a terminal; redirect it", label(s));
	if (out->path && is_being_recorded(out->path))
		return refuse_to_share(s);

	err = create_writer(s);
	s->writer = out->writer;
	return err;
}

static int keep_old(struct mmap3_session *s, const char *path)
{
	struct stat st;
	int err = 0;
	char *old;

	if (stat(path, &st))
		return 0;
	if (!st.st_size)
		return unlink(path) ? session_fail(s, -errno, "cannot replace %s: %m", path) : 0;
	if (asprintf(&old, "%s.old", path) < 0)
		return session_no_memory(s);
	if (rename(path, old))
		err = session_fail(s, -errno, "cannot keep the last recording as %s: %m", old);
	free(old);
	return err;
}

/* The earlier file is claimed while it is moved, since two recorders may be starting at once. */
static int make_room(struct mmap3_session *s, const char *path)
{
	int fd = open_regular(path), err;

	if (fd == -ENOENT)
		return 0;
	if (fd < 0)
		return keep_old(s, path);
	mmap3_file_claim(fd);
	if (mmap3_file_is_claimed(fd) || !mmap3_file_is_at(fd, path))
		err = refuse_to_share(s);
	else
		err = keep_old(s, path);
	close(fd);
	return err;
}

static int cannot_create(struct mmap3_session *s, int err)
{
	s->output->failed = true;
	return session_fail(s, err, "cannot create %s: %s", s->output->path, strerror(-err));
}

static int take_name_and_claim(struct mmap3_session *s, struct output *out)
{
	int err = make_room(s, out->path);

	if (err)
		return err;
	err = mmap3_rename_unless_taken(out->temporary, out->path);
	if (err == -EEXIST && is_being_recorded(out->path))
		return refuse_to_share(s);
	return err ? cannot_create(s, err) : 0;
}

/* Ordinary recorders may share a name: the later one moves the other's file, which is finished there. */
static int take_name(struct mmap3_session *s, struct output *out)
{
	int err = is_being_recorded(out->path) ? refuse_to_share(s) : keep_old(s, out->path);

	if (err)
		return err;
	return rename(out->temporary, out->path) ? cannot_create(s, -errno) : 0;
}

int mmap3_output_commit(struct mmap3_session *s, const char **path)
{
	struct output *out = s->output;
	int err = 0;

	if (out->path)
		err = out->claims ? take_name_and_claim(s, out) : take_name(s, out);
	if (err)
		return err;
	out->committed = true;
	*path = out->path;
	return 0;
}

int mmap3_output_commit_next(struct mmap3_session *s)
{
	struct output *out = s->output;
	int err = mmap3_rename_unless_taken(out->temporary, out->path);

	if (err && err != -EEXIST)
		return cannot_create(s, err);
	if (err && !out->hidden)
		session_warn(s, "leaving %s alone, which another program has written; %s", out->path,
			     "a file has a hidden name until it is finished");
	out->hidden = err;
	out->committed = true;
	return 0;
}

static const char *present_name(const struct output *out)
{
	return out->hidden ? out->temporary : out->path;
}

/* Truncating a file leaves a hole where its header was, even after more has been written. */
static bool has_lost_header(const struct output *out)
{
	__u64 magic = 0;

	return pread(out->fd, &magic, sizeof(magic), 0) >= 0 && magic != FILE_MAGIC;
}

bool mmap3_output_needs_replacing(const struct mmap3_session *s)
{
	const struct output *out = s->output;
	char folder[PATH_MAX];

	if (mmap3_file_is_at(out->fd, present_name(out)) && !has_lost_header(out))
		return false;
	mmap3_format_path(folder, "%.*s.", (int)(basename(out->path) - out->path), out->path);
	return !faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS);
}

/* Say what other programs have done to the file. Returns true if they have left it alone. */
static bool check_place(struct mmap3_session *s, bool truncated)
{
	const struct output *out = s->output;
	const char *name = present_name(out);

	if (truncated)
		s->file_error = session_fail(s, -ESTALE, "%s was truncated while it was being written, and is lost", name);
	else if (mmap3_file_is_at(out->fd, name))
		return true;
	else if (mmap3_file_is_deleted(out->fd))
		s->file_error = session_fail(s, -ESTALE, "%s was deleted while it was being written, and is lost", name);
	else
		session_warn(s, "%s was moved while it was being written, and is finished where it is now", name);
	return false;
}

static void update_size(struct mmap3_session *s)
{
	s->stats.bytes = s->output->earlier + mmap3_writer_size(s->output->writer);
	s->stats.unpacked_bytes = s->stats.bytes + s->output->saved;
}

/* perf expects only the kernel's records inside a compressed one, and so not the end of a round. */
static int append_compressed(struct mmap3_session *s, const struct iovec *iov, size_t nr)
{
	int err = 0;

	for (; nr && !err; iov++, nr--) {
		__u64 before = mmap3_writer_size(s->writer);

		if (iov->iov_base == &mmap3_finished_round)
			err = mmap3_writer_end_round(s->writer);
		else
			err = mmap3_writer_compress(s->writer, iov->iov_base, iov->iov_len);
		s->output->saved += iov->iov_len - (mmap3_writer_size(s->writer) - before);
	}
	return err;
}

static int append_in_place(struct mmap3_session *s, struct iovec *iov, size_t nr)
{
	size_t size = 0;
	off_t offset;
	int err;

	for (size_t i = 0; i < nr; i++)
		size += iov[i].iov_len;
	err = mmap3_writer_reserve(s->writer, size, &offset);
	if (err)
		return err;
	return mmap3_sink_write(&s->output->sink, iov, nr, offset);
}

int mmap3_output_append(struct mmap3_session *s, struct iovec *iov, size_t nr)
{
	int err = s->opts.compression ? append_compressed(s, iov, nr) : append_in_place(s, iov, nr);

	if (!err)
		update_size(s);
	return mmap3_output_result(s, err);
}

int mmap3_output_pack(struct mmap3_session *s, const void *records, size_t size)
{
	struct output *out = s->output;
	__u64 before = mmap3_writer_size(out->writer);
	int err = mmap3_writer_pack(out->writer, records, size);

	out->saved += size - (mmap3_writer_size(out->writer) - before);
	if (!err)
		err = mmap3_writer_flush(out->writer);
	if (!err)
		update_size(s);
	return mmap3_output_result(s, err);
}

struct output_file mmap3_output_file(const struct mmap3_session *s)
{
	const struct output *out = s->output;

	return (struct output_file){ out->path, present_name(out), out->writer, out->fd, out->failed, out->in_place };
}

int mmap3_output_open_next(struct mmap3_session *s)
{
	struct output *out = s->output;

	mmap3_sink_close(&out->sink);
	close_fd(&out->fd);
	out->fd = open_temporary(out);
	if (out->fd < 0)
		return cannot_create(s, -errno);
	out->committed = false;
	out->earlier = s->stats.bytes;
	mmap3_writer_free(out->writer);
	out->writer = NULL;
	return create_writer(s);
}

int mmap3_output_finish(struct mmap3_session *s)
{
	struct output *out = s->output;
	bool truncated = out->path && !out->failed && has_lost_header(out);
	int err = out->failed || truncated ? 0 : mmap3_writer_finish(out->writer);

	out->in_place = out->path && !out->failed && !err && check_place(s, truncated);
	if (!err && !out->failed)
		update_size(s);
	mmap3_sink_close(&out->sink);
	/* A network file system may report a full disk only now. */
	if (out->fd >= 0 && close(out->fd) && !err)
		err = -errno;
	out->fd = -1;
	return mmap3_output_result(s, err);
}

void mmap3_output_close(struct mmap3_session *s)
{
	struct output *out = s->output;

	if (!out)
		return;
	mmap3_writer_free(out->writer);
	mmap3_sink_close(&out->sink);
	close_fd(&out->fd);
	if (out->temporary && !out->committed)
		unlink(out->temporary);
	free(out->temporary);
	free(out->path);
	free(out);
}
