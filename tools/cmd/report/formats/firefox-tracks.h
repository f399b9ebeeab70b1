/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The Firefox Profiler's threads, which it shows as tracks: which there are, and their samples. */
#ifndef MMAP3_CMD_REPORT_FORMATS_FIREFOX_TRACKS_H
#define MMAP3_CMD_REPORT_FORMATS_FIREFOX_TRACKS_H

#include "firefox-stacks.h"

/* What a sample weighs: one, its period in milliseconds, or its period as a count */
enum weight_kind { WEIGH_SAMPLES, WEIGH_TIME, WEIGH_EVENTS };

/* The member "threads" */
void firefox_put_tracks(struct firefox *ff, const struct firefox_stacks *stacks, enum weight_kind weights);

#endif /* MMAP3_CMD_REPORT_FORMATS_FIREFOX_TRACKS_H */
