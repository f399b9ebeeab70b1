// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <strings.h>

#include "script-options.h"

static const char usage[] =
	"Usage: mmap3 script [OPTIONS] [FILE]\n"
	"Print each sample of FILE (default " DEFAULT_FILE ", - for stdin) as perf script does.\n"
	"\n"
	"Output:\n"
	"  -o, --output OUT       write to OUT and not to stdout\n"
	"  -F, --fields LIST      of comm, pid, tid, cpu, time, period, event, addr, ip, sym,\n"
	"                         symoff, dso, srcline; +NAME adds one, and -NAME removes one\n"
	"      --header           begin with comments that describe the recording\n"
	"      --ns               times with nine decimals, and not six\n"
	"      --reltime          times from the first sample\n"
	"  -G, --hide-call-graph  only each sample's own address\n"
	"      --max-stack N      at most N frames of each sample\n"
	"      --inline           a frame for each inlined function (default)\n"
	"      --no-inline        only the functions that the code was compiled into\n"
	SHARED_USAGE
	"  -h, --help\n";

enum { OPT_HEADER = OPT_FIRST_UNSHARED, OPT_NS, OPT_RELTIME, OPT_MAX_STACK };

static const struct option long_options[] = {
	{ "fields", required_argument, NULL, 'F' },
	{ "header", no_argument, NULL, OPT_HEADER },
	{ "ns", no_argument, NULL, OPT_NS },
	{ "reltime", no_argument, NULL, OPT_RELTIME },
	{ "hide-call-graph", no_argument, NULL, 'G' },
	{ "max-stack", required_argument, NULL, OPT_MAX_STACK },
	SHARED_LONG_OPTIONS,
	{}
};

/* Recipes for perf name "trace", which prints nothing unless the event is a tracepoint. */
static const char * const field_names[] = {
	[FIELD_COMM] = "comm", [FIELD_PID] = "pid", [FIELD_TID] = "tid", [FIELD_CPU] = "cpu",
	[FIELD_TIME] = "time", [FIELD_PERIOD] = "period", [FIELD_EVENT] = "event", [FIELD_ADDR] = "addr",
	[FIELD_IP] = "ip", [FIELD_SYM] = "sym", [FIELD_SYMOFF] = "symoff", [FIELD_DSO] = "dso",
	[FIELD_SRCLINE] = "srcline", [NR_FIELDS] = "trace",
};

#define DEFAULT_FIELDS	(((1U << NR_FIELDS) - 1) & ~(1U << FIELD_PID | 1U << FIELD_ADDR | 1U << FIELD_SRCLINE))

/* The first name without a sign starts the list afresh. */
static int parse_fields(char *list, unsigned int *fields)
{
	bool fresh = false;

	for (const char *item = next_item(&list) ?: ""; item; item = next_item(&list)) {
		const char *name = item + (*item == '+' || *item == '-');
		size_t i = 0;

		while (i < ARRAY_SIZE(field_names) && strcasecmp(name, field_names[i]))
			i++;
		if (i == ARRAY_SIZE(field_names))
			return cmd_usage_error("--fields: '%s' is not %s", name,
					       "comm, pid, tid, cpu, time, period, event, addr, ip, sym, symoff, dso or srcline");
		if (name == item && !fresh)
			*fields = 0;
		fresh |= name == item;
		*fields = *item == '-' ? *fields & ~(1U << i) : *fields | 1U << i;
	}
	return 0;
}

static int parse_option(int option, struct report_request *request)
{
	struct script_settings *script = &request->settings.script;

	switch (option) {
	case 'F':
		return parse_fields(optarg, &script->fields);
	case OPT_MAX_STACK:
		return parse_number("--max-stack", optarg, UINT64_MAX, &script->max_stack);
	case OPT_HEADER:
		script->header = true;
		break;
	case OPT_NS:
		script->nanoseconds = true;
		break;
	case OPT_RELTIME:
		script->relative_times = true;
		break;
	case 'G':
		request->settings.self_only = true;
		break;
	default:
		return request_parse_option(request, option);
	}
	return 0;
}

int script_parse_options(int argc, char **argv, struct report_request *request)
{
	struct report_settings *opts = &request->settings;
	int option, status;

	request->format = &script_format;
	opts->script = (struct script_settings){ .fields = DEFAULT_FIELDS, .max_stack = UINT64_MAX };
	while ((option = cmd_getopt(argc, argv, "F:G" SHARED_SHORT_OPTIONS, long_options)) != -1) {
		if (option == 'h')
			return help_or_usage(option, usage);
		status = parse_option(option, request);
		if (status)
			return status;
	}
	if (opts->script.fields & 1U << FIELD_SRCLINE)
		opts->symbols.flags |= MMAP3_SYMBOLS_LINES;
	return request_complete(request, argc, argv) ? EXIT_USAGE : -1;
}
