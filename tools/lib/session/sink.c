// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * One write is in flight at a time. Several could complete out of order, and a
 * recorder that is killed would leave a hole in place of a readable beginning.
 */
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>

#include "sink.h"
#include "system/inode.h"
#include "system/mounts.h"

#define WAIT_MS			100
#define WARN_AFTER		(ANNOUNCE_AFTER_MS * NSEC_PER_MSEC)
#define TIMEOUT_AFTER_STOP	NSEC_PER_SEC
#define PIPE_SIZE		(1024 * 1024)

/* The bounds of how many bytes are allocated ahead of the file's end */
#define MIN_AHEAD		(1LL << 20)
#define MAX_AHEAD		(16LL << 20)

/* Old headers lack these. A kernel before 6.1 refuses them. */
#define SETUP_SINGLE_ISSUER	(1U << 12)
#define SETUP_DEFER_TASKRUN	(1U << 13)

static void drop_uring(struct sink *sink)
{
	if (sink->has_uring)
		io_uring_queue_exit(&sink->uring);
	sink->has_uring = false;
}

static void use_plain_writes(struct sink *sink)
{
	drop_uring(sink);
	if (!sink->is_stream)
		return;
	sink->saved_flags = fcntl(sink->fd, F_GETFL);
	fcntl(sink->fd, F_SETFL, sink->saved_flags | O_NONBLOCK);
}

static bool has_server(__u64 fs_type)
{
	static const __u32 types[] = {
		NFS_SUPER_MAGIC, FUSE_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC, V9FS_MAGIC,
		CEPH_SUPER_MAGIC, AFS_FS_MAGIC,
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (fs_type == types[i])
			return true;
	return false;
}

/* One thread submits and waits, so a completion need not interrupt it. */
static int start_uring(struct sink *sink)
{
	int err = io_uring_queue_init(1, &sink->uring, SETUP_SINGLE_ISSUER | SETUP_DEFER_TASKRUN);

	if (err == -EINVAL)
		err = io_uring_queue_init(1, &sink->uring, 0);
	if (err)
		return err;
	sink->has_uring = true;
	return sink->uring.features & IORING_FEAT_EXT_ARG ? 0 : -EOPNOTSUPP;
}

/*
 * A plain write is the cheaper one, since io_uring hands a file's writes to another thread.
 * That is worth its price where a server may stop answering: only such a write can be left behind.
 */
void mmap3_sink_open(struct sink *sink, struct mmap3_session *s, int fd, bool own_file)
{
	__u64 fs_type = 0;
	struct stat st = {};
	int err;

	*sink = (struct sink){ .s = s, .fd = fd, .saved_flags = -1 };
	sink->is_stream = !fstat(fd, &st) && (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode));
	if (sink->is_stream)
		fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);
	else if (mmap3_device_is_9p(st.st_dev))
		fs_type = V9FS_MAGIC;
	else
		mmap3_inode_fs_type(fd, &fs_type);
	sink->allocates = own_file && fs_type == EXT4_SUPER_MAGIC;
	/* When 9p caches writes, anyone's stat() cuts the file back to its size on the server, and leaves zeros. */
	sink->direct = own_file && fs_type == V9FS_MAGIC && !fcntl(fd, F_SETFL, O_DIRECT);

	if (session_has(s, MMAP3_SESSION_IO_URING) ||
	    (has_server(fs_type) && !session_has(s, MMAP3_SESSION_NO_IO_URING))) {
		err = start_uring(sink);
		if (!err)
			return;
		session_info(s, "using plain writes: io_uring: %s", strerror(-err));
	}
	use_plain_writes(sink);
}

/* ext4 takes less time to write into blocks that exist than to reserve each new one. */
static void allocate_ahead(struct sink *sink, const struct iovec *iov, size_t nr, off_t offset)
{
	off_t end = offset, ahead = min(max(offset / 4, MIN_AHEAD), MAX_AHEAD);

	for (size_t i = 0; i < nr; i++)
		end += iov[i].iov_len;
	if (end <= sink->allocated || end < MIN_AHEAD / 4)
		return;
	sink->allocated = end + ahead;
	sink->allocates = !fallocate(sink->fd, FALLOC_FL_KEEP_SIZE, offset, sink->allocated - offset);
}

/* Truncating a file to its own size frees the blocks beyond its end. */
static void free_unused_blocks(struct sink *sink)
{
	struct stat st;

	if (sink->allocated && !fstat(sink->fd, &st) && ftruncate(sink->fd, st.st_size))
		session_info(sink->s, "cannot free the blocks beyond the recording's end: %m");
	sink->allocated = 0;
}

void mmap3_sink_close(struct sink *sink)
{
	free_unused_blocks(sink);
	drop_uring(sink);
	free(sink->copy.data);
	sink->copy = (struct bytes){};
	if (sink->saved_flags >= 0)
		fcntl(sink->fd, F_SETFL, sink->saved_flags);
	sink->saved_flags = -1;
}

static void check_for_stall(struct sink *sink, __u64 now)
{
	if (sink->warned || now - sink->last_progress < WARN_AFTER)
		return;
	sink->warned = true;
	session_warn(sink->s, "the output has stalled: records are lost once the rings are full");
}

/* A slow output gets the time that it needs for a whole recording, unless the user then objects. */
static bool is_abandoned(struct sink *sink)
{
	int stops = session_stops(sink->s);

	if (!stops)
		return false;
	if (!sink->stopped_at)
		sink->stopped_at = session_now();
	if (!sink->stops_at_notice && session_now() - sink->stopped_at >= WARN_AFTER) {
		sink->stops_at_notice = stops;
		session_warn(sink->s, "waiting for the output to take the rest; interrupt again to drop it");
	}
	return sink->stops_at_notice && stops > sink->stops_at_notice;
}

static bool keep_waiting(struct sink *sink)
{
	__u64 now = session_now();

	check_for_stall(sink, now);
	if (!session_stops(sink->s))
		return true;
	if (!sink->deadline)
		sink->deadline = now + TIMEOUT_AFTER_STOP;
	return now < sink->deadline;
}

static ssize_t write_uring(struct sink *sink, const struct iovec *iov, int nr, off_t offset)
{
	struct __kernel_timespec wait = { .tv_nsec = WAIT_MS * NSEC_PER_MSEC };
	struct io_uring_cqe *cqe;
	ssize_t ret;

	io_uring_prep_writev(io_uring_get_sqe(&sink->uring), sink->fd, iov, nr, offset);
	for (;;) {
		ret = io_uring_submit_and_wait_timeout(&sink->uring, &cqe, 1, &wait, NULL);
		if (!io_uring_peek_cqe(&sink->uring, &cqe))
			break;
		/* Not even submitted, so it is safe to write it some other way. */
		if (ret < 0 && ret != -EINTR && io_uring_sq_ready(&sink->uring))
			return ret;
		if (!keep_waiting(sink)) {
			drop_uring(sink);
			return -ETIMEDOUT;
		}
	}
	ret = cqe->res;
	io_uring_cqe_seen(&sink->uring, cqe);
	sink->s->stats.io_uring |= ret > 0;
	return ret;
}

static ssize_t write_plain(struct sink *sink, const struct iovec *iov, int nr, off_t offset)
{
	struct pollfd room = { .fd = sink->fd, .events = POLLOUT };

	for (;;) {
		ssize_t ret = offset < 0 ? writev(sink->fd, iov, nr) :
					   pwritev(sink->fd, iov, nr, offset);

		if (ret >= 0)
			return ret;
		if (errno != EAGAIN && errno != EINTR)
			return -errno;
		if (!keep_waiting(sink))
			return -ETIMEDOUT;
		poll(&room, 1, WAIT_MS);
	}
}

static ssize_t write_some(struct sink *sink, const struct iovec *iov, int nr, off_t offset)
{
	sink->s->stats.writes++;
	if (sink->has_uring) {
		ssize_t ret = write_uring(sink, iov, nr, offset);

		if (ret >= 0 || !sink->has_uring)
			return ret;
		/* If the file is at fault and not io_uring, a plain write says so too. */
		use_plain_writes(sink);
	}
	return write_plain(sink, iov, nr, offset);
}

static int gather(struct sink *sink, const struct iovec *iov, size_t nr, struct iovec *whole)
{
	sink->copy.size = 0;
	for (size_t i = 0; i < nr; i++)
		bytes_add(&sink->copy, iov[i].iov_base, iov[i].iov_len);
	*whole = (struct iovec){ sink->copy.data, sink->copy.size };
	return sink->copy.failed ? -ENOMEM : 0;
}

int mmap3_sink_write(struct sink *sink, struct iovec *iov, size_t nr, off_t offset)
{
	struct iovec whole;
	ssize_t done = 0;

	if (sink->direct) {
		if (gather(sink, iov, nr, &whole))
			return -ENOMEM;
		iov = &whole;
		nr = 1;
	}
	if (sink->allocates)
		allocate_ahead(sink, iov, nr, offset);
	for (;;) {
		for (; nr && (size_t)done >= iov->iov_len; iov++, nr--)
			done -= iov->iov_len;
		if (!nr)
			return 0;
		iov->iov_base = (char *)iov->iov_base + done;
		iov->iov_len -= done;
		if (is_abandoned(sink))
			return -ETIMEDOUT;

		sink->last_progress = session_now();
		sink->deadline = 0;
		done = write_some(sink, iov, nr < IOV_MAX ? nr : IOV_MAX, offset);
		if (done <= 0)
			return done ? done : -ENOSPC;
		check_for_stall(sink, session_now());
		if (offset >= 0)
			offset += done;
	}
}
