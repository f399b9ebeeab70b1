/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* When and where a recording was made, and whether that is this machine. */
#ifndef MMAP3_FIND_RECORDING_H
#define MMAP3_FIND_RECORDING_H

#include <mmap3/reader.h>

/* A record's time in nanoseconds since the epoch, or 0 if the recording does not tell. */
__u64 mmap3_time_of_day(const struct mmap3_reader *reader, __u64 time);
/* Empty if the recording has none, as those of perf do not. */
const char *mmap3_recorded_boot_id(const struct mmap3_reader *reader);
bool mmap3_recorded_on_this_boot(const struct mmap3_reader *reader);
bool mmap3_recorded_on_this_host(const struct mmap3_reader *reader);
/* On this boot or, for a recording that does not tell its boot, on this host */
bool mmap3_recorded_here(const struct mmap3_reader *reader);
/* Whether any event has stack dumps */
bool mmap3_recorded_stack_dumps(const struct mmap3_reader *reader);
/* The file of the kernel's image, or NULL if the reader has not met it. */
const struct mmap3_file *mmap3_recorded_kernel(const struct mmap3_reader *reader);

#endif /* MMAP3_FIND_RECORDING_H */
