// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* mmap3 record */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "commands.h"
#include "size.h"

/* Without -v, no more unkept files than this are named. */
#define MAX_UNKEPT_SHOWN	20

#define DEFAULT_STACK_DUMP	8192

static const char usage[] =
"usage: mmap3 record [OPTIONS] [--] COMMAND...\n"
"       mmap3 record [OPTIONS] {-p PID[,PID...] | -a | -G CGROUP} [-- COMMAND...]\n"
"\n"
"Sample a command, running processes, a cgroup or the machine into a file.\n"
"With -p, -a, -C or -G, COMMAND only sets how long; without one, end with Ctrl-C.\n"
"\n"
"What to record:\n"
"  -p, --pid PID[,PID...]   these processes and their descendants, until they exit\n"
"  -a, --all-cpus           every task\n"
"  -G, --cgroup CGROUP      the tasks in and below this cgroup\n"
"  -C, --cpu LIST           only on these CPUs, such as 0,2-3\n"
"  -i, --no-inherit         all threads, but no child process\n"
"  -D, --delay MS           start sampling this much later\n"
"      --no-percpu-output   give each thread an event for every CPU, not one for all\n"
"\n"
"Samples:\n"
"  -e, --event EVENT        default: cycles, or cpu-clock without a PMU; may be repeated\n"
"  -F, --freq HZ            samples per second, or 'max' (default 4000)\n"
"  -c, --count N            one sample every N events\n"
"  -g, --call-graph fp      record call chains by frame pointer (-g takes no value)\n"
"      --call-graph dwarf[,SIZE]\n"
"                           copy SIZE bytes of the stack (default 8192, at most 65528), for\n"
"                           report to unwind; it needs no frame pointers\n"
"  -d, --data               record data addresses and data mappings\n"
"      --sample-cpu         record each sample's CPU\n"
"      --all-user           sample only user space\n"
"      --all-kernel         sample only the kernel\n"
"\n"
"Mappings:\n"
"      --no-munmap          do not record unmapping\n"
"      --mmap-on-fork       record the mappings of every child, not only where needed\n"
"      --read-files         let a snapshot read files for build IDs (default with -p)\n"
"      --no-read-files      take them from the page cache only (default with -a, -G)\n"
"      --fallback           use MMAP2 and /proc, as on an unpatched kernel\n"
"\n"
"Output:\n"
"  -o, --output FILE        default mmap3.data, '-' for a pipe; keeps FILE.old\n"
"  -m, --mmap-pages N       each CPU's ring, in pages or with B, K, M or G (default 512K,\n"
"                           more at a high frequency or with stack dumps)\n"
"  -z, --compression-level[=N]  compress with zstd, at level 1 (default) to 22\n"
"      --io-uring           write through io_uring, and not in the way that suits the output\n"
"      --no-io-uring        use plain writes\n"
"  -N, --no-buildid-cache   do not keep the sampled binaries in the symbol cache\n"
"  -B, --no-buildid         the same\n"
"      --cache-limit SIZE   the symbol cache's size limit, such as 500M or 1.5G\n"
"      --ready-fd FD        write a newline to FD and close it once sampling has started\n"
"  -q, --quiet              print only errors and losses\n"
"  -v, --verbose            say what is being done\n"
"  -h, --help               show this text\n";

enum {
	OPT_CALL_GRAPH = 256,
	OPT_CACHE_LIMIT,
	OPT_READY_FD,
	/* Or'ed with the session's flag that the option sets. */
	OPT_FLAG = 1 << 30,
};

static const struct option options[] = {
	{ "pid", required_argument, NULL, 'p' },
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "cgroup", required_argument, NULL, 'G' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "no-inherit", no_argument, NULL, 'i' },
	{ "delay", required_argument, NULL, 'D' },
	{ "no-percpu-output", no_argument, NULL, OPT_FLAG | MMAP3_SESSION_NO_PERCPU_OUTPUT },
	{ "event", required_argument, NULL, 'e' },
	{ "freq", required_argument, NULL, 'F' },
	{ "count", required_argument, NULL, 'c' },
	{ "call-graph", required_argument, NULL, OPT_CALL_GRAPH },
	{ "data", no_argument, NULL, 'd' },
	{ "sample-cpu", no_argument, NULL, OPT_FLAG | MMAP3_SESSION_SAMPLE_CPU },
	{ "all-user", no_argument, NULL, OPT_FLAG | MMAP3_SESSION_USER_ONLY },
	{ "all-kernel", no_argument, NULL, OPT_FLAG | MMAP3_SESSION_KERNEL_ONLY },
	{ "no-munmap", no_argument, NULL, OPT_FLAG | MMAP3_SESSION_NO_MUNMAP },
	{ "mmap-on-fork", no_argument, NULL, OPT_FLAG | MMAP3_SESSION_MMAP_ON_FORK },
	{ "read-files", no_argument, NULL, OPT_FLAG | MMAP3_SESSION_READ_FILES },
	{ "no-read-files", no_argument, NULL, OPT_FLAG | MMAP3_SESSION_NO_READ_FILES },
	{ "fallback", no_argument, NULL, OPT_FLAG | MMAP3_SESSION_FALLBACK },
	{ "output", required_argument, NULL, 'o' },
	{ "mmap-pages", required_argument, NULL, 'm' },
	{ "compression-level", optional_argument, NULL, 'z' },
	{ "io-uring", no_argument, NULL, OPT_FLAG | MMAP3_SESSION_IO_URING },
	{ "no-io-uring", no_argument, NULL, OPT_FLAG | MMAP3_SESSION_NO_IO_URING },
	{ "no-buildid-cache", no_argument, NULL, 'N' },
	{ "no-buildid", no_argument, NULL, 'B' },
	{ "cache-limit", required_argument, NULL, OPT_CACHE_LIMIT },
	{ "ready-fd", required_argument, NULL, OPT_READY_FD },
	{ "quiet", no_argument, NULL, 'q' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "help", no_argument, NULL, 'h' },
	{}
};

struct request {
	struct mmap3_session_opts opts;
	enum mmap3_log_level verbosity;
	pid_t *pids;
	size_t pids_capacity;
	char *events, *cpus;
	size_t nr_unkept;
	int ready_fd;
	bool help;
};

static int parse_positive(const char *option, const char *text, __u64 limit, __u64 *value)
{
	if (parse_number(option, text, limit, value))
		return EXIT_USAGE;
	return *value ? 0 : cmd_usage_error("%s: 0 is too little", option);
}

/* A number without a unit counts in @unit bytes. */
static int parse_bytes(const char *option, const char *text, __u64 unit, __u64 limit, __u64 *bytes)
{
	int err = parse_size(text, unit, bytes);

	if (err == -EINVAL)
		return cmd_usage_error("%s: '%s' is not a size such as 64, 8M or 1.5G", option, text);
	if (err || !*bytes || *bytes > limit)
		return cmd_usage_error("%s: %s is out of range", option, text);
	return 0;
}

/* As in perf, rounded up to a power of two. */
static int parse_ring(const char *text, __u32 *pages)
{
	__u64 page_size = getpagesize(), bytes = 0;

	if (parse_bytes("-m", text, page_size, 1ULL << 31, &bytes))
		return EXIT_USAGE;
	for (*pages = 1; *pages * page_size < bytes; )
		*pages *= 2;
	return 0;
}

/* People give 64K for the most that there is, so that is taken too. */
static int parse_stack_dump(const char *text, __u32 *size)
{
	__u64 bytes = DEFAULT_STACK_DUMP;

	if (text && parse_bytes("--call-graph dwarf", text, 1, UINT64_MAX, &bytes))
		return EXIT_USAGE;
	if (bytes > UINT16_MAX + 1)
		return cmd_usage_error("--call-graph dwarf: %s is more than the %d bytes that a sample has room for",
				       text, MMAP3_MAX_STACK_DUMP);
	*size = min(bytes, (__u64)MMAP3_MAX_STACK_DUMP);
	return 0;
}

static int parse_call_graph(const char *text, struct mmap3_session_opts *opts)
{
	char *copy = must(strdup(text)), *size = copy;
	const char *mode = trim(strsep(&size, ","));
	int status = 0;

	opts->flags |= MMAP3_SESSION_CALLCHAIN;
	opts->stack_dump = 0;
	if (!strcasecmp(mode, "dwarf"))
		status = parse_stack_dump(size ? trim(size) : NULL, &opts->stack_dump);
	else if (strcasecmp(mode, "fp") || size)
		status = cmd_usage_error("--call-graph: '%s' is neither fp nor dwarf[,SIZE]", text);
	free(copy);
	return status;
}

/* As in perf, the level 0 turns compression off. */
static int parse_level(const char *text, __u32 *level)
{
	__u64 value = 1;

	if (text && parse_number("-z", text + (*text == '='), MMAP3_MAX_COMPRESSION, &value))
		return EXIT_USAGE;
	*level = value;
	return 0;
}

static int add_pids(struct request *r, const char *list)
{
	char *copy = must(strdup(list)), *rest = copy, *item = next_item(&rest);
	int status = item ? 0 : cmd_usage_error("-p: the list of processes is empty");

	for (; item && !status; item = next_item(&rest)) {
		__u64 pid;

		status = parse_positive("-p", item, INT_MAX, &pid);
		must_grow(&r->pids, &r->pids_capacity, r->opts.nr_pids + 1, sizeof(*r->pids));
		r->pids[r->opts.nr_pids++] = pid;
	}
	free(copy);
	r->opts.pids = r->pids;
	return status;
}

/* The session takes the list with commas alone. */
static void set_cpus(struct request *r, const char *list)
{
	char *copy = must(strdup(list)), *rest = copy, *end;

	free(r->cpus);
	r->cpus = must(calloc(1, strlen(list) + 1));
	end = r->cpus;
	for (const char *item; (item = next_item(&rest));)
		end = stpcpy(stpcpy(end, end == r->cpus ? "" : ","), item);
	free(copy);
	r->opts.cpus = r->cpus;
}

static int add_events(struct request *r, const char *list)
{
	char *all;

	if (asprintf(&all, "%s%s%s", r->events ?: "", r->events ? "," : "", list) < 0)
		return cmd_error("out of memory");
	free(r->events);
	r->events = all;
	r->opts.events = all;
	return 0;
}

static int parse_ready_fd(const char *text, int *fd)
{
	__u64 value;
	int flags;

	if (parse_number("--ready-fd", text, INT_MAX, &value))
		return EXIT_USAGE;
	*fd = value;
	flags = fcntl(*fd, F_GETFL);
	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
		return cmd_usage_error("--ready-fd: %d is not open for writing", *fd);
	if (*fd > STDERR_FILENO)
		fcntl(*fd, F_SETFD, FD_CLOEXEC);
	return 0;
}

static int parse_option(struct request *r, int option, const char *arg)
{
	struct mmap3_session_opts *opts = &r->opts;
	__u64 value;

	switch (option) {
	case 'p':
		return add_pids(r, arg);
	case 'a':
		opts->flags |= MMAP3_SESSION_SYSTEM_WIDE;
		return 0;
	case 'G':
		if (opts->cgroup || !*arg)
			return cmd_usage_error("-G: name one cgroup");
		opts->cgroup = arg;
		return 0;
	case 'C':
		set_cpus(r, arg);
		return 0;
	case 'i':
		opts->flags |= MMAP3_SESSION_NO_CHILDREN;
		return 0;
	case 'D':
		if (parse_number("-D", arg, UINT_MAX, &value))
			return EXIT_USAGE;
		opts->delay_ms = value;
		return 0;
	case 'e':
		return add_events(r, arg);
	case 'F':
		opts->frequency = MMAP3_FREQUENCY_MAX;
		return strcasecmp(arg, "max") ? parse_positive("-F", arg, INT_MAX, &opts->frequency) : 0;
	case 'c':
		return parse_positive("-c", arg, LLONG_MAX, &opts->period);
	case OPT_CALL_GRAPH:
		return parse_call_graph(arg, opts);
	case 'z':
		return parse_level(arg, &opts->compression);
	case 'g':
		opts->flags |= MMAP3_SESSION_CALLCHAIN;
		return 0;
	case 'd':
		opts->flags |= MMAP3_SESSION_DATA;
		return 0;
	case 'o':
		opts->output = arg;
		return 0;
	case 'm':
		return parse_ring(arg, &opts->ring_pages);
	case 'N':
	case 'B':
		opts->flags &= ~(__u64)MMAP3_SESSION_KEEP_BINARIES;
		return 0;
	case OPT_CACHE_LIMIT:
		return parse_bytes("--cache-limit", arg, 1, LLONG_MAX, &opts->cache_limit);
	case OPT_READY_FD:
		return parse_ready_fd(arg, &r->ready_fd);
	case 'q':
		r->verbosity = MMAP3_LOG_ERROR;
		return 0;
	case 'v':
		r->verbosity = MMAP3_LOG_INFO;
		return 0;
	case 'T':
		/* perf's "record time stamps", which we always do */
		return 0;
	case 'h':
		r->help = true;
		return 0;
	case '?':
		return EXIT_USAGE;
	default:
		opts->flags |= option & ~OPT_FLAG;
		return 0;
	}
}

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

static struct mmap3_session *session;
static volatile sig_atomic_t stopped_early;

static void on_signal(int sig)
{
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
 * that ignored, and scripts still use it to stop the recorder. perf survives SIGUSR2, with
 * which scripts make it switch files, and so do we.
 */
static void catch_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ, SIGUSR2 };
	const struct sigaction action = { .sa_handler = on_signal };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct sigaction old;

		sigaction(signals[i], &action, &old);
		if (old.sa_handler == SIG_IGN && signals[i] != SIGINT)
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

static void summarize(const struct request *r, const struct mmap3_session_stats *stats)
{
	const char *name = strcmp(r->opts.output, "-") ? r->opts.output : "standard output";
	bool small = stats->bytes < 1024 * 1024;
	char lost[64], ratio[64] = "";

	if (r->nr_unkept > MAX_UNKEPT_SHOWN && r->verbosity != MMAP3_LOG_INFO)
		cmd_warn("could not keep %zu more files, which -v names", r->nr_unkept - MAX_UNKEPT_SHOWN);
	if (r->verbosity == MMAP3_LOG_ERROR && !stats->lost)
		return;
	if (stats->lost_known)
		snprintf(lost, sizeof(lost), "%llu record%s lost", stats->lost,
			 stats->lost == 1 ? "" : "s");
	else
		snprintf(lost, sizeof(lost), "'mmap3 dump --stats' counts the records lost");
	if (r->opts.compression && stats->bytes)
		snprintf(ratio, sizeof(ratio), " (compressed %.1f times)", 1.0 * stats->unpacked_bytes / stats->bytes);
	cmd_warn("wrote %.1f %s%s to %s, %s%s", stats->bytes / (small ? 1024.0 : 1048576.0),
		 small ? "KiB" : "MiB", ratio, name, lost,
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

	catch_signals();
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
		summarize(r, &stats);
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
		},
		.verbosity = MMAP3_LOG_WARNING,
		.ready_fd = -1,
	};
	int status = 0;

	while (!status && !r.help) {
		int option = cmd_getopt(argc, argv, "+p:aG:C:iD:e:F:c:gdo:m:z::NBqvTh", options);

		if (option < 0)
			break;
		status = parse_option(&r, option, optarg);
	}
	if (optind < argc)
		r.opts.command = argv + optind;

	if (r.help)
		fputs(usage, stdout);
	else if (!status)
		status = record(&r);
	free(r.pids);
	free(r.events);
	free(r.cpus);
	return status;
}
