// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Readers doubt a process that shares its address space with one whose records
 * they may lack. That is mostly a child of vfork(), which soon lets go, but only
 * a later snapshot can tell them so. This finds the processes that need one.
 */
#include "internal.h"

struct fork_ids {
	__u32 pid, ppid;
};

/* Records are aligned to 8 bytes, so no word is split between the pieces. */
static const void *word_at(const struct iovec *pieces, size_t offset)
{
	if (offset < pieces[0].iov_len)
		return (const char *)pieces[0].iov_base + offset;
	return (const char *)pieces[1].iov_base + offset - pieces[0].iov_len;
}

int mmap3_sharers_find(struct mmap3_session *s, const struct iovec *pieces, size_t nr)
{
	const struct perf_event_header *header;
	size_t size = 0;

	for (size_t i = 0; i < nr; i++)
		size += pieces[i].iov_len;

	for (size_t at = 0; at < size; at += header->size) {
		const struct fork_ids *ids;
		pid_t pid;

		header = word_at(pieces, at);
		if (header->type != PERF_RECORD_FORK ||
		    !(header->misc & PERF_RECORD_MISC_FORK_SHARED_VM))
			continue;
		/* A snapshot flags the process itself, and a birth the child that is not followed. */
		ids = word_at(pieces, at + sizeof(*header));
		pid = header->misc & PERF_RECORD_MISC_FORK_EXEC ? ids->pid : ids->ppid;
		if (pid > 0 && mmap3_pids_add(&s->sharers, pid))
			return -ENOMEM;
	}
	return 0;
}
