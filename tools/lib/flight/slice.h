/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Records that wait in memory for their file. */
#ifndef MMAP3_FLIGHT_SLICE_H
#define MMAP3_FLIGHT_SLICE_H

#include <sys/queue.h>

#include "base/bytes.h"
#include "format/decode.h"

/**
 * struct slice - one or more rounds of the recording
 * @records: as a file is to have them
 * @digest: the records that change processes or mappings, and the start of the last sample of
 *	each thread's run. It is all that the history and the keeper need.
 * @since: no record of the kernel's, in this slice or a later one, is older
 * @newest: the time of the latest sample, or 0
 */
struct slice {
	TAILQ_ENTRY(slice) link;
	struct bytes records, digest;
	__u64 since, newest;
};

TAILQ_HEAD(slice_list, slice);

/**
 * struct record_source - where the records come from
 * @id: the event that writes the side-band records, which have @layout
 * @notes_losses: a LOSS note reports each loss, so that the kernel's LOST is not needed
 */
struct record_source {
	struct record_layout layout;
	__u64 id;
	bool notes_losses;
};

/* Call it after appending whole records at @offset of @slice->records. Returns 0 or -ENOMEM. */
int mmap3_slice_digest(struct slice *slice, size_t offset, const struct record_source *source);

/* Drop the samples from before the time @since, and move those from @until on to @later. */
void mmap3_slice_cut(struct slice *slice, const struct record_layout *layout, __u64 since, __u64 until,
		     struct slice *later);
void mmap3_slice_free(struct slice *slice);
void mmap3_slices_free(struct slice_list *list);

#endif /* MMAP3_FLIGHT_SLICE_H */
