// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Appending the records that do not come from the kernel. */
#include "internal.h"

int mmap3_writer_add_record(struct mmap3_writer *w, const struct mmap3_record *rec,
			    const struct sample_id *id)
{
	if (!w->begun)
		return -EINVAL;
	mmap3_encode(&w->out, rec, id);
	return mmap3_writer_appended(w);
}

int mmap3_writer_end_round(struct mmap3_writer *w)
{
	return mmap3_writer_write(w, &mmap3_finished_round, sizeof(mmap3_finished_round));
}

int mmap3_writer_build_id(struct mmap3_writer *w, const char *path, bool kernel, const void *id,
			  size_t size)
{
	struct bytes *table = &w->features[FEATURE_BUILD_ID];
	size_t known = table->size;

	mmap3_encode_build_id(table, path, kernel, id, size);
	/* A module may be loaded again and again. */
	if (known && !table->failed && memmem(table->data, known, table->data + known, table->size - known))
		table->size = known;
	/* Before the header, the table is enough: pipe mode sends it along with the header. */
	if (!w->begun)
		return w->error;
	mmap3_encode_build_id(&w->out, path, kernel, id, size);
	return mmap3_writer_appended(w);
}

/* The entries of the table are records. */
int mmap3_writer_repeat_build_ids(struct mmap3_writer *w)
{
	const struct bytes *table = &w->model->features[FEATURE_BUILD_ID];

	return mmap3_writer_write(w, table->data, table->size);
}

int mmap3_writer_kernel_map(struct mmap3_writer *w, __u32 type, __u64 time,
			    const struct mmap3_mmap *mmap)
{
	const struct mmap3_record rec = {
		.type = type,
		.misc = PERF_RECORD_MISC_KERNEL,
		.pid = MMAP3_KERNEL,
		.mmap = *mmap,
	};
	struct sample_id id;

	if (!w->begun)
		return -EINVAL;
	id = empty_sample_id(first_attr(w));
	id.time = time;
	return mmap3_writer_add_record(w, &rec, &id);
}

static int add_note(struct mmap3_writer *w, __u64 time, const struct mmap3_note *note)
{
	if (!w->begun)
		return -EINVAL;
	mmap3_encode_note(&w->out, time, note);
	return mmap3_writer_appended(w);
}

int mmap3_writer_add_info(struct mmap3_writer *w, const char *key, const char *value)
{
	return add_note(w, 0, &(struct mmap3_note){ .kind = MMAP3_NOTE_INFO, .key = key, .value = value });
}

int mmap3_writer_loss(struct mmap3_writer *w, __u64 since, __u64 until, __u64 count)
{
	const struct mmap3_note note = { .kind = MMAP3_NOTE_LOSS, .until = until, .count = count };

	return add_note(w, since, &note);
}

int mmap3_writer_snapshot_begin(struct mmap3_writer *w, __u64 time, pid_t pid)
{
	const struct mmap3_note note = { .kind = MMAP3_NOTE_SNAPSHOT_BEGIN, .pid = pid };

	return add_note(w, time, &note);
}

int mmap3_writer_snapshot_end(struct mmap3_writer *w, __u64 time, pid_t pid, __u32 out_flags)
{
	const struct mmap3_note note = {
		.kind = MMAP3_NOTE_SNAPSHOT_END, .pid = pid, .out_flags = out_flags,
	};

	return add_note(w, time, &note);
}
