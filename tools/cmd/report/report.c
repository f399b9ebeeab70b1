// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* mmap3 report: collect a profile, name its frames, and write it in one of the formats. */
#include <unistd.h>

#include "clock.h"
#include "options.h"
#include "profile/collect.h"
#include "profile/labels.h"
#include "profile/resolve.h"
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
static int choose_event(struct profile *p, const struct format *format)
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
	if (chosen == SIZE_MAX || (sampled > 1 && !name && format->table))
		return 0;
	if (sampled > 1)
		cmd_warn("showing only %s of %zu events; --event chooses",
			 p->events[chosen].event->name, sampled);
	profile_keep_event(p, chosen);
	return 0;
}

static int write_output(const struct profile *p, const struct report_request *request)
{
	FILE *out = request->output ? fopen(request->output, "we") : stdout;
	bool failed;

	if (!out)
		return cmd_error("cannot write %s: %m", request->output);
	request->format->write(p, out);
	if (out != stdout) {
		failed = ferror(out);
		if (fclose(out) || failed)
			return cmd_error("cannot write %s: %m", request->output);
	}

	/* The other formats go to a file or a tool, so the user would not see their summary. */
	if (!request->format->table) {
		char *summary = profile_summary(p);

		fflush(stdout);
		cmd_warn("%s", summary);
		free(summary);
	}
	return 0;
}

/* This also notes the input's age, which is all that perf's recordings tell of their date. */
static int check_files(struct report_request *request)
{
	struct report_settings *opts = &request->settings;
	struct stat st;

	if (request->format->binary && !request->output && isatty(STDOUT_FILENO))
		return cmd_usage_error("%s is not text: name a file with -o", request->format->name);
	if (input_stat(opts->input, &st) || !S_ISREG(st.st_mode))
		return 0;
	if (request->output && input_is_at(opts->input, request->output))
		return cmd_error("%s is the recording itself, and would be lost", request->output);
	opts->symbols.recorded_at = timespec_ns(st.st_mtim);
	return 0;
}

static int report(struct profile *p, const struct report_request *request)
{
	const char *input = request->settings.input;
	struct mmap3_reader *reader = input_open(input, NULL);
	int read_result, err;

	if (!reader)
		return EXIT_FAILURE;
	if (profile_init(p, &request->settings, reader))
		return cmd_error("out of memory");

	read_result = profile_collect(p);
	p->damaged = read_result == -EBADMSG;
	if (read_result && !p->damaged)
		return input_status(reader, input, read_result);
	if (choose_event(p, request->format))
		return EXIT_FAILURE;

	err = profile_resolve(p);
	if (err)
		return cmd_error("cannot read symbols: %s", strerror(-err));
	if (write_output(p, request))
		return EXIT_FAILURE;
	return input_status(reader, input, read_result);
}

int cmd_report(int argc, char **argv)
{
	struct report_request request;
	struct profile profile = {};
	int status = report_parse_options(argc, argv, &request);

	if (status < 0) {
		status = check_files(&request);
		if (!status)
			status = report(&profile, &request);
	}
	profile_release(&profile);
	free(request.settings.pids.ids);
	free(request.settings.tids.ids);
	return status;
}
