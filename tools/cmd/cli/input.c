// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Reading the recording that the user named. */
#include <unistd.h>

#include "cli.h"

static const char *input_name(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

int input_stat(const char *path, struct stat *st)
{
	return strcmp(path, "-") ? stat(path, st) : fstat(STDIN_FILENO, st);
}

bool input_is_at(const char *path, const char *other)
{
	struct stat ours, theirs;

	return !input_stat(path, &ours) && !stat(other, &theirs) && ours.st_dev == theirs.st_dev &&
	       ours.st_ino == theirs.st_ino;
}

struct mmap3_reader *input_open(const char *path, const struct mmap3_reader_opts *opts)
{
	struct mmap3_reader_opts ours = opts ? *opts : (struct mmap3_reader_opts){};
	struct mmap3_reader *reader;
	char why[256];
	int err;

	ours.sz = sizeof(ours);
	ours.errbuf = why;
	ours.errbuf_size = sizeof(why);

	if (!strcmp(path, "-") && isatty(STDIN_FILENO)) {
		cmd_error("standard input is a terminal, not a recording");
		return NULL;
	}
	if (strcmp(path, "-"))
		err = mmap3_reader_open(path, &ours, &reader);
	else
		err = mmap3_reader_open_fd(STDIN_FILENO, &ours, &reader);
	if (!err)
		return reader;

	if (err == -ENOENT && !strcmp(path, DEFAULT_FILE))
		cmd_error("%s: %s; run 'mmap3 record' first, or name a file", path, why);
	else
		cmd_error("%s: %s", input_name(path), why);
	return NULL;
}

int input_next(struct mmap3_reader *reader, const struct mmap3_record **record)
{
	static unsigned int calls;

	if (unlikely(!(++calls % 16384))) {
		const struct mmap3_stats *stats = mmap3_reader_stats(reader);

		if (stats->bytes_total)
			progress_show("reading", stats->bytes_read, stats->bytes_total);
		else
			progress_show("records read", stats->records, 0);
	}
	return mmap3_reader_next(reader, record);
}

int input_status(struct mmap3_reader *reader, const char *path, int err)
{
	progress_clear();
	if (err >= 0)
		return EXIT_SUCCESS;
	if (err != -EBADMSG)
		return cmd_error("%s: %s", input_name(path), mmap3_reader_error(reader));

	cmd_warn("%s: %s; its %llu intact records were used", input_name(path),
		 mmap3_reader_error(reader), mmap3_reader_stats(reader)->records);
	return EXIT_DAMAGED;
}
