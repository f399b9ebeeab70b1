/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What a new file has to know of the records before it. The older ones are applied to a machine
 * and dropped, so that memory follows the live processes and not the length of the recording.
 */
#ifndef MMAP3_FLIGHT_HISTORY_H
#define MMAP3_FLIGHT_HISTORY_H

#include "base/bytes.h"
#include "base/pids.h"
#include "format/decode.h"
#include "space/machine.h"

/**
 * struct history
 * @attr: with @id, the event that writes the side-band records
 * @kernel: the record of the kernel's own mapping
 * @recent: the records that are not applied to @machine yet, in any order
 * @apply_at: the size of @recent at which it is worth sorting
 * @rebuild_at: how many files and names @machine may know before the unused ones are dropped
 * @gone: processes of @machine that did not exist any more at the time @gone_at
 */
struct history {
	struct perf_event_attr attr;
	struct record_layout layout;
	__u64 id;

	struct machine machine;
	struct bytes kernel, recent;
	size_t apply_at, rebuild_at;
	struct pid_set gone;
	__u64 gone_at;
};

/* The functions that return an int can fail only for lack of memory. */
void mmap3_history_init(struct history *h, const struct perf_event_attr *attr, __u64 id);
void mmap3_history_free(struct history *h);

/* Add the digest of a slice. All records from before the time @complete must have been added with it. */
int mmap3_history_add(struct history *h, const struct bytes *digest, __u64 complete);

/* Append the records with which a file must begin if its samples begin at the time @since. */
int mmap3_history_write(struct history *h, __u64 since, struct bytes *out);

#endif /* MMAP3_FLIGHT_HISTORY_H */
