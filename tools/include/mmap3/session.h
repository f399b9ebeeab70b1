/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Recording: a session opens events, copies their rings into a file and
 * describes what existed before it began.
 *
 *	mmap3_session_open()	prepares everything; nothing is sampled yet
 *	mmap3_session_start()	returns once sampling has started
 *	mmap3_session_run()	records until the end, and finishes the file
 *	mmap3_session_close()
 *
 * Make these calls from one thread. Each returns 0 or a negative errno, and
 * explains a failure through the session's log function.
 *
 * A session installs no signal handler. Catch SIGPIPE and SIGXFSZ to get an
 * error instead of dying when the output is a closed pipe or grows too large.
 * A session that runs out of descriptors raises the soft RLIMIT_NOFILE.
 */
#ifndef MMAP3_SESSION_H
#define MMAP3_SESSION_H

#include <signal.h>
#include <sys/types.h>

#include <mmap3/common.h>

#ifdef __cplusplus
extern "C" {
#endif

struct mmap3_session;
struct mmap3_unkept_file;

enum mmap3_session_flags {
	/* Record every task. */
	MMAP3_SESSION_SYSTEM_WIDE	= 1 << 0,
	/* Record frame-pointer call chains. */
	MMAP3_SESSION_CALLCHAIN		= 1 << 1,
	/* Record each sample's data address, and data mappings too. */
	MMAP3_SESSION_DATA		= 1 << 2,
	/* Record each sample's CPU. Implied by percpu_output, and without a target process. */
	MMAP3_SESSION_SAMPLE_CPU	= 1 << 3,
	/* Sample only user space, or only the kernel. */
	MMAP3_SESSION_USER_ONLY		= 1 << 4,
	MMAP3_SESSION_KERNEL_ONLY	= 1 << 5,
	/* Follow threads, but no child process. */
	MMAP3_SESSION_NO_CHILDREN	= 1 << 6,
	/* Do not ask for MUNMAP records. */
	MMAP3_SESSION_NO_MUNMAP		= 1 << 7,
	/*
	 * Report the mappings that a child inherits, even if they are just its
	 * parent's. Implied by a cgroup, and by a kernel without exact_fork.
	 */
	MMAP3_SESSION_MMAP_ON_FORK	= 1 << 8,
	/*
	 * Whether the kernel may read files for a snapshot's build IDs. By
	 * default it may for a command or processes, and not for a cgroup or
	 * the system, where a stranger's file system could stall it.
	 */
	MMAP3_SESSION_READ_FILES	= 1 << 9,
	MMAP3_SESSION_NO_READ_FILES	= 1 << 10,
	/* Write with writev(), whatever the output is. */
	MMAP3_SESSION_NO_IO_URING	= 1 << 11,
	/* Use MMAP2 and /proc even where the kernel offers MMAP3. */
	MMAP3_SESSION_FALLBACK		= 1 << 12,
	/* Keep the sampled binaries in the symbol cache. */
	MMAP3_SESSION_KEEP_BINARIES	= 1 << 13,
	/* Give each thread an event for every CPU, as on a kernel without percpu_output. */
	MMAP3_SESSION_NO_PERCPU_OUTPUT	= 1 << 14,
	/* Write through io_uring, whatever the output is. Since libmmap3 0.2. */
	MMAP3_SESSION_IO_URING		= 1 << 15,
	/*
	 * Keep only the latest records, in memory, and write them at the end and at each switch
	 * of files. They take about @ring_pages for each CPU. Since libmmap3 0.2.
	 */
	MMAP3_SESSION_OVERWRITE		= 1 << 16,
	/* Switch files at each mmap3_session_switch(). Since libmmap3 0.2. */
	MMAP3_SESSION_SWITCH_ON_REQUEST	= 1 << 17,
};

/* A record's size has 16 bits. */
#define MMAP3_MAX_STACK_DUMP	65528
#define MMAP3_MAX_COMPRESSION	22

/* As a frequency: the highest that the kernel allows. */
#define MMAP3_FREQUENCY_MAX	(~0ULL)

enum mmap3_log_level {
	/* Why a call fails, and the remedy. */
	MMAP3_LOG_ERROR,
	/* The recording goes on, but is weaker than what was asked for. */
	MMAP3_LOG_WARNING,
	MMAP3_LOG_INFO,
};

/* @message has no final newline, and may quote the caller's strings as they are. */
typedef void (*mmap3_log_fn)(void *ctx, enum mmap3_log_level level, const char *message);

/**
 * struct mmap3_finished_file - a file that a session has switched away from, or has ended with
 * @bytes: its size
 * @since: it has all samples from this time on CLOCK_MONOTONIC, and up to @until
 * @lost: records that the kernel has dropped since the file before
 */
struct mmap3_finished_file {
	const char *path;
	__u64 bytes, since, until, lost;
};

/**
 * struct mmap3_session_opts - what to record; zero selects each default
 * @sz: sizeof(struct mmap3_session_opts)
 * @flags: enum mmap3_session_flags
 * @output: the file to write, "mmap3.data" by default. An existing one becomes
 *	FILE.old once sampling has started. "-" is standard output.
 * @events: events in perf's spelling, separated by commas. By default cycles,
 *	or cpu-clock without a PMU.
 * @frequency: samples per second, 4000 by default
 * @period: events per sample, in place of @frequency
 * @ring_pages: the size of each CPU's ring, a power of two
 * @delay_ms: how long to wait before sampling
 * @pids: the processes to record, with their descendants
 * @nr_pids: how many
 * @cgroup: the cgroup to record, relative to its hierarchy or as a directory
 * @cpus: the CPUs to sample on, such as "0,4-7"; all by default. Without @pids
 *	or @cgroup, every task on them is recorded.
 * @command: a NULL-terminated argument vector to run. It is what is recorded,
 *	unless there is another target: then it only sets how long.
 * @cmdline: a NULL-terminated argument vector to note in the file
 * @cache_limit: the symbol cache's size limit in bytes
 * @log: receives every message
 * @log_ctx: its first argument
 * @interrupted: mmap3_session_stop() for a session that is still being opened.
 *	Once a signal handler has set it, an attach fails with -EINTR.
 * @unkept: is told at the end or after a switch, with @log_ctx, of each sampled file that is not
 *	in the symbol cache. Without it, @log gets a warning for each. Since libmmap3 0.2.
 * @stack_dump: copy the user's registers and so many bytes of the stack into each sample, for a
 *	walker to unwind. It is rounded up to 8. x86-64 and arm64 only. Since libmmap3 0.2.
 * @compression: the zstd level at which to compress the kernel's records. Since libmmap3 0.2.
 * @switch_bytes: switch files at this size. The finished one becomes OUTPUT.TIMESTAMP, and can be
 *	read alone. Since libmmap3 0.2, as are the members that follow.
 * @switch_ms: switch files at this interval
 * @max_files: delete the oldest of the files that this session has finished, beyond so many
 * @finished: is told of each, with @log_ctx, also with MMAP3_SESSION_OVERWRITE alone
 *
 * What the pointers refer to must outlive the session.
 */
struct mmap3_session_opts {
	size_t sz;
	__u64 flags;
	const char *output;
	const char *events;
	__u64 frequency;
	__u64 period;
	__u32 ring_pages;
	__u32 delay_ms;
	const pid_t *pids;
	size_t nr_pids;
	const char *cgroup;
	const char *cpus;
	char *const *command;
	char *const *cmdline;
	__u64 cache_limit;
	mmap3_log_fn log;
	void *log_ctx;
	const volatile sig_atomic_t *interrupted;
	void (*unkept)(void *ctx, const struct mmap3_unkept_file *file);
	__u32 stack_dump;
	__u32 compression;
	__u64 switch_bytes;
	__u64 switch_ms;
	size_t max_files;
	void (*finished)(void *ctx, const struct mmap3_finished_file *file);
};

/**
 * struct mmap3_session_stats - how a recording went
 * @sz: sizeof(struct mmap3_session_stats), set by the caller
 * @bytes: the size of the recording, or the sum of all its files
 * @lost: records that the kernel dropped because a ring was full
 * @writes: write requests made
 * @snapshots: times that the target was described
 * @command_status: the command's wait() status, or -1
 * @lost_known: false before Linux 6.0, where only the file tells of losses
 * @mmap3: the recording has MMAP3 records, not the fallback's MMAP2
 * @io_uring: it was written through io_uring
 * @reserved: 0
 * @unpacked_bytes: the size that the recording would have without compression. Since libmmap3 0.2.
 */
struct mmap3_session_stats {
	size_t sz;
	__u64 bytes;
	__u64 lost;
	__u64 writes;
	__u32 snapshots;
	int command_status;
	bool lost_known;
	bool mmap3;
	bool io_uring;
	__u8 reserved[5];
	__u64 unpacked_bytes;
};

/*
 * -EINVAL means that @opts is at fault, and -ENOMEM also that the events for
 * all threads of @opts->pids would not fit into memory.
 */
MMAP3_API int mmap3_session_open(const struct mmap3_session_opts *opts,
				 struct mmap3_session **session);
MMAP3_API int mmap3_session_start(struct mmap3_session *session);

/*
 * Records until the command or all the processes have exited, or until
 * mmap3_session_stop(). A command that is still running is then terminated.
 * After a failure, the records that were written remain readable, except with
 * -ESTALE: another program deleted or truncated a file while it was being written.
 */
MMAP3_API int mmap3_session_run(struct mmap3_session *session);

/*
 * Ends the recording; safe in a signal handler and from any thread. A second
 * call skips the copying of sampled files and kills a command that will not exit.
 * From a handler without SA_RESTART, on the session's thread, it also ends a
 * snapshot that waits; mmap3_session_start() then fails with -EINTR. If the wait
 * is for a file, a thread stays behind until the file system answers.
 */
MMAP3_API void mmap3_session_stop(struct mmap3_session *session);

/*
 * Asks for a switch of files, which needs MMAP3_SESSION_SWITCH_ON_REQUEST. It is safe in a signal
 * handler and from any thread. Requests that wait count as one. Since libmmap3 0.2.
 */
MMAP3_API void mmap3_session_switch(struct mmap3_session *session);
MMAP3_API int mmap3_session_stats(const struct mmap3_session *session,
				  struct mmap3_session_stats *stats);
MMAP3_API void mmap3_session_close(struct mmap3_session *session);

/* What mmap3_probe() can try. */
enum mmap3_feature {
	MMAP3_FEATURE_EVENTS,
	MMAP3_FEATURE_MMAP3,
	MMAP3_FEATURE_MUNMAP,
	MMAP3_FEATURE_MMAP_ON_FORK,
	MMAP3_FEATURE_ATTACH_PROCESS,
	MMAP3_FEATURE_SNAPSHOT,
	MMAP3_FEATURE_MMAP2_BUILD_ID,
	MMAP3_FEATURE_LOST_COUNT,
	MMAP3_FEATURE_CYCLES,
	MMAP3_FEATURE_KERNEL_SAMPLES,
	MMAP3_FEATURE_KERNEL_ADDRESSES,
	MMAP3_FEATURE_SYSTEM_WIDE,
	MMAP3_FEATURE_CGROUP,
	MMAP3_FEATURE_RINGS,
	MMAP3_FEATURE_IO_URING,
	MMAP3_FEATURE_PROC,
	MMAP3_FEATURE_FILE_ID,
	MMAP3_FEATURE_EXACT_FORK,
	MMAP3_FEATURE_PERCPU_OUTPUT,
};

/*
 * Tries @feature as the calling user. Returns 0 if it works; otherwise a
 * negative errno, with the cause and the remedy in @why.
 */
MMAP3_API int mmap3_probe(enum mmap3_feature feature, char *why, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* MMAP3_SESSION_H */
