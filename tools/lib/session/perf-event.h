/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * perf_event_open() itself: calling it, finding out what it offers, and explaining its
 * errors. Nothing here needs a session, or logs. Errors are negative errnos.
 */
#ifndef MMAP3_SESSION_PERF_EVENT_H
#define MMAP3_SESSION_PERF_EVENT_H

#include <sys/types.h>
#include <time.h>

#include <mmap3/common.h>

#define SESSION_CLOCK	CLOCK_MONOTONIC
#define REASON_SIZE	512

/* perf-event.c */

int mmap3_perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags);
/* Open the event and close it again. */
int mmap3_perf_try_on(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags);
/* The same, on the caller itself. */
int mmap3_perf_try(const struct perf_event_attr *attr);
/* The same for an event to sample. It sets exclude_guest if the PMU demands that. */
int mmap3_perf_try_sampling(struct perf_event_attr *attr);
/* A disabled event that counts nothing and needs no privilege. */
struct perf_event_attr mmap3_dummy_attr(void);
/* The same, but sampling cycles */
struct perf_event_attr mmap3_cycles_attr(void);

/* abilities.c */

/* What the kernel offers, less what the caller has declined. */
struct abilities {
	bool mmap3, munmap, mmap_on_fork, file_id, exact_fork, attach, snapshot;
	bool percpu_output, build_id, lost_count;
};

/* @flags are a session's, of which some decline an ability. Fails if no event can be opened. */
int mmap3_find_abilities(struct abilities *can, __u64 flags);

/* explain.c */

/* The cause and remedy of a failed perf_event_open() on @pid, or mmap() of a ring. Returns @why. */
const char *mmap3_explain_open(int err, const struct perf_event_attr *attr, pid_t pid,
			       char why[REASON_SIZE]);
const char *mmap3_explain_ring(int err, char why[REASON_SIZE]);

#endif /* MMAP3_SESSION_PERF_EVENT_H */
