/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What the files of a recording session share. A function that takes the session and
 * fails has logged why, unless its comment says otherwise.
 *
 * An event is what the user asked to sample. A counter is one descriptor from
 * perf_event_open(): an event needs one for each thread or CPU. Side-band records are
 * all but the samples, such as mappings and forks. The tracker is an extra event that
 * samples nothing and writes those.
 */
#ifndef MMAP3_SESSION_INTERNAL_H
#define MMAP3_SESSION_INTERNAL_H

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include <mmap3/session.h>

#include "base/files.h"
#include "base/pids.h"
#include "clock.h"
#include "log.h"
#include "perf-event.h"
#include "system/event-clock.h"
#include "system/reach.h"
#include "write/writer.h"

#define DEFAULT_RING_BYTES	(512 * 1024)
#define DEFAULT_FREQUENCY	4000

#define FEWER_EVENTS	"Use -a or -G CGROUP, whose events are per CPU and not per thread."

enum target {
	TARGET_COMMAND,
	TARGET_PROCESSES,
	TARGET_CGROUP,
	TARGET_SYSTEM,
};

/**
 * struct event - an event to sample
 * @pmu: the PMU that it names, if that serves only some CPUs; or ""
 * @chose_mode: its name has a modifier for user or kernel mode
 * @most_precise: it is to be as precise as the PMU allows
 */
struct event {
	struct perf_event_attr attr;
	char *name;
	char pmu[64];
	bool chose_mode, most_precise;
};

/* What read() gives of a counter. The times are 0 unless some event uses a PMU. */
struct reading {
	__u64 enabled, running, lost;
};

struct module {
	char name[64];
	__u64 addr, size;
};

/* In order of address */
struct module_list {
	struct module *items;
	size_t nr, capacity;
};

/*
 * One CPU's ring. It belongs to a disabled event on the recorder itself, its holder,
 * so it does not depend on any target's lifetime, or on the CPU being online.
 */
struct ring {
	struct perf_event_mmap_page *page;
	__u64 head, tail;
	/* The CPU's hotplug ID when its counters were opened, or 0 while it has none. */
	__u64 hotplug_id;
	int cpu, fd;
	bool sampled;
	/* For how many more rounds to ask the kernel whether the ring has overflowed. */
	int loss_checks;
};

/* In place of an event's index: the tracker */
#define TRACKER		(-1)

struct counter {
	/* Its CPU's, or NULL if it follows its thread and writes to all of them. */
	struct ring *ring;
	__u64 lost;
	pid_t tid;
	int event, fd;
	/* On a hybrid machine, the type of the PMU to count on. */
	__u32 pmu;
	/* The counter on another PMU writes this event's side-band records. */
	bool samples_only;
};

/* The command that the session runs */
struct workload {
	pid_t pid;
	/* The child waits on this socket before its exec, and sends back exec's errno. */
	int socket;
	int pidfd;
	/* It has been told to end, and has perhaps been left behind. */
	bool ended;
};

struct mmap3_session {
	struct mmap3_session_opts opts;
	struct mmap3_session_stats stats;
	struct abilities can;
	enum target target;
	enum { SESSION_OPEN, SESSION_STARTED, SESSION_OVER } state;

	struct event *events;
	size_t nr_events;
	struct perf_event_attr tracker;
	/* The first event writes the side-band records as well. */
	bool no_tracker;
	/* The machine has several kinds of core. */
	bool hybrid;

	/* The kernel's modules as they were last listed */
	struct module_list modules;
	bool follows_modules, follows_bpf;

	/* What to open on each thread, unless the target is the machine or a cgroup. */
	struct counter *plan;
	size_t nr_planned, plan_capacity;

	struct counter *counters;
	size_t nr_counters, counters_capacity;
	rlim_t fd_limit;

	struct ring *rings;
	/* There is room for a ring on every CPU that could be added to the machine. */
	size_t nr_rings, max_rings, ring_size;
	/* What the user has asked for each CPU, or the default */
	size_t wanted_ring_size;
	struct iovec *iov;
	__u64 last_drain;
	bool warned_left_out;
	/* Records have been written since the last FINISHED_ROUND. */
	bool round_open;

	/* The processes that the user named and that still live, with a pidfd or -1 each. */
	struct pid_set target_pids;
	int *pidfds;
	/* The processes that have counters of their own, or were last in the cgroup. */
	struct pid_set members;
	char *cgroup_path;
	int cgroup_fd;
	bool has_proc;
	struct workload workload;
	/* The kernel memory that the attach needs so far, and how much was available for it. */
	__u64 memory_planned, memory_available;

	char *snapshot_buf;
	bool in_snapshot, warned_hidden;
	/* The kernel has waited in vain for a file. A snapshot from /proc guards itself with @reach. */
	bool reading_stalled;
	struct reach reach;
	/* The user interrupted a snapshot that was blocked. Another one would block too. */
	bool snapshot_abandoned;
	/* Records were lost, so a new snapshot is due, but not before @next_snapshot. */
	bool needs_snapshot;
	__u64 next_snapshot;
	/* The processes that share their address space, and when to describe them again. */
	struct pid_set sharers;
	__u64 next_recheck, recheck_delay;

	struct output *output;
	/* A file is lost or misplaced, which has been logged. Recording goes on, and fails at its end. */
	int file_error;
	/* It writes to the output, or else to the flight recorder if there is one. */
	struct mmap3_writer *writer;
	struct flight *flight;
	struct mmap3_keeper *keeper;

	struct pollfd *pollfds;
	__u64 last_inspection;
	bool maybe_exited, woken_by_ring;
	/* The descriptor wakes the session for a request to stop or to switch files. */
	int request_fd, stops;
	bool switch_requested, warned_no_switch, warned_multiplexed;
};

static inline __u64 session_now(void)
{
	return mmap3_sys_event_time(SESSION_CLOCK);
}

static inline bool event_uses_pmu(const struct event *event)
{
	return event->attr.type != PERF_TYPE_SOFTWARE && event->attr.type != PERF_TYPE_TRACEPOINT;
}

static inline bool session_uses_pmu(const struct mmap3_session *s)
{
	for (size_t i = 0; i < s->nr_events; i++)
		if (event_uses_pmu(&s->events[i]))
			return true;
	return false;
}

static inline bool session_samples_kernel(const struct mmap3_session *s)
{
	for (size_t i = 0; i < s->nr_events; i++)
		if (!s->events[i].attr.exclude_kernel)
			return true;
	return false;
}

static inline bool session_has(const struct mmap3_session *s, __u64 flags)
{
	return s->opts.flags & flags;
}

static inline bool session_switches(const struct mmap3_session *s)
{
	return session_has(s, MMAP3_SESSION_SWITCH_ON_REQUEST) || s->opts.switch_bytes || s->opts.switch_ms;
}

static inline bool is_flight_recorder(const struct mmap3_session *s)
{
	return session_switches(s) || session_has(s, MMAP3_SESSION_OVERWRITE);
}

/* The recorder is woken when a ring is half full, and the other half must take more samples. */
static inline size_t smallest_ring(const struct mmap3_session *s)
{
	return max(4 * (size_t)s->opts.stack_dump, (size_t)getpagesize());
}

static inline bool session_per_task(const struct mmap3_session *s)
{
	return s->target == TARGET_COMMAND || s->target == TARGET_PROCESSES;
}

/* How often mmap3_session_stop() has been called. */
static inline int session_stops(const struct mmap3_session *s)
{
	return __atomic_load_n(&s->stops, __ATOMIC_RELAXED);
}

/* Whether a call that a signal has interrupted is to be given up, and not repeated. */
static inline bool session_interrupted(const struct mmap3_session *s)
{
	return session_stops(s) || (s->opts.interrupted && *s->opts.interrupted);
}

/* Warn of a long wait. It has the form that a struct reach and a keeper call. */
static inline void session_announce(void *session, const char *what)
{
	session_warn((struct mmap3_session *)session, "waiting for %s", what);
}

/* The files follow in order: each calls only those above it. */

/* workload.c */
int mmap3_pidfd_open(pid_t pid);
int mmap3_workload_fork(struct mmap3_session *s);
int mmap3_workload_exec(struct mmap3_session *s);
/* Reaps the command if it has exited. */
bool mmap3_workload_exited(struct mmap3_session *s);
void mmap3_workload_end(struct mmap3_session *s);

/* output.c, which writes through sink.c */
int mmap3_output_open(struct mmap3_session *s);
/* Give the file its name. *@path is set to that if it is a regular file, or else to NULL. */
int mmap3_output_commit(struct mmap3_session *s, const char **path);
/* Append the kernel's records to the recording. This changes @iov. */
int mmap3_output_append(struct mmap3_session *s, struct iovec *iov, size_t nr);
/* Pass on a result of the writer, logging an error unless that has been done. */
int mmap3_output_result(struct mmap3_session *s, int err);
int mmap3_output_finish(struct mmap3_session *s);
void mmap3_output_close(struct mmap3_session *s);

/* intake.c: append the kernel's records to the output or the flight recorder. This changes @iov. */
int mmap3_append_records(struct mmap3_session *s, struct iovec *iov, size_t nr);

/* modules.c: write the mappings, as of @time, of those that are new since the last call */
int mmap3_modules_describe(struct mmap3_session *s, __u64 time);

/* kernel.c: write the mappings and build IDs of the kernel, its modules and the vDSO */
int mmap3_describe_kernel(struct mmap3_session *s);

/* event-names.c: appends to s->events */
int mmap3_parse_events(struct mmap3_session *s, const char *list);

/* events.c */
int mmap3_events_prepare(struct mmap3_session *s);
/* The attributes with which @counter is opened. */
struct perf_event_attr mmap3_counter_attr(const struct mmap3_session *s,
					  const struct counter *counter);
/* Tell the writer of the events. */
int mmap3_events_describe(struct mmap3_session *s);

/* coverage.c */
bool mmap3_event_counts_on(const struct mmap3_session *s, size_t event, int cpu);
bool mmap3_event_counts_everywhere(const struct mmap3_session *s, size_t event);
/* Fail if an event counts on no CPU, and warn if one leaves out CPUs that the user has not. */
int mmap3_events_check_cpus(struct mmap3_session *s);

/* counters.c */
/* mmap3_perf_open() that raises RLIMIT_NOFILE when it gets close. No logging. */
int mmap3_session_open_event(struct mmap3_session *s, const struct perf_event_attr *attr,
			     pid_t pid, int cpu, unsigned long flags);
/* Open one counter like @planned. A failure is not logged: see mmap3_counter_failed(). */
int mmap3_counter_open(struct mmap3_session *s, const struct counter *planned, pid_t tid);
/* Open all that a thread needs, or a whole CPU. No logging either. */
int mmap3_counters_open_thread(struct mmap3_session *s, pid_t tid);
int mmap3_counters_open_cpu(struct mmap3_session *s, struct ring *ring);
/* Open one that reports the BPF programs which any task loads or unloads on the CPU of @ring. */
int mmap3_counter_open_for_ksymbols(struct mmap3_session *s, struct ring *ring);
/* Whether @event needs a counter on the CPU of @ring */
bool mmap3_counter_wanted(const struct mmap3_session *s, int event, const struct ring *ring);
/* Log why a counter could not be opened on @pid, and return the error for the caller. */
int mmap3_counter_failed(struct mmap3_session *s, int err, pid_t pid);
/* Let the counters that follow their threads write to a ring that is new. */
int mmap3_counters_add_ring(struct mmap3_session *s, const struct ring *ring);
/* Each of these applies to the counters from index @first on. */
int mmap3_counters_connect(struct mmap3_session *s, size_t first);
int mmap3_counters_start_tracking(struct mmap3_session *s, size_t first);
int mmap3_counters_start_sampling(struct mmap3_session *s, size_t first);
int mmap3_counters_stop_sampling(struct mmap3_session *s, size_t first);
/* Close those for which @should_close is true, or all if it is NULL. */
void mmap3_counters_close(struct mmap3_session *s, size_t first,
			  bool (*should_close)(const struct counter *counter, const void *arg),
			  const void *arg);
bool mmap3_counter_read(const struct mmap3_session *s, const struct counter *counter,
			struct reading *reading);
/* How many records were dropped since the last call. It skips rings with no loss checks due. */
__u64 mmap3_counters_lost(struct mmap3_session *s);

/* multiplex.c: tell the user and the readers of each event that had to share a counter */
int mmap3_note_multiplexing(struct mmap3_session *s);

/* bpf.c */
/* Open what it takes to name BPF programs, if that is allowed. */
void mmap3_bpf_follow(struct mmap3_session *s);
/* Write a record for each function of those that are loaded. */
int mmap3_bpf_describe(struct mmap3_session *s);

/* plan.c: fill in s->plan */
int mmap3_plan_counters(struct mmap3_session *s);
/* Why the plan has a counter for each CPU, as words to follow "because". NULL if it has not. */
const char *mmap3_plan_why_per_cpu(const struct mmap3_session *s);

/* budget.c: fail if the counters for every thread of @pid would not fit into memory */
int mmap3_budget_reserve(struct mmap3_session *s, pid_t pid);

/* sharers.c: no logging. The records are whole, but may be split between two pieces. */
int mmap3_sharers_find(struct mmap3_session *s, const struct iovec *pieces, size_t nr);

/* rings.c */
int mmap3_rings_open(struct mmap3_session *s);
/* Open and map one more. No logging. */
int mmap3_ring_open(struct mmap3_session *s, struct ring *ring);
/* Write out all that the rings hold. */
int mmap3_rings_drain(struct mmap3_session *s);
/* Note that @count or, if 0, an unknown number of records are missing, and plan a snapshot. */
int mmap3_rings_note_gap(struct mmap3_session *s, __u64 since, __u64 count);
void mmap3_rings_close(struct mmap3_session *s);

/* cpus.c */
/* Fill in s->rings, with one that is not opened yet for each CPU. */
int mmap3_cpus_find(struct mmap3_session *s);
/* Open counters on every online CPU. */
int mmap3_cpus_attach(struct mmap3_session *s);
/* Deal with the CPUs that have been added, have left or have come back after @since. */
int mmap3_cpus_follow(struct mmap3_session *s, __u64 since);

/* snapshot-call.c: into s->snapshot_buf. -EINTR if the session was stopped. No logging of errors. */
int mmap3_snapshot_call(struct mmap3_session *s, struct perf_event_snapshot *request);

/* snapshot.c, which uses snapshot-proc.c on a kernel without the ioctl */
/* Describe all that is being recorded. */
int mmap3_snapshot_all(struct mmap3_session *s);
/* Describe the processes that have moved into the cgroup. */
int mmap3_snapshot_new_members(struct mmap3_session *s);
/* Describe the processes that shared their address space, if it is time to. */
int mmap3_snapshot_sharers(struct mmap3_session *s);
/* Add some threads of @pid, as the kernel lists them. No logging. */
int mmap3_snapshot_threads(struct mmap3_session *s, pid_t pid, struct pid_set *tids);

/* attach-threads.c: for kernels without the ioctl; no logging of errors */
int mmap3_attach_threads(struct mmap3_session *s, pid_t pid);

/* attach.c */
int mmap3_targets_find(struct mmap3_session *s);
/* Forget the targets that have exited. */
void mmap3_targets_prune(struct mmap3_session *s);
int mmap3_attach_targets(struct mmap3_session *s);

/* keep.c: for one file, @path is the recording's, or NULL if it is no file */
void mmap3_session_start_keeper(struct mmap3_session *s, const char *path, __u64 data_offset);
void mmap3_session_finish_keeper(struct mmap3_session *s);

/* flight.h declares the rest of the flight recorder. */

#endif /* MMAP3_SESSION_INTERNAL_H */
