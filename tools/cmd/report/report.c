// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* mmap3 report and mmap3 script: collect a profile, name its frames, and write it in one of the formats. */

#include <stdio_ext.h>
#include <unistd.h>

#include "clock.h"
#include "options.h"
#include "profile/collect.h"
#include "profile/ends.h"
#include "profile/events.h"
#include "profile/labels.h"
#include "profile/notes.h"
#include "profile/resolve.h"
#include "profile/select.h"
#include "report.h"
#include "script-options.h"

static int write_file(const struct profile *p, const struct report_request *request)
{
	struct output output = { .path = request->output };
	int status = output_open(&output);
	bool failed;
	FILE *out;

	if (status)
		return status;
	out = must(fdopen(output.fd, "w"));
	__fsetlocking(out, FSETLOCKING_BYCALLER);
	format_write_file(request->format, p, request->output, out);
	failed = ferror(out);
	if (fclose(out) || failed)
		status = cmd_error("cannot write %s: %m", request->output);
	return output_commit(&output, status);
}

static int write_output(const struct profile *p, const struct report_request *request)
{
	char *summary;

	may_wait_for(NULL, NULL, WAIT_WITHOUT_DEADLINE);
	if (!request->output)
		request->format->write(p, stdout);
	else if (write_file(p, request))
		return EXIT_FAILURE;
	if (request->format->table)
		return 0;

	/* The other formats go to a file or a tool, so the user would not see their summary. */
	summary = profile_summary(p);
	fflush(stdout);
	cmd_warn("%s", summary);
	free(summary);
	for (size_t i = 0; i < p->nr_notes; i++)
		cmd_warn("%s", p->notes[i]);
	return 0;
}

/* This also notes the input's age, which is all that perf's recordings tell of their date. */
static int check_files(struct report_request *request)
{
	struct report_settings *opts = &request->settings;
	struct stat st;

	if (request->format->binary && !request->output && isatty(STDOUT_FILENO))
		return cmd_usage_error("%s is not text: name a file with -o", request->format->name);
	if (input_stat(opts->input, &st) || !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
		return 0;
	if (request->output && input_is_at(opts->input, request->output))
		return cmd_error("%s is the recording itself, and would be lost", request->output);
	opts->symbols.recorded_at = timespec_ns(st.st_mtim);
	return 0;
}

/* Returns an exit status, and sets *@read_result to that of profile_collect(). */
static int read_profile(struct profile *p, const struct report_settings *opts, size_t max_queue,
			int *read_result)
{
	struct mmap3_reader *reader = input_open(opts->input,
						 &(struct mmap3_reader_opts){ .max_queue = max_queue });

	if (!reader)
		return EXIT_FAILURE;
	if (profile_init(p, opts, reader))
		return cmd_error("out of memory");
	/* A file that has a date can also be read a second time. */
	*read_result = profile_collect(p, !max_queue && opts->symbols.recorded_at &&
					  mmap3_reader_stats(reader)->bytes_total);
	return 0;
}

static int finish_profile(struct profile *p, const struct format *format)
{
	int err;

	if (profile_choose_event(p, format->table || format->all_events))
		return EXIT_FAILURE;
	err = profile_review_files(p);
	if (!err)
		err = profile_resolve(p);
	if (err)
		return cmd_error("cannot read symbols: %s", strerror(-err));
	if (p->opts->short_names)
		shorten_labels(p);
	if (profile_select(p, format->table))
		return EXIT_FAILURE;
	profile_count(p);
	profile_review_ends(p);
	profile_add_notes(p);
	if (!format->table)
		profile_cut_stacks(p);
	return 0;
}

static int report(struct profile *p, const struct report_request *request)
{
	const char *input = request->settings.input;
	int read_result = 0, status;

	status = read_profile(p, &request->settings, 0, &read_result);
	if (!status && read_result == -ERESTART) {
		profile_release(p);
		status = read_profile(p, &request->settings, SIZE_MAX, &read_result);
	}
	if (status)
		return status;
	p->damaged = read_result == -EBADMSG;
	if (read_result && !p->damaged)
		return input_status(p->reader, input, read_result);
	if (finish_profile(p, request->format) || write_output(p, request))
		return EXIT_FAILURE;
	return input_status(p->reader, input, read_result);
}

/* @parse returns -1 if there is a report to make, or else the exit status. */
static int run(int (*parse)(int argc, char **argv, struct report_request *request), int argc, char **argv)
{
	struct report_request request;
	struct profile profile = {};
	int status;

	request_init(&request);
	status = parse(argc, argv, &request);
	if (status < 0) {
		status = check_files(&request);
		if (!status)
			status = report(&profile, &request);
	}
	profile_release(&profile);
	request_release(&request);
	return status;
}

int cmd_report(int argc, char **argv)
{
	return run(report_parse_options, argc, argv);
}

int cmd_script(int argc, char **argv)
{
	return run(script_parse_options, argc, argv);
}
