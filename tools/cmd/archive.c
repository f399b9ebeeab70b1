// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* mmap3 archive: its options, where the archive goes, and what the user is told. */
#include <signal.h>
#include <unistd.h>

#include "cli/symbol-options.h"
#include "clock.h"
#include "commands.h"
#include "table.h"

#define DEFAULT_SUFFIX	".tar.zst"

/* So many files are named for each reason. */
#define MAX_LACKS_SHOWN	5

static const char usage[] =
	"usage: mmap3 archive [OPTION...] [FILE]\n"
	"\n"
	"Pack FILE (default " DEFAULT_FILE ", - for a pipe) and the verified files that name its\n"
	"samples into one tar file. Every command reads that in place of the recording.\n"
	"\n"
	"  -o, --output OUT       default NAME" DEFAULT_SUFFIX ", - for a pipe; .gz, .xz, .bz2 and .tar\n"
	"                         choose another compression; an existing file is kept as OUT.old\n"
	"  -v, --verbose          list all that is missing, however much it is\n"
	SYMBOL_OPTIONS_USAGE
	"      --trust-paths      take unverifiable files by their paths; their names stay marked\n"
	"  -h, --help             this text\n";

struct lack {
	const char *reason;
	__u64 files;
};

struct request {
	const char *input;
	struct mmap3_symbolizer_opts symbols;
	struct output out;
	bool verbose;

	TABLE(struct lack) lacks;
};

/* It is not on the stack, since a signal handler uses it. */
static struct request request;

static bool ends_with(const char *text, const char *suffix)
{
	return strlen(text) >= strlen(suffix) && !strcasecmp(text + strlen(text) - strlen(suffix), suffix);
}

static enum mmap3_compression compression_for(const char *path)
{
	if (ends_with(path, ".gz") || ends_with(path, ".tgz"))
		return MMAP3_COMPRESS_GZIP;
	if (ends_with(path, ".xz") || ends_with(path, ".txz"))
		return MMAP3_COMPRESS_XZ;
	if (ends_with(path, ".bz2") || ends_with(path, ".tbz2"))
		return MMAP3_COMPRESS_BZIP2;
	return ends_with(path, ".tar") ? MMAP3_COMPRESS_NONE : MMAP3_COMPRESS_ZSTD;
}

/* The last part of the input's name and the suffix, for the caller to free */
static char *default_output(const char *input)
{
	size_t end = strlen(input), start;

	while (end && input[end - 1] == '/')
		end--;
	for (start = end; start && input[start - 1] != '/'; start--)
		;
	if (!strcmp(input, "-") || starts_with(input, "/dev/fd/") || !strcmp(input, "/dev/stdin") ||
	    strspn(input + start, ".") == end - start)
		return format_string(DEFAULT_FILE DEFAULT_SUFFIX);
	return format_string("%.*s" DEFAULT_SUFFIX, (int)(end - start), input + start);
}

static void drop_output(int number)
{
	unlink(request.out.temp);
	raise(number);
}

/* An archive can be large and slow to write, so the part of one is not left lying. */
static void drop_output_on_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXFSZ };
	const struct sigaction drop = { .sa_handler = drop_output, .sa_flags = SA_RESETHAND };
	struct sigaction old;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!sigaction(numbers[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(numbers[i], &drop, NULL);
}

static int open_stdout(struct output *out, const char *input)
{
	struct stat ours, theirs;

	out->fd = STDOUT_FILENO;
	if (isatty(out->fd))
		return cmd_error("will not write an archive to a terminal");
	if (!fstat(out->fd, &ours) && S_ISREG(ours.st_mode) && !input_stat(input, &theirs) &&
	    ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
		return cmd_error("standard output is the input");
	return 0;
}

static int open_output(struct output *out, const char *input)
{
	if (!strcmp(out->path, "-"))
		return open_stdout(out, input);
	if (input_check_output(input, out->path) || output_open(out))
		return EXIT_FAILURE;
	if (out->temp[0])
		drop_output_on_signals();
	may_wait_for(NULL, NULL, WAIT_WITHOUT_DEADLINE);
	return 0;
}

/* The reader of a pipe may take any time. */
static void show_file(void *arg, const char *path, __u64 done, __u64 total)
{
	if (request.out.temp[0])
		may_wait_for("the symbols of ", path, WAIT_WITH_DEADLINE);
	progress_show("Copying files", done, total);
}

static bool same_reason(const struct lack *a, const struct lack *b)
{
	return !strcmp(a->reason, b->reason);
}

static void show_lack(void *arg, const char *path, const char *reason)
{
	const struct lack key = { .reason = reason };
	struct lack *lack = must(table_intern(&request.lacks, hash_string(0, reason), same_reason, &key));

	if (++lack->files <= MAX_LACKS_SHOWN || request.verbose)
		cmd_warn("%s: %s", path, reason);
}

static void sum_up_lacks(void)
{
	table_for_each(lack, &request.lacks)
		if (lack->files > MAX_LACKS_SHOWN && !request.verbose)
			cmd_warn("%llu more, which --verbose lists: %s", lack->files - MAX_LACKS_SHOWN, lack->reason);
}

/* Returns an exit status. */
static int pack(struct mmap3_reader *reader, struct mmap3_archiver *archiver)
{
	const struct mmap3_record *record;
	int read_result = 0, err = 0;

	while (!err && (read_result = input_next(reader, &record)) > 0)
		err = mmap3_archiver_add(archiver, record);
	if (!err && (!read_result || read_result == -EBADMSG))
		err = mmap3_archiver_finish(archiver);
	if (err)
		return cmd_error("cannot write %s: %s", request.out.path, mmap3_archiver_error(archiver));
	sum_up_lacks();
	return input_status(reader, request.input, read_result);
}

static void show_totals(__u64 samples, const struct mmap3_archiver_stats *stats)
{
	cmd_warn("wrote %llu sample%s and %llu file%s to %s (%.1f MiB)", samples, samples == 1 ? "" : "s",
		 stats->files, stats->files == 1 ? "" : "s", request.out.path, stats->bytes / 1048576.0);
}

static int write_archive(struct mmap3_reader *reader)
{
	const struct mmap3_archiver_opts opts = {
		.sz = sizeof(opts),
		.symbols = &request.symbols,
		.name = request.input,
		.compression = compression_for(request.out.path),
		.copying = show_file,
		.lacking = show_lack,
	};
	struct mmap3_archiver *archiver;
	int err, status;

	may_wait_for(request.out.temp[0] ? "the input, or for " : NULL, request.out.path, WAIT_WITHOUT_DEADLINE);
	err = mmap3_archiver_new(reader, request.out.fd, &opts, &archiver);
	status = err ? cmd_error("%s", strerror(-err)) : pack(reader, archiver);
	may_wait_for("the file system of ", request.out.path, WAIT_WITHOUT_DEADLINE);
	status = output_close(&request.out, status);

	if (status != EXIT_FAILURE && request.out.temp[0])
		show_totals(mmap3_reader_stats(reader)->samples, mmap3_archiver_stats(archiver));
	mmap3_archiver_free(archiver);
	return status;
}

static int archive(void)
{
	/* A report allows itself this queue if the records are far out of order. */
	const struct mmap3_reader_opts opts = { .flags = MMAP3_READ_FOR_ARCHIVE, .max_queue = SIZE_MAX };
	struct mmap3_reader *reader;
	struct stat st;
	int status;

	if (!input_stat(request.input, &st) && (S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
		request.symbols.recorded_at = timespec_ns(st.st_mtim);
	reader = input_open(request.input, &opts);
	if (!reader)
		return EXIT_FAILURE;
	status = open_output(&request.out, request.input);
	if (!status)
		status = write_archive(reader);
	mmap3_reader_close(reader);
	return status;
}

enum { OPT_TRUST_PATHS = OPT_FIRST_OWN };

static int parse_option(int option)
{
	switch (option) {
	case 'o':
		request.out.path = optarg;
		if (ends_with(optarg, ".zip"))
			return cmd_usage_error("-o: an archive is a tar file; end its name in .tar.zst or .tar.gz");
		return 0;
	case 'v':
		request.verbose = true;
		return 0;
	case OPT_TRUST_PATHS:
		request.symbols.flags |= MMAP3_SYMBOLS_TRUST_PATHS;
		return 0;
	default:
		return parse_symbol_option(option, &request.symbols);
	}
}

int cmd_archive(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "verbose", no_argument, NULL, 'v' },
		SYMBOL_LONG_OPTIONS,
		{ "trust-paths", no_argument, NULL, OPT_TRUST_PATHS },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	char *default_path;
	int option, status;

	request.out.is_recording = true;
	request.symbols = default_symbol_options();
	while ((option = cmd_getopt(argc, argv, "ho:v" SYMBOL_SHORT_OPTIONS, options)) != -1) {
		if (option == 'h')
			return help_or_usage(option, usage);
		status = parse_option(option);
		if (status)
			return status;
	}
	if (parse_file_operand(argc, argv, &request.input))
		return EXIT_USAGE;

	default_path = default_output(request.input);
	if (!request.out.path)
		request.out.path = default_path;
	status = archive();
	may_wait_for(NULL, NULL, WAIT_WITHOUT_DEADLINE);
	table_free(&request.lacks);
	free(default_path);
	return status;
}
