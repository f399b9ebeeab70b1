// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Attaching makes the kernel allocate a copy of each planned counter for each
 * thread. When memory runs out, the kernel kills some process and does not fail
 * the call. So an attach that cannot fit is refused beforehand.
 */
#include <stdio.h>

#include "internal.h"
#include "system/memory.h"
#include "system/process.h"

/* struct perf_event has 1,100 bytes in a small kernel, and more in a distribution's. */
#define EVENT_BYTES	1536
#define MIB		(1024 * 1024)

/* Up to the size of one ring, the available memory is not even looked up. */
#define UNCHECKED_BYTES	DEFAULT_RING_BYTES

static __u64 bytes_per_thread(const struct mmap3_session *s)
{
	__u64 bytes = s->nr_planned * EVENT_BYTES;

	/* Without the attach ioctl, each thread's event has its own pointer to each CPU's ring. */
	for (size_t i = 0; i < s->nr_planned && !s->can.attach; i++)
		if (!s->plan[i].ring)
			bytes += s->max_rings * sizeof(__u64);
	return bytes;
}

static int refuse(struct mmap3_session *s, pid_t pid, int threads, bool alone)
{
	const char *reason = mmap3_plan_why_per_cpu(s);
	char per_cpu[REASON_SIZE] = "";

	if (reason)
		snprintf(per_cpu, sizeof(per_cpu),
			 "Every thread needs an event for each CPU, because %s.\n", reason);
	return session_fail(s, -ENOMEM,
			    "cannot record process %d: %d threads with %zu event%s each%s need about %llu MiB of kernel memory, and %llu MiB are available\n"
			    "%s" FEWER_EVENTS, pid, threads, s->nr_planned,
			    s->nr_planned == 1 ? "" : "s",
			    alone ? "" : ", and the processes before it,",
			    ALIGN(s->memory_planned, MIB) / MIB, s->memory_available / MIB, per_cpu);
}

int mmap3_budget_reserve(struct mmap3_session *s, pid_t pid)
{
	int threads = s->has_proc ? mmap3_proc_nr_threads(pid) : 0;
	__u64 before = s->memory_planned;

	if (threads <= 0)
		return 0;
	s->memory_planned += threads * bytes_per_thread(s);
	if (s->memory_planned <= UNCHECKED_BYTES)
		return 0;
	if (before <= UNCHECKED_BYTES)
		s->memory_available = mmap3_sys_memory_available();
	if (s->memory_planned <= s->memory_available)
		return 0;
	return refuse(s, pid, threads, !before);
}
