// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Finding the processes that share their address space with one that is not recorded.
 * Readers treat their samples as doubtful. The other process is usually a child of
 * vfork(), which soon execs, but only a later snapshot can tell the readers that.
 */
#include "format/decode.h"
#include "internal.h"

/* A FORK record up to its sample_id: the header, four task IDs and the time */
#define FORK_WORDS	4

/* Records are aligned to 8 bytes, so no word is split between the pieces. */
static const __u64 *word_at(const struct iovec *pieces, size_t offset)
{
	if (offset < pieces[0].iov_len)
		return (const __u64 *)pieces[0].iov_base + offset / 8;
	return (const __u64 *)pieces[1].iov_base + (offset - pieces[0].iov_len) / 8;
}

/* The process to describe again because of the FORK record at @offset, or 0 */
static pid_t sharer_of(const struct iovec *pieces, size_t offset)
{
	union {
		struct perf_event_header header;
		__u64 words[FORK_WORDS];
	} copy;
	struct mmap3_record rec;

	for (size_t i = 0; i < FORK_WORDS; i++)
		copy.words[i] = *word_at(pieces, offset + 8 * i);
	copy.header.size = sizeof(copy);
	if (!mmap3_decode(&copy.header, NULL, &rec))
		return 0;
	/* A snapshot's FORK is about the process itself. A real one is about its unrecorded child. */
	return rec.misc & MISC_FORK_EXEC ? rec.pid : rec.task.ppid;
}

int mmap3_sharers_find(struct mmap3_session *s, const struct iovec *pieces, size_t nr)
{
	const struct perf_event_header *header;
	size_t size = 0;

	for (size_t i = 0; i < nr; i++)
		size += pieces[i].iov_len;

	for (size_t at = 0; at < size; at += header->size) {
		pid_t pid;

		header = (const void *)word_at(pieces, at);
		if (header->type != PERF_RECORD_FORK ||
		    !(header->misc & PERF_RECORD_MISC_FORK_SHARED_VM))
			continue;
		pid = sharer_of(pieces, at);
		if (pid > 0 && mmap3_pids_add(&s->sharers, pid))
			return -ENOMEM;
	}
	return 0;
}
