// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Reading the recording that the user named. */
#include <ctype.h>
#include <unistd.h>

#include "cli.h"

static const char *input_name(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

static void may_wait_for_input(const char *path)
{
	if (strcmp(path, "-"))
		may_wait_for_file(path);
	else
		may_wait_for("", input_name(path), WAIT_WITHOUT_DEADLINE);
}

int input_stat(const char *path, struct stat *st)
{
	may_wait_for_input(path);
	return strcmp(path, "-") ? stat(path, st) : fstat(STDIN_FILENO, st);
}

/* Of a directory, the files "data", "data.0" and so on are the recording. */
static int stat_part(const char *dir, const char *name, struct stat *st)
{
	bool is_part = !strcmp(name, "data") || (starts_with(name, "data.") && isdigit((unsigned char)name[5]));
	char *path = format_string("%s/%s", dir, name);
	int ret = is_part ? stat(path, st) : 0;

	free(path);
	return ret;
}

bool input_is_at(const char *path, const char *other)
{
	struct stat ours, theirs;

	may_wait_for_file(other);
	if (stat(other, &theirs) || input_stat(path, &ours) ||
	    (S_ISDIR(ours.st_mode) && stat_part(path, basename(other), &ours)))
		return false;
	return ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

int input_check_output(const char *path, const char *output)
{
	/* The watchdog keeps the name. */
	static char old[PATH_MAX + sizeof(".old")];

	if (input_is_at(path, output))
		return cmd_error("%s is the input; name another output with -o", output);
	if (realpath(output, old) && input_is_at(path, strcat(old, ".old")))
		return cmd_error("%s would be kept as %s, which is the input; name another output with -o", output, old);
	return 0;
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
	may_wait_for_input(path);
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

	if (unlikely(!(++calls % 256))) {
		const struct mmap3_stats *stats = mmap3_reader_stats(reader);

		if (stats->bytes_total)
			progress_show("reading", stats->bytes_read, stats->bytes_total);
		else
			progress_show("records read", stats->records, 0);
	}
	return mmap3_reader_next(reader, record);
}

char *late_records_note(const struct mmap3_reader *reader)
{
	__u64 nr = mmap3_reader_stats(reader)->late_changes;

	if (!nr)
		return NULL;
	return format_string("%llu changes of mappings came too late to be put in order: %s", nr,
			     "samples that follow them in time may be in the wrong file");
}

void warn_of_late_records(const struct mmap3_reader *reader)
{
	char *note = late_records_note(reader);

	if (note)
		cmd_warn("%s", note);
	free(note);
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
