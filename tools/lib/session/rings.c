// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The rings. What they hold goes to the file in one write, without being parsed. */
#include <sys/mman.h>

#include "internal.h"

/* No record is this large. */
#define RECORD_LIMIT		65536
/* The default size grows only while all rings together stay within this. */
#define MAX_GROWN_BYTES		(32 << 20)
#define MAX_GROWN_FOR_DUMPS	(128 << 20)
/* A ring that feeds a larger window is not enlarged beyond this. */
#define MAX_BEFORE_WINDOW	((size_t)8 << 20)

static void unmap_rings(struct mmap3_session *s)
{
	for (size_t i = 0; i < s->nr_rings; i++) {
		struct ring *ring = &s->rings[i];

		if (ring->page)
			munmap(ring->page, getpagesize() + s->ring_size);
		ring->page = NULL;
		close_fd(&ring->fd);
	}
}

/* The holders have the tracker's format, so that any of them can take a snapshot. */
static struct perf_event_attr holder_attr(const struct mmap3_session *s)
{
	struct perf_event_attr attr = s->tracker;

	attr.inherit = 0;
	attr.inherit_thread = 0;
	return attr;
}

static int open_holders(struct mmap3_session *s)
{
	struct perf_event_attr attr = holder_attr(s);
	char why[REASON_SIZE];

	for (size_t i = 0; i < s->nr_rings; i++) {
		struct ring *ring = &s->rings[i];

		ring->fd = mmap3_session_open_event(s, &attr, 0, ring->cpu, 0);
		if (ring->fd < 0)
			return session_fail(s, ring->fd, "cannot open an event on CPU %d: %s",
					    ring->cpu, mmap3_explain_open(ring->fd, &attr, 0, why));
	}
	return 0;
}

/* By default the kernel wakes us when half a ring has been written. No logging. */
static int map_ring(const struct mmap3_session *s, struct ring *ring)
{
	void *base = mmap(NULL, getpagesize() + s->ring_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			  ring->fd, 0);

	if (base == MAP_FAILED)
		return -errno;
	ring->page = base;
	return 0;
}

static int map_rings(struct mmap3_session *s)
{
	int err = 0;

	for (size_t i = 0; i < s->nr_rings && !err; i++)
		err = map_ring(s, &s->rings[i]);
	return err;
}

int mmap3_ring_open(struct mmap3_session *s, struct ring *ring)
{
	struct perf_event_attr attr = holder_attr(s);
	int err;

	ring->fd = mmap3_session_open_event(s, &attr, 0, ring->cpu, 0);
	if (ring->fd < 0)
		return ring->fd;
	err = map_ring(s, ring);
	if (err)
		close_fd(&ring->fd);
	return err;
}

/*
 * A write costs much the same whatever its size, and a ring has to outlast a
 * slow one. So at a high frequency it grows, up to half a second of samples.
 */
static size_t default_size(const struct mmap3_session *s)
{
	size_t size = ALIGN(DEFAULT_RING_BYTES, (size_t)getpagesize());
	size_t limit = s->opts.stack_dump ? MAX_GROWN_FOR_DUMPS : MAX_GROWN_BYTES;
	__u64 bytes_per_second = 0;

	for (size_t i = 0; i < s->nr_events; i++) {
		const struct perf_event_attr *attr = &s->events[i].attr;

		/* The rate of an event with a period is not known, and matters only for large samples. */
		bytes_per_second += (attr->freq ? attr->sample_freq : DEFAULT_FREQUENCY) * s->opts.stack_dump;
		if (attr->freq)
			bytes_per_second += attr->sample_freq *
					    (attr->sample_type & PERF_SAMPLE_CALLCHAIN ? 128 : 48);
	}
	while (2 * size <= bytes_per_second / 2 && 2 * size * s->nr_rings <= limit)
		size *= 2;
	return size;
}

/* With --overwrite the user's size is that of the window, for which no memory has to be locked. */
int mmap3_rings_open(struct mmap3_session *s)
{
	bool is_window = s->opts.ring_pages && session_has(s, MMAP3_SESSION_OVERWRITE);
	bool may_shrink = is_window || !s->opts.ring_pages;
	size_t wanted = s->opts.ring_pages * (size_t)getpagesize() ?: default_size(s);
	char why[REASON_SIZE];
	int err;

	s->iov = calloc(2 * s->max_rings + 1, sizeof(*s->iov));
	if (!s->iov)
		return session_no_memory(s);

	s->wanted_ring_size = wanted;
	if (is_window)
		wanted = min(wanted, max(default_size(s), MAX_BEFORE_WINDOW));
	for (s->ring_size = wanted; ; s->ring_size /= 2) {
		err = open_holders(s);
		if (err)
			return err;
		err = map_rings(s);
		if (!err)
			break;
		if (err != -EPERM || !may_shrink || s->ring_size / 2 < smallest_ring(s))
			return session_fail(s, err == -EINVAL ? -ENOMEM : err,
					    "cannot map %zu rings of %zu KiB: %s", s->nr_rings,
					    s->ring_size / 1024, mmap3_explain_ring(err, why));
		unmap_rings(s);
	}
	if (s->ring_size < wanted && s->ring_size < DEFAULT_RING_BYTES)
		session_warn(s, "using rings of %zu KiB, as the locked-memory limit allows %s",
			     s->ring_size / 1024, "(kernel.perf_event_mlock_kb, ulimit -l)");
	return 0;
}

/*
 * The acquire pairs with the kernel's barrier between a record and data_head.
 * The release in give_back() pairs with its test of data_tail: the kernel may
 * reuse the bytes only once the write has copied them.
 */
static __u64 ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

/* Point @iov at the new bytes, which are two pieces if they wrap. Returns how many. */
static size_t take(const struct mmap3_session *s, struct ring *ring, struct iovec *iov)
{
	char *data = (char *)ring->page + getpagesize();
	size_t start = ring->tail & (s->ring_size - 1);
	size_t len, first;

	ring->head = ring_head(ring);
	/* The counters are longs, and wrap on a 32-bit kernel. */
	len = (__u32)(ring->head - ring->tail);
	first = min(len, s->ring_size - start);
	iov[0] = (struct iovec){ data + start, first };
	iov[1] = (struct iovec){ data, len - first };
	return !!len + (len > first);
}

static void give_back(const struct mmap3_session *s, struct ring *ring)
{
	__u64 old_tail = ring->tail;

	if (ring->head == old_tail && s->ring_size >= RECORD_LIMIT)
		return;
	ring->tail = ring->head;
	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);

	/*
	 * Only a ring that was nearly full can have dropped a record, so the others need no
	 * system call. Check twice, because a drop may be in progress on another CPU.
	 */
	if ((__u32)(ring_head(ring) - old_tail) + RECORD_LIMIT > s->ring_size)
		ring->loss_checks = 2;
}

int mmap3_rings_note_gap(struct mmap3_session *s, __u64 since, __u64 count)
{
	s->stats.lost += count;
	s->needs_snapshot = true;
	return mmap3_output_result(s, mmap3_writer_loss(s->writer, since, session_now(), count));
}

static int check_for_loss(struct mmap3_session *s)
{
	bool due = false;
	__u64 lost;

	for (size_t i = 0; i < s->nr_rings; i++)
		due |= s->rings[i].loss_checks;
	if (!due || !s->can.lost_count)
		return 0;

	lost = mmap3_counters_lost(s);
	for (size_t i = 0; i < s->nr_rings; i++)
		s->rings[i].loss_checks -= !!s->rings[i].loss_checks;
	return lost ? mmap3_rings_note_gap(s, s->last_drain, lost) : 0;
}

/* Only if children are not recorded can a process share its memory with one that is not. */
static bool must_find_sharers(const struct mmap3_session *s)
{
	return s->tracker.inherit_thread && s->can.exact_fork && s->can.snapshot;
}

int mmap3_rings_drain(struct mmap3_session *s)
{
	bool ends_round = s->round_open && !s->in_snapshot;
	__u64 start = session_now();
	size_t nr = 0;
	int err;

	/*
	 * The previous round's FINISHED_ROUND is written only now. That saves a write, and
	 * keeps the note of a loss that was found after that round's data within the round.
	 */
	if (ends_round)
		s->iov[nr++] = (struct iovec){
			(void *)&mmap3_finished_round, sizeof(mmap3_finished_round),
		};
	for (size_t i = 0; i < s->nr_rings; i++) {
		size_t pieces = take(s, &s->rings[i], &s->iov[nr]);

		if (must_find_sharers(s) && mmap3_sharers_find(s, &s->iov[nr], pieces))
			return session_no_memory(s);
		nr += pieces;
	}

	if (nr > ends_round) {
		err = mmap3_append_records(s, s->iov, nr);
		if (err)
			return err;
		s->round_open = true;
	}
	for (size_t i = 0; i < s->nr_rings; i++)
		give_back(s, &s->rings[i]);

	err = check_for_loss(s);
	s->last_drain = start;
	return err;
}

void mmap3_rings_close(struct mmap3_session *s)
{
	unmap_rings(s);
	free(s->rings);
	free(s->iov);
	s->rings = NULL;
	s->iov = NULL;
	s->nr_rings = 0;
}
