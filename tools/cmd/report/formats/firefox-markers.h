/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The Firefox Profiler's markers: one for the life of each mapping, and one for each new name of a thread. */
#ifndef MMAP3_CMD_REPORT_FORMATS_FIREFOX_MARKERS_H
#define MMAP3_CMD_REPORT_FORMATS_FIREFOX_MARKERS_H

#include "firefox-json.h"

/* It has either a @life or a @rename. @thread is an index in &threads.all. */
struct marker {
	const struct mmap3_life *life;
	const struct rename *rename;
	struct time_range times;
	size_t thread;
};

/* Those in the time that --time selects, in order of thread and time. The caller frees them. */
struct marker *firefox_find_markers(const struct profile *p, size_t *nr);
/* The member "markers" of a thread */
void firefox_put_markers(struct firefox *ff, const struct marker *markers, size_t nr);
/* The member "markerSchema" of the meta data */
void firefox_put_marker_schema(FILE *out);

#endif /* MMAP3_CMD_REPORT_FORMATS_FIREFOX_MARKERS_H */
