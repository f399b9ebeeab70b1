// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* mmap3 convert: where the converted recording goes. */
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

static int open_output(struct output *out, const char *input)
{
	int status;

	if (!strcmp(out->path, "-")) {
		out->fd = STDOUT_FILENO;
		may_wait_for(NULL, NULL, WAIT_WITHOUT_DEADLINE);
		return isatty(out->fd) ? cmd_error("will not write a recording to a terminal") : 0;
	}
	if (input_check_output(input, out->path))
		return EXIT_FAILURE;
	status = output_open(out);
	may_wait_for("the input, or for ", out->path, WAIT_WITHOUT_DEADLINE);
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

	warn_of_late_records(reader);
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
	static struct output out = { .path = "perf.data", .is_recording = true };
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
	status = open_output(&out, path);
	if (!status)
		status = convert(reader, path, &out);
	mmap3_reader_close(reader);
	return status;
}
