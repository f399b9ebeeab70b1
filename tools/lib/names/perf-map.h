/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* /tmp/perf-PID.map, in which a JIT compiler names its code. A line is "START SIZE name". */
#ifndef MMAP3_NAMES_PERF_MAP_H
#define MMAP3_NAMES_PERF_MAP_H

#include "symtab.h"

/* Read the file into @tab and sort it. Lines in any other form are skipped. */
int mmap3_perf_map_read(struct symtab *tab, int fd);
/* Whether the file ends with a whole line, and not where a buffer would */
bool mmap3_perf_map_is_flushed(int fd);

#endif /* MMAP3_NAMES_PERF_MAP_H */
