// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <strings.h>
#include <unistd.h>

#include "cli/columns.h"
#include "options.h"

static const char usage[] =
	"Usage: mmap3 report [OPTIONS] [FILE]\n"
	"Show where the samples of FILE (default " DEFAULT_FILE ", - for stdin) fell.\n"
	"\n"
	"Output:\n"
	"      --format FORMAT    text, folded, svg, pprof, firefox or json; by default\n"
	"                         what OUT's suffix says, or else text\n"
	"  -o, --output OUT       write to OUT and not to stdout\n"
	"  -s, --sort KEYS        a row for each comm, pid, tid, file, symbol, srcline, mapping\n"
	"                         (default comm,file,symbol, after a table by file)\n"
	"      --callers SYMBOL   the tree of its callers; a flame graph ends at it\n"
	"      --callees SYMBOL   the tree of what it calls; a flame graph starts at it\n"
	"      --children         order rows by total, with callees, and not by self\n"
	"      --no-children      ignore call chains\n"
	"      --inline           a frame for each inlined function (default for svg,\n"
	"                         pprof and firefox)\n"
	"      --no-inline        only the functions that the code was compiled into\n"
	"      --limit N          at most N rows in a table, or branches of a call\n"
	"      --percent-limit P  no rows below P percent\n"
	"      --weight WEIGHT    period (default), or samples (default for folded)\n"
	"      --title TEXT       the heading of a flame graph or a Firefox profile\n"
	"      --width N          cut tables to N columns (default the terminal's), or 0 not to\n"
	"      --full-names       C++ names with template arguments and parameters, and uncut\n"
	SHARED_USAGE
	"      --lines            put source lines into pprof and firefox, also with\n"
	"                         --no-inline\n"
	"  -h, --help\n";

enum {
	OPT_FORMAT = OPT_FIRST_UNSHARED, OPT_CALLERS, OPT_CALLEES, OPT_CHILDREN, OPT_NO_CHILDREN, OPT_LIMIT,
	OPT_PERCENT_LIMIT, OPT_WEIGHT, OPT_TITLE, OPT_WIDTH, OPT_FULL_NAMES, OPT_LINES, OPT_STDIO,
};

/* The options whose effect depends on the format, which may be given after them */
struct pending_options {
	const char *weight, *width;
	bool full_names;
};

static const struct option long_options[] = {
	{ "format", required_argument, NULL, OPT_FORMAT },
	{ "sort", required_argument, NULL, 's' },
	{ "callers", required_argument, NULL, OPT_CALLERS },
	{ "callees", required_argument, NULL, OPT_CALLEES },
	{ "children", no_argument, NULL, OPT_CHILDREN },
	{ "no-children", no_argument, NULL, OPT_NO_CHILDREN },

	{ "limit", required_argument, NULL, OPT_LIMIT },
	{ "percent-limit", required_argument, NULL, OPT_PERCENT_LIMIT },
	{ "weight", required_argument, NULL, OPT_WEIGHT },
	{ "title", required_argument, NULL, OPT_TITLE },
	{ "width", required_argument, NULL, OPT_WIDTH },
	{ "full-names", no_argument, NULL, OPT_FULL_NAMES },
	{ "lines", no_argument, NULL, OPT_LINES },
	/* It does nothing, and is accepted because users of perf are used to it. */
	{ "stdio", no_argument, NULL, OPT_STDIO },
	SHARED_LONG_OPTIONS,
	{}
};

static const struct {
	const char *name;
	enum sort_key key;
} sort_keys[] = {
	{ "comm", SORT_COMM }, { "pid", SORT_PID }, { "tid", SORT_TID },
	{ "file", SORT_FILE }, { "dso", SORT_FILE },
	{ "symbol", SORT_SYMBOL }, { "sym", SORT_SYMBOL }, { "srcline", SORT_SRCLINE },
	{ "mapping", SORT_MAPPING },
};

static int parse_format(const char *name, const struct format **format)
{
	char *names;

	*format = format_by_name(name);
	if (*format)
		return 0;
	names = format_names();
	cmd_usage_error("--format: '%s' is not %s", name, names);
	free(names);
	return EXIT_USAGE;
}

static int parse_sort(char *list, struct sort_order *order)
{
	for (const char *name = next_item(&list) ?: ""; name; name = next_item(&list)) {
		size_t i = 0;

		while (i < ARRAY_SIZE(sort_keys) && strcasecmp(name, sort_keys[i].name))
			i++;
		if (i == ARRAY_SIZE(sort_keys))
			return cmd_usage_error("--sort: '%s' is not %s", name,
					       "comm, pid, tid, file, symbol, srcline or mapping");
		/* Two files may each have a symbol of one name, so say which is meant. */
		if (sort_keys[i].key == SORT_SYMBOL &&
		    !(list && (strcasestr(list, "file") || strcasestr(list, "dso"))))
			sort_order_add(order, SORT_FILE);
		sort_order_add(order, sort_keys[i].key);
	}
	return 0;
}

static int parse_percent(char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	if (end == text || (*trim(end) && strcmp(trim(end), "%")) || !(*value >= 0 && *value <= 100))
		return cmd_usage_error("--percent-limit: '%s' is not between 0 and 100", text);
	return 0;
}

static int parse_focus(const char *option, const char **focus)
{
	if (*focus)
		return cmd_usage_error("%s is given twice; a pattern such as 'str*' selects several", option);
	*focus = trim(optarg);
	return **focus ? 0 : cmd_usage_error("%s needs the name of a function", option);
}

static int parse_option(int option, struct report_request *request, struct pending_options *pending)
{
	struct report_settings *opts = &request->settings;

	switch (option) {
	case OPT_FORMAT:
		return parse_format(trim(optarg), &request->format);
	case 's':
		return parse_sort(optarg, &opts->order);
	case OPT_LIMIT:
		return parse_number("--limit", optarg, UINT64_MAX, &opts->max_rows);
	case OPT_PERCENT_LIMIT:
		opts->has_percent_limit = true;
		return parse_percent(optarg, &opts->percent_limit);
	case OPT_CALLERS:
		return parse_focus("--callers", &opts->focus[CALLERS]);
	case OPT_CALLEES:
		return parse_focus("--callees", &opts->focus[CALLEES]);
	case 'd':
		return request_parse_option(request, OPT_DSOS);
	case OPT_CHILDREN:
	case OPT_NO_CHILDREN:
		opts->by_total = option == OPT_CHILDREN;
		opts->self_only = option == OPT_NO_CHILDREN;
		break;
	case OPT_WEIGHT:
		pending->weight = trim(optarg);
		break;
	case OPT_WIDTH:
		pending->width = optarg;
		break;
	case OPT_FULL_NAMES:
		pending->full_names = true;
		break;
	case OPT_TITLE:
		opts->title = optarg;
		break;
	case OPT_LINES:
		opts->symbols.flags |= MMAP3_SYMBOLS_LINES;
		break;
	case OPT_STDIO:
		break;
	default:
		return request_parse_option(request, option);
	}
	return 0;
}

static int refuse_suffix(const char *path)
{
	char *names = format_names();

	cmd_usage_error("-o: the suffix of %s is that of no format; give --format %s", path, names);
	free(names);
	return EXIT_USAGE;
}

static int check_focus(const struct report_settings *opts, const struct format *format)
{
	if (!opts->focus[CALLERS] && !opts->focus[CALLEES])
		return 0;
	if (opts->self_only)
		return cmd_usage_error("--callers and --callees need the call chains that --no-children ignores");
	if (opts->order.nr && format->for_terminals)
		return cmd_usage_error("--callers and --callees give a tree, which --sort does not apply to");
	if (opts->focus[CALLERS] && opts->focus[CALLEES] && !format->table)
		return cmd_usage_error("%s can show either --callers or --callees, and not both", format->name);
	return 0;
}

static int apply_width(struct report_request *request, const struct pending_options *pending)
{
	struct report_settings *opts = &request->settings;
	__u64 width = request->output || pending->full_names ? 0 : terminal_width(STDOUT_FILENO);

	if (pending->width && parse_number("--width", pending->width, UINT16_MAX, &width))
		return EXIT_USAGE;
	opts->width = width;
	opts->short_names = request->format->for_terminals && !pending->full_names;
	return 0;
}

static int apply_defaults(struct report_request *request, const struct pending_options *pending)
{
	struct report_settings *opts = &request->settings;
	const char *weight = pending->weight;

	if (!request->format)
		request->format = format_by_suffix(request->output);
	if (!request->format)
		return refuse_suffix(request->output);
	if (weight && strcmp(weight, "samples") && strcmp(weight, "period"))
		return cmd_usage_error("--weight: '%s' is neither period nor samples", weight);
	opts->by_samples = weight ? !strcmp(weight, "samples") : request->format->counts_samples;

	if (opts->order.nr && !request->format->table)
		return cmd_usage_error("--sort is for text and json; %s has no rows",
				       request->format->name);
	if (check_focus(opts, request->format))
		return EXIT_USAGE;
	if (!opts->order.nr) {
		opts->list_files = true;
		sort_order_add(&opts->order, SORT_COMM);
		sort_order_add(&opts->order, SORT_FILE);
		sort_order_add(&opts->order, SORT_SYMBOL);
	}
	if (sorts_by(&opts->order, SORT_SRCLINE))
		opts->symbols.flags |= MMAP3_SYMBOLS_LINES;
	return apply_width(request, pending);
}

int report_parse_options(int argc, char **argv, struct report_request *request)
{
	struct pending_options pending = {};
	int option, status;

	while ((option = cmd_getopt(argc, argv, "s:d:" SHARED_SHORT_OPTIONS, long_options)) != -1) {
		if (option == 'h')
			return help_or_usage(option, usage);
		status = parse_option(option, request, &pending);
		if (status)
			return status;
	}
	if (apply_defaults(request, &pending) || request_complete(request, argc, argv))
		return EXIT_USAGE;
	return -1;
}
