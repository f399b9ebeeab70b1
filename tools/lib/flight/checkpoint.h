/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Turning a machine back into records. */
#ifndef MMAP3_FLIGHT_CHECKPOINT_H
#define MMAP3_FLIGHT_CHECKPOINT_H

#include "format/encode.h"
#include "space/machine.h"

/*
 * Append a snapshot from which a reader arrives at the live processes, the modules and the BPF
 * programs of @m. Its records have the format of the event with @attr and @id, and none is later
 * than the machine's time.
 */
void mmap3_checkpoint(struct bytes *out, const struct machine *m, const struct perf_event_attr *attr,
		      __u64 id);

#endif /* MMAP3_FLIGHT_CHECKPOINT_H */
