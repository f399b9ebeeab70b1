// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* mmap3 convert: where the converted recording goes. */
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "commands.h"

static const char usage[] =
	"usage: mmap3 convert [-o OUT] [FILE]\n"
	"\n"
	"Rewrite FILE (default " DEFAULT_FILE ", - for a pipe) for unpatched perf and the\n"
	"tools that read its files: MMAP3 becomes MMAP2, and MUNMAP is left out.\n"
	"\n"
	"  -o, --output OUT  default perf.data, - for a pipe; an existing file is kept as OUT.old\n"
	"  -h, --help        this text\n";

/* A regular file is written under the name @temp, and takes its place when whole. */
struct output {
	const char *path;
	char temp[PATH_MAX];
	int fd;
};

static int output_open(struct output *out, const char *input)
{
	struct stat st;
	bool exists;

	if (!strcmp(out->path, "-")) {
		out->fd = STDOUT_FILENO;
		return isatty(out->fd) ? cmd_error("will not write a recording to a terminal") : 0;
	}

	exists = !stat(out->path, &st);
	if (input_is_at(input, out->path))
		return cmd_error("%s is the input; name another output with -o", out->path);

	if (exists && !S_ISREG(st.st_mode)) {
		out->fd = open(out->path, O_WRONLY | O_CLOEXEC);
	} else {
		snprintf(out->temp, sizeof(out->temp), "%s.XXXXXX", out->path);
		out->fd = mkostemp(out->temp, O_CLOEXEC);
	}
	return out->fd < 0 ? cmd_error("cannot create %s: %m", out->path) : 0;
}

static int output_close(struct output *out, int status)
{
	char old[PATH_MAX + 4];

	if (out->fd != STDOUT_FILENO && close(out->fd) && status != EXIT_FAILURE)
		status = cmd_error("cannot write %s: %m", out->path);
	if (!out->temp[0])
		return status;

	snprintf(old, sizeof(old), "%s.old", out->path);
	if (status != EXIT_FAILURE && rename(out->path, old) && errno != ENOENT)
		status = cmd_error("cannot keep %s as %s: %m", out->path, old);
	if (status != EXIT_FAILURE && rename(out->temp, out->path))
		status = cmd_error("cannot create %s: %m", out->path);
	if (status == EXIT_FAILURE)
		unlink(out->temp);
	return status;
}

/* Returns an error of writing. *@read_result is set to the last result of input_next(). */
static int copy_records(struct mmap3_reader *reader, int fd, int *read_result, __u64 *dropped)
{
	const struct mmap3_converter_opts opts = {
		.sz = sizeof(opts),
		.flags = fd == STDOUT_FILENO ? MMAP3_CONVERT_PIPE : 0,
	};
	struct mmap3_converter *converter;
	const struct mmap3_record *rec;
	int err = mmap3_converter_new(reader, fd, &opts, &converter);

	if (err)
		return err;
	while (!err && (*read_result = input_next(reader, &rec)) > 0)
		err = mmap3_converter_add(converter, rec);
	if (!err)
		err = mmap3_converter_finish(converter);
	*dropped = mmap3_converter_stats(converter)->dropped;
	mmap3_converter_free(converter);
	return err;
}

static int convert(struct mmap3_reader *reader, const char *path, struct output *out)
{
	const struct mmap3_stats *stats = mmap3_reader_stats(reader);
	int read_result = 0, err, status;
	__u64 dropped = 0;

	err = copy_records(reader, out->fd, &read_result, &dropped);
	if (err)
		status = cmd_error("cannot write %s: %s", out->path, strerror(-err));
	else
		status = input_status(reader, path, read_result);
	status = output_close(out, status);
	if (status == EXIT_FAILURE)
		return status;

	if (dropped)
		cmd_warn("left out %llu records of hardware traces or unknown types", dropped);
	if (stats->doubtful)
		cmd_warn("%llu samples are doubtful; perf will not mark them",
			 stats->doubtful);
	if (out->temp[0])
		cmd_warn("wrote %llu samples to %s", stats->samples, out->path);
	return status;
}

int cmd_convert(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct output out = { .path = "perf.data" };
	struct mmap3_reader *reader;
	const char *path;
	int c, status;

	while ((c = cmd_getopt(argc, argv, "ho:", options)) != -1) {
		if (c != 'o')
			return help_or_usage(c, usage);
		out.path = optarg;
	}
	if (parse_file_operand(argc, argv, &path))
		return EXIT_USAGE;

	reader = input_open(path, NULL);
	if (!reader)
		return EXIT_FAILURE;
	status = output_open(&out, path);
	if (!status)
		status = convert(reader, path, &out);
	mmap3_reader_close(reader);
	return status;
}
