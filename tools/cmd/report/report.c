// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* mmap3 report: from a recording to one of the formats. */
#include <sys/stat.h>
#include <unistd.h>

#include "report.h"

/* "cycles" also names "cycles:u". */
static bool is_named(const struct mmap3_event *event, const char *name)
{
	size_t len = strlen(name);

	return !strncmp(event->name, name, len) && (!event->name[len] || event->name[len] == ':');
}

static char *list_events(const struct profile *p)
{
	char *list = format_string("%s", p->nr_events ? "" : "none");

	for (size_t i = 0; i < p->nr_events; i++) {
		const char *name = p->events[i].event->name;
		char *longer = format_string("%s%s%s", list, i ? ", " : "", name);

		free(list);
		list = longer;
	}
	return list;
}

/* Counts of different events cannot be added, and only a table can keep them apart. */
static int choose_event(struct profile *p)
{
	const char *name = p->opts->event;
	size_t chosen = SIZE_MAX, sampled = 0;

	for (size_t i = 0; i < p->nr_events; i++) {
		if (name && !is_named(p->events[i].event, name))
			continue;
		if (chosen == SIZE_MAX || (!sampled && p->events[i].counts.samples))
			chosen = i;
		sampled += !!p->events[i].counts.samples;
	}
	if (name && chosen == SIZE_MAX) {
		char *list = list_events(p);

		cmd_error("%s has no event '%s'; it has: %s", p->opts->input, name, list);
		free(list);
		return EXIT_FAILURE;
	}
	if (chosen == SIZE_MAX || (sampled > 1 && !name && p->opts->format->table))
		return 0;
	if (sampled > 1)
		cmd_warn("showing only %s of %zu events; --event chooses",
			 p->events[chosen].event->name, sampled);
	profile_keep_event(p, chosen);
	return 0;
}

static int write_output(const struct profile *p)
{
	const struct report_opts *opts = p->opts;
	FILE *out = opts->output ? fopen(opts->output, "we") : stdout;
	bool failed;

	if (!out)
		return cmd_error("cannot write %s: %m", opts->output);
	opts->format->write(p, out);
	if (out != stdout) {
		failed = ferror(out);
		if (fclose(out) || failed)
			return cmd_error("cannot write %s: %m", opts->output);
	}

	/* Folded stacks have no place for it, and nobody reads the others as they pass. */
	if (!opts->format->table) {
		char *summary = profile_summary(p);

		fflush(stdout);
		cmd_warn("%s", summary);
		free(summary);
	}
	return 0;
}

/* Also notes the input's age, which is all that perf's recordings tell of their date. */
static int check_files(struct report_opts *opts)
{
	struct stat in, out;

	if (opts->format->binary && !opts->output && isatty(STDOUT_FILENO))
		return cmd_usage_error("%s is not text: name a file with -o", opts->format->name);
	if ((strcmp(opts->input, "-") ? stat(opts->input, &in) : fstat(STDIN_FILENO, &in)) ||
	    !S_ISREG(in.st_mode))
		return 0;
	if (opts->output && !stat(opts->output, &out) && in.st_dev == out.st_dev &&
	    in.st_ino == out.st_ino)
		return cmd_error("%s is the recording itself, and would be lost", opts->output);
	opts->symbols.recorded_at = in.st_mtim.tv_sec * 1000000000ULL + in.st_mtim.tv_nsec;
	return 0;
}

static int report(struct profile *p)
{
	int ret, status;

	p->reader = input_open(p->opts->input, NULL);
	if (!p->reader)
		return EXIT_FAILURE;
	ret = profile_collect(p);
	p->damaged = ret == -EBADMSG;
	if (ret && !p->damaged)
		return input_status(p->reader, p->opts->input, ret);

	status = choose_event(p);
	if (status)
		return status;
	status = profile_resolve(p);
	if (status)
		return cmd_error("cannot read symbols: %s", strerror(-status));
	return write_output(p) ?: input_status(p->reader, p->opts->input, ret);
}

int cmd_report(int argc, char **argv)
{
	struct report_opts opts;
	struct profile profile = { .opts = &opts };
	int status = report_parse_options(argc, argv, &opts);

	if (status < 0)
		status = check_files(&opts) ?: report(&profile);
	profile_release(&profile);
	free(opts.pids.ids);
	free(opts.tids.ids);
	return status;
}
