// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "format/encode.h"
#include "format/walk.h"
#include "slice.h"

/* The header, and the seven fields of one word that can precede a call chain in our samples */
#define SAMPLE_HEAD_SIZE	64

/**
 * struct digester - the state of one pass over new records
 * @run: the latest sample, unless the digest has it already
 * @lost: the LOST records to append
 */
struct digester {
	struct slice *slice;
	const struct record_source *source;
	const struct perf_event_header *run;
	struct bytes lost;
};

static void end_run(struct digester *d)
{
	if (d->run)
		mmap3_encode_head(&d->slice->digest, d->run, SAMPLE_HEAD_SIZE);
	d->run = NULL;
}

/* A run is a series of samples of one thread in one mode. */
static void take_sample(struct digester *d, const struct perf_event_header *header)
{
	const struct record_layout *layout = &d->source->layout;

	if (d->run && (d->run->misc != header->misc ||
		       peek_word(d->run, layout->tid_word, 0) != peek_word(header, layout->tid_word, 0)))
		end_run(d);
	d->run = header;
	d->slice->newest = max(d->slice->newest, peek_time(header, layout));
}

/* A later file must know of the doubt, but must not count the lost records again. */
static void digest_loss(struct digester *d, __u64 since, __u64 until)
{
	const struct mmap3_note note = { .kind = MMAP3_NOTE_LOSS, .until = until };

	mmap3_encode_note(&d->slice->digest, since, &note);
}

/*
 * The kernel writes LOST with the ring's next record, which may be in a later file than the
 * loss. So that record is dropped, and one for perf to read is put beside the note.
 */
static void replace_lost(struct digester *d, const struct mmap3_note *note)
{
	const struct mmap3_record lost = { .type = PERF_RECORD_LOST, .id = d->source->id, .lost = note->count };
	const struct sample_id id = {
		.fields = d->source->layout.sample_type, .time = note->until, .id = d->source->id,
	};

	if (note->count)
		mmap3_encode(&d->lost, &lost, &id);
}

static void take_note(struct digester *d, const struct perf_event_header *header)
{
	struct mmap3_record rec;

	mmap3_decode(header, NULL, &rec);
	if (rec.note.kind == MMAP3_NOTE_LOSS) {
		digest_loss(d, rec.time, rec.note.until);
		replace_lost(d, &rec.note);
	} else if (rec.note.kind != MMAP3_NOTE_INFO) {
		bytes_add(&d->slice->digest, header, header->size);
	}
}

/* Returns false if the file is not to have the record. */
static bool take_other(struct digester *d, const struct perf_event_header *header)
{
	end_run(d);
	switch (header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_MMAP3:
	case PERF_RECORD_MUNMAP:
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		bytes_add(&d->slice->digest, header, header->size);
		return true;
	case RECORD_NOTE:
		take_note(d, header);
		return true;
	case PERF_RECORD_LOST:
		if (d->source->notes_losses)
			return false;
		digest_loss(d, d->slice->since, peek_time(header, &d->source->layout));
		return true;
	default:
		return true;
	}
}

static void remove_record(struct bytes *records, size_t offset, size_t size)
{
	records->size -= size;
	memmove(records->data + offset, records->data + offset + size, records->size - offset);
}

int mmap3_slice_digest(struct slice *slice, size_t offset, const struct record_source *source)
{
	struct digester d = { .slice = slice, .source = source };
	struct bytes *records = &slice->records;
	const struct perf_event_header *header;

	if (records->failed)
		return -ENOMEM;
	while ((header = record_at(records->data, records->size, offset))) {
		if (header->type == PERF_RECORD_SAMPLE) {
			take_sample(&d, header);
		} else if (!take_other(&d, header)) {
			remove_record(records, offset, header->size);
			continue;
		}
		offset += header->size;
	}
	end_run(&d);
	bytes_add(records, d.lost.data, d.lost.size);
	free(d.lost.data);
	return records->failed || slice->digest.failed || d.lost.failed ? -ENOMEM : 0;
}

void mmap3_slice_cut(struct slice *slice, const struct record_layout *layout, __u64 since, __u64 until,
		     struct slice *later)
{
	struct bytes *records = &slice->records;
	const struct perf_event_header *header;
	size_t kept = 0, size;

	if (slice->since >= since && slice->newest < until)
		return;
	for (size_t at = 0; (header = record_at(records->data, records->size, at)); at += size) {
		bool is_sample = header->type == PERF_RECORD_SAMPLE;
		__u64 time = is_sample ? peek_time(header, layout) : 0;

		size = header->size;
		if (is_sample && time >= until) {
			bytes_add(&later->records, header, size);
			later->newest = max(later->newest, time);
		} else if (!is_sample || time >= since) {
			memmove(records->data + kept, header, size);
			kept += size;
		}
	}
	records->size = kept;
}

void mmap3_slice_free(struct slice *slice)
{
	if (!slice)
		return;
	free(slice->records.data);
	free(slice->digest.data);
	free(slice);
}

void mmap3_slices_free(struct slice_list *list)
{
	struct slice *slice;

	while ((slice = TAILQ_FIRST(list))) {
		TAILQ_REMOVE(list, slice, link);
		mmap3_slice_free(slice);
	}
}
