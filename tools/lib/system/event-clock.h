/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The clocks as perf events read them. A time namespace shifts ours, but not theirs. */
#ifndef MMAP3_SYSTEM_EVENT_CLOCK_H
#define MMAP3_SYSTEM_EVENT_CLOCK_H

#include "clock.h"
#include "util.h"

/* The time in nanoseconds that an event on @clock would be stamped with now */
__u64 mmap3_sys_event_time(clockid_t clock);

/* What an event without use_clockid is stamped with now, or 0 if no event may be opened */
__u64 mmap3_sys_perf_time(void);

#endif /* MMAP3_SYSTEM_EVENT_CLOCK_H */
