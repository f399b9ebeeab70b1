// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The records that the writer makes up itself. */
#include <mmap3/reader.h>

#include "internal.h"

static int put_record(struct mmap3_writer *w, const void *fixed, size_t size, const char *string,
		      size_t trailer)
{
	if (!w->begun)
		return -EINVAL;
	mmap3_bytes_record(&w->out, fixed, size, string, NULL, trailer);
	return mmap3_writer_write(w, NULL, 0);
}

int mmap3_writer_end_round(struct mmap3_writer *w)
{
	struct perf_event_header header = { .type = RECORD_FINISHED_ROUND };

	return put_record(w, &header, sizeof(header), NULL, 0);
}

int mmap3_writer_build_id(struct mmap3_writer *w, const char *path, bool kernel, const void *id,
			  size_t size)
{
	struct build_id_record record = {
		.header.type = RECORD_BUILD_ID,
		.header.misc = MISC_BUILD_ID_SIZE |
			       (kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER),
		.pid = -1,
	};

	record.size = min(size, sizeof(record.build_id));
	memcpy(record.build_id, id, record.size);
	mmap3_bytes_record(&w->features[FEATURE_BUILD_ID], &record, sizeof(record), path, NULL, 0);
	/* Before the header, a pipe gets it with the rest of the table. */
	return w->begun ? put_record(w, &record, sizeof(record), path, 0) : w->error;
}

int mmap3_writer_kernel_map(struct mmap3_writer *w, const char *name, __u64 addr, __u64 len,
			    __u64 pgoff)
{
	struct mmap_record record = {
		.header = { .type = PERF_RECORD_MMAP, .misc = PERF_RECORD_MISC_KERNEL },
		.pid = MMAP3_KERNEL,
		.addr = addr,
		.len = len,
		.pgoff = pgoff,
	};

	if (!w->begun)
		return -EINVAL;
	return put_record(w, &record, sizeof(record), name,
			  sample_id_size((void *)w->events[0].attr.data));
}

int mmap3_writer_loss(struct mmap3_writer *w, __u64 since, __u64 until, __u64 count)
{
	struct note note = new_note(NOTE_LOSS, since);

	note.loss.until = until;
	note.loss.count = count;
	return put_record(w, &note, sizeof(note), NULL, 0);
}

static int snapshot_note(struct mmap3_writer *w, struct note note, pid_t pid, __u32 out_flags)
{
	note.snapshot.pid = pid;
	note.snapshot.out_flags = out_flags;
	return put_record(w, &note, sizeof(note), NULL, 0);
}

int mmap3_writer_snapshot_begin(struct mmap3_writer *w, __u64 time, pid_t pid)
{
	return snapshot_note(w, new_note(NOTE_SNAPSHOT_BEGIN, time), pid, 0);
}

int mmap3_writer_snapshot_end(struct mmap3_writer *w, __u64 time, pid_t pid, __u32 out_flags)
{
	return snapshot_note(w, new_note(NOTE_SNAPSHOT_END, time), pid, out_flags);
}
