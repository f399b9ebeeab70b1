// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* mmap3 record */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"
#include "commands.h"
#include "record/options.h"

/* Without -v, no more unkept files than this are named. */
#define MAX_UNKEPT_SHOWN	20

static void show_message(void *ctx, enum mmap3_log_level level, const char *message)
{
	const struct request *r = ctx;

	if (level <= r->verbosity)
		cmd_warn("%s", message);
}

/* A file that is still in place is no loss yet, so -q leaves it out. */
static void show_unkept(void *ctx, const struct mmap3_unkept_file *file)
{
	struct request *r = ctx;

	if (file->in_place && r->verbosity == MMAP3_LOG_ERROR)
		return;
	if (r->nr_unkept++ < MAX_UNKEPT_SHOWN || r->verbosity == MMAP3_LOG_INFO)
		cmd_warn("could not keep %s in the cache: %s%s", file->path, file->reason,
			 file->in_place ? "; its samples have names while it stays there" : "");
}

static bool switches(const struct mmap3_session_opts *opts)
{
	return opts->flags & MMAP3_SESSION_SWITCH_ON_REQUEST || opts->switch_bytes || opts->switch_ms;
}

static const char *format_size(char text[32], __u64 bytes)
{
	bool small = bytes < 1024 * 1024;

	snprintf(text, 32, "%.1f %s", bytes / (small ? 1024.0 : 1048576.0), small ? "KiB" : "MiB");
	return text;
}

static void show_finished(void *ctx, const struct mmap3_finished_file *file)
{
	double seconds = (double)(file->until - file->since) / NSEC_PER_SEC;
	struct request *r = ctx;
	char size[32], lost[48] = "";

	r->nr_files++;
	snprintf(r->last_file, sizeof(r->last_file), "%s", file->path);
	if (file->lost)
		snprintf(lost, sizeof(lost), ", %llu record%s lost", file->lost, file->lost == 1 ? "" : "s");
	if (file->lost || r->verbosity != MMAP3_LOG_ERROR)
		cmd_warn("%s has the last %.3f s in %s%s", file->path, seconds, format_size(size, file->bytes), lost);
}

static struct mmap3_session *session;
static volatile sig_atomic_t stopped_early;

static void on_signal(int sig)
{
	if (sig == SIGUSR2 && session)
		mmap3_session_switch(session);
	if (sig == SIGPIPE || sig == SIGXFSZ || sig == SIGUSR2)
		return;
	watchdog_signal();
	if (session)
		mmap3_session_stop(session);
	else
		stopped_early = 1;
}

/*
 * Signals are caught and not ignored, because the command would inherit SIG_IGN. One that
 * was ignored already stays so, except for SIGINT: a shell starts its background jobs with
 * that ignored, and scripts still use it to stop the recorder. The same goes for SIGUSR2
 * if it is to switch files. If it is not, we survive it, as perf does.
 */
static void catch_signals(const struct mmap3_session_opts *opts)
{
	bool needs_usr2 = opts->flags & MMAP3_SESSION_SWITCH_ON_REQUEST;
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ, SIGUSR2 };
	const struct sigaction action = { .sa_handler = on_signal };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct sigaction old;

		sigaction(signals[i], &action, &old);
		if (old.sa_handler == SIG_IGN && signals[i] != SIGINT && !(signals[i] == SIGUSR2 && needs_usr2))
			sigaction(signals[i], &old, NULL);
	}
	signal(SIGCHLD, SIG_DFL);
}

static void announce_start(const struct request *r)
{
	if (r->ready_fd >= 0) {
		if (write(r->ready_fd, "\n", 1) < 0)
			cmd_warn("--ready-fd: %m");
		if (r->ready_fd > STDERR_FILENO)
			close(r->ready_fd);
	}
	if (r->verbosity == MMAP3_LOG_INFO ||
	    (r->verbosity != MMAP3_LOG_ERROR && !r->opts.command && isatty(STDERR_FILENO)))
		cmd_warn("sampling has started%s", r->opts.command ? "" : "; end with Ctrl-C");
}

/* Only the session knows where a symbolic link has led. Returns "" if no file has the name that was asked for. */
static const char *format_place(char *text, size_t size, const struct request *r, int err)
{
	const char *output = r->opts.output, *stamp = strrchr(r->last_file, '.');

	*text = '\0';
	if (r->nr_files && switches(&r->opts))
		snprintf(text, size, " to %.*s.* (%zu file%s)", (int)(stamp - r->last_file), r->last_file, r->nr_files,
			 r->nr_files == 1 ? "" : "s");
	else if (r->nr_files)
		snprintf(text, size, " to %s", r->last_file);
	else if (!strcmp(output, "-"))
		snprintf(text, size, " to standard output");
	else if (err != -ESTALE && !access(output, F_OK))
		snprintf(text, size, " to %s", output);
	return text;
}

static void summarize(const struct request *r, const struct mmap3_session_stats *stats, int err)
{
	char size[32], lost[64], ratio[64] = "", place[PATH_MAX + 64];

	if (r->nr_unkept > MAX_UNKEPT_SHOWN && r->verbosity != MMAP3_LOG_INFO)
		cmd_warn("could not keep %zu more files, which -v names", r->nr_unkept - MAX_UNKEPT_SHOWN);
	if (r->verbosity == MMAP3_LOG_ERROR && !stats->lost)
		return;
	if (!*format_place(place, sizeof(place), r, err) && err)
		return;
	if (stats->lost_known)
		snprintf(lost, sizeof(lost), "%llu record%s lost", stats->lost,
			 stats->lost == 1 ? "" : "s");
	else
		snprintf(lost, sizeof(lost), "'mmap3 dump --stats' counts the records lost");
	if (r->opts.compression && stats->bytes)
		snprintf(ratio, sizeof(ratio), " (compressed %.1f times)", 1.0 * stats->unpacked_bytes / stats->bytes);
	cmd_warn("wrote %s%s%s, %s%s", format_size(size, stats->bytes), ratio, place, lost,
		 stats->lost ? "\nUse larger rings (-m), fewer samples (-F) or a faster disk." : "");
	if (r->verbosity == MMAP3_LOG_INFO)
		cmd_warn("%llu %s writes, %u snapshots", stats->writes,
			 stats->io_uring ? "io_uring" : "plain", stats->snapshots);
}

static int exit_status(const struct mmap3_session_opts *opts, int wait_status)
{
	if (opts->nr_pids || opts->cgroup || opts->cpus || (opts->flags & MMAP3_SESSION_SYSTEM_WIDE))
		return EXIT_SUCCESS;
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static int record(const struct request *r)
{
	struct mmap3_session_stats stats = { .sz = sizeof(stats) };
	struct mmap3_session *opened;
	int err;

	catch_signals(&r->opts);
	may_wait_for_file(r->opts.output);
	may_wait_for("a process that is being recorded, or for the output ", r->opts.output,
		     WAIT_WITHOUT_DEADLINE);
	err = mmap3_session_open(&r->opts, &opened);
	if (err == -EINVAL)
		fprintf(stderr, "Try 'mmap3 %s --help'.\n", cmd_name);
	if (err)
		return err == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;

	session = opened;
	if (stopped_early)
		err = cmd_error("interrupted before sampling had started");
	else
		err = mmap3_session_start(opened);
	if (!err) {
		announce_start(r);
		err = mmap3_session_run(opened);
		mmap3_session_stats(opened, &stats);
		summarize(r, &stats, err);
	}
	session = NULL;
	mmap3_session_close(opened);
	return err ? EXIT_FAILURE : exit_status(&r->opts, stats.command_status);
}

int cmd_record(int argc, char **argv)
{
	struct request r = {
		.opts = {
			.sz = sizeof(r.opts),
			.flags = MMAP3_SESSION_KEEP_BINARIES,
			.output = DEFAULT_FILE,
			/* This includes the program's name, which precedes the subcommand's. */
			.cmdline = argv - 1,
			.log = show_message,
			.log_ctx = &r,
			.interrupted = &stopped_early,
			.unkept = show_unkept,
			.finished = show_finished,
		},
		.verbosity = MMAP3_LOG_WARNING,
		.ready_fd = -1,
	};
	int status = parse_request(&r, argc, argv);

	if (!status && !r.help)
		status = record(&r);
	free_request(&r);
	return status;
}
