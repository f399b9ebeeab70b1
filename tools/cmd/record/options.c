// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <fcntl.h>
#include <unistd.h>

#include "options.h"
#include "size.h"
#include "triggers.h"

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
"Flight recorder, whose every file can be read alone:\n"
"      --switch-output[=WHEN]  finish FILE as FILE.TIMESTAMP and begin anew: on 'signal'\n"
"                           (SIGUSR2, the default), at a size (B, K, M, G) or after a time\n"
"                           (s, m, h, d); several may be given, as in signal,100M\n"
"      --switch-max-files N  keep only the last N of those files\n"
"      --overwrite          keep only the latest records, in memory (-m for each CPU), and\n"
"                           write them at the end and at each switch\n"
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
	OPT_SWITCH_OUTPUT,
	OPT_SWITCH_MAX_FILES,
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
	{ "switch-output", optional_argument, NULL, OPT_SWITCH_OUTPUT },
	{ "switch-max-files", required_argument, NULL, OPT_SWITCH_MAX_FILES },
	{ "overwrite", no_argument, NULL, OPT_FLAG | MMAP3_SESSION_OVERWRITE },
	{ "quiet", no_argument, NULL, 'q' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "help", no_argument, NULL, 'h' },
	{}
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
	case OPT_SWITCH_MAX_FILES:
		if (parse_number("--switch-max-files", arg, INT_MAX, &value))
			return EXIT_USAGE;
		opts->max_files = value;
		return 0;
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

/* getopt takes an optional value only after "=". No command has the name of a trigger. */
static const char *value_of_switch_output(int argc, char **argv)
{
	if (optarg)
		return optarg;
	return optind < argc && is_trigger(argv[optind]) ? argv[optind++] : "signal";
}

int parse_request(struct request *r, int argc, char **argv)
{
	int status = 0;

	while (!status && !r->help) {
		int option = cmd_getopt(argc, argv, "+p:aG:C:iD:e:F:c:gdo:m:z::NBqvTh", options);

		if (option < 0)
			break;
		if (option == OPT_SWITCH_OUTPUT)
			status = parse_triggers(value_of_switch_output(argc, argv), &r->opts);
		else
			status = parse_option(r, option, optarg);
	}
	if (optind < argc)
		r->opts.command = argv + optind;
	if (r->help)
		fputs(usage, stdout);
	return status;
}

void free_request(struct request *r)
{
	free(r->pids);
	free(r->events);
	free(r->cpus);
}
