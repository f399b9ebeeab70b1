// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <strings.h>

#include "cli/symbol-options.h"
#include "options.h"

static const char usage[] =
	"Usage: mmap3 report [OPTIONS] [FILE]\n"
	"Show where the samples of FILE (default " DEFAULT_FILE ", - for stdin) fell.\n"
	"\n"
	"Output:\n"
	"      --format FORMAT    text, folded, svg, pprof or json; by default what OUT's\n"
	"                         suffix says, or else text\n"
	"  -o, --output OUT       write to OUT and not to stdout\n"
	"  -s, --sort KEYS        a row for each comm, pid, tid, file, symbol, srcline\n"
	"                         (default comm,file,symbol, after a table by file)\n"
	"      --children         order rows by total, with callees, and not by self\n"
	"      --no-children      ignore call chains\n"
	"      --inline           a frame for each inlined function (default for svg and pprof)\n"
	"      --no-inline        only the functions that the code was compiled into\n"
	"      --limit N          at most N rows in a table\n"
	"      --percent-limit P  no rows below P percent\n"
	"      --weight WEIGHT    period (default), or samples (default for folded)\n"
	"      --title TEXT       the heading of a flame graph\n"
	"Samples:\n"
	"  -i, --input FILE       the same as FILE\n"
	"      --pid PID,...      only these processes\n"
	"      --tid TID,...      only these threads\n"
	"  -c, --comms NAME,...   only threads of these names\n"
	"      --time START,END   in ns, or in seconds with a point; either may be empty.\n"
	"                         'mmap3 dump --stats' shows the recording's times\n"
	"  -e, --event NAME       only this event\n"
	"Symbols:\n"
	SYMBOL_OPTIONS_USAGE
	"      --trust-paths      take a file that cannot be verified, and mark its names\n"
	"      --no-demangle      leave mangled names as they are\n"
	"      --lines            put source lines into pprof, also with --no-inline\n"
	"  -h, --help\n";

enum {
	OPT_FORMAT = OPT_FIRST_OWN, OPT_CHILDREN, OPT_NO_CHILDREN, OPT_LIMIT, OPT_PERCENT_LIMIT, OPT_WEIGHT,
	OPT_TITLE, OPT_PID, OPT_TID, OPT_TIME, OPT_TRUST_PATHS, OPT_NO_DEMANGLE, OPT_LINES,
	OPT_INLINE, OPT_NO_INLINE, OPT_STDIO,
};

static const struct option long_options[] = {
	{ "format", required_argument, NULL, OPT_FORMAT },
	{ "output", required_argument, NULL, 'o' },
	{ "sort", required_argument, NULL, 's' },
	{ "children", no_argument, NULL, OPT_CHILDREN },
	{ "no-children", no_argument, NULL, OPT_NO_CHILDREN },
	{ "inline", no_argument, NULL, OPT_INLINE },
	{ "no-inline", no_argument, NULL, OPT_NO_INLINE },
	{ "limit", required_argument, NULL, OPT_LIMIT },
	{ "percent-limit", required_argument, NULL, OPT_PERCENT_LIMIT },
	{ "weight", required_argument, NULL, OPT_WEIGHT },
	{ "title", required_argument, NULL, OPT_TITLE },
	{ "input", required_argument, NULL, 'i' },
	{ "pid", required_argument, NULL, OPT_PID },
	{ "tid", required_argument, NULL, OPT_TID },
	{ "comms", required_argument, NULL, 'c' },
	{ "time", required_argument, NULL, OPT_TIME },
	{ "event", required_argument, NULL, 'e' },
	SYMBOL_LONG_OPTIONS,
	{ "trust-paths", no_argument, NULL, OPT_TRUST_PATHS },
	{ "no-demangle", no_argument, NULL, OPT_NO_DEMANGLE },
	{ "lines", no_argument, NULL, OPT_LINES },
	/* It does nothing, and is accepted because users of perf are used to it. */
	{ "stdio", no_argument, NULL, OPT_STDIO },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static const struct {
	const char *name;
	enum sort_key key;
} sort_keys[] = {
	{ "comm", SORT_COMM }, { "pid", SORT_PID }, { "tid", SORT_TID },
	{ "file", SORT_FILE }, { "dso", SORT_FILE },
	{ "symbol", SORT_SYMBOL }, { "sym", SORT_SYMBOL }, { "srcline", SORT_SRCLINE },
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
					       "comm, pid, tid, file, symbol or srcline");
		/* Two files may each have a symbol of one name, so say which is meant. */
		if (sort_keys[i].key == SORT_SYMBOL &&
		    !(list && (strcasestr(list, "file") || strcasestr(list, "dso"))))
			sort_order_add(order, SORT_FILE);
		sort_order_add(order, sort_keys[i].key);
	}
	return 0;
}

static int parse_ids(const char *option, char *text, struct id_list *list)
{
	for (const char *item = next_item(&text) ?: ""; item; item = next_item(&text)) {
		__u64 id;

		if (parse_number(option, item, INT32_MAX, &id))
			return EXIT_USAGE;
		must_grow(&list->ids, &list->alloc, list->nr + 1, sizeof(*list->ids));
		list->ids[list->nr++] = id;
	}
	return 0;
}

static int parse_time_range(char *end, struct report_settings *opts)
{
	const char *start = trim(strsep(&end, ","));

	if (!end)
		return cmd_usage_error("--time: '%s' is not START,END (one may be empty)", start);
	end = trim(end);
	if ((*start && parse_time("--time", start, &opts->since)) ||
	    (*end && parse_time("--time", end, &opts->until)))
		return EXIT_USAGE;
	if (opts->since > opts->until)
		return cmd_usage_error("--time: %s is later than %s", start, end);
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

static int parse_option(int option, struct report_request *request, const char **weight)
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
		return parse_percent(optarg, &opts->percent_limit);
	case OPT_PID:
		return parse_ids("--pid", optarg, &opts->pids);
	case OPT_TID:
		return parse_ids("--tid", optarg, &opts->tids);
	case OPT_TIME:
		return parse_time_range(optarg, opts);
	case OPT_CHILDREN:
	case OPT_NO_CHILDREN:
		opts->by_total = option == OPT_CHILDREN;
		opts->self_only = option == OPT_NO_CHILDREN;
		break;
	case OPT_INLINE:
	case OPT_NO_INLINE:
		request->inlining = option == OPT_INLINE ? INLINE_ALWAYS : INLINE_NEVER;
		break;
	case 'o':
		request->output = strcmp(optarg, "-") ? optarg : NULL;
		break;
	case OPT_WEIGHT:
		*weight = trim(optarg);
		break;
	case OPT_TITLE:
		opts->title = optarg;
		break;
	case 'i':
		opts->input = optarg;
		break;
	case 'c':
		opts->comms = optarg;
		break;
	case 'e':
		opts->event = trim(optarg);
		break;
	case OPT_TRUST_PATHS:
		opts->symbols.flags |= MMAP3_SYMBOLS_TRUST_PATHS;
		break;
	case OPT_NO_DEMANGLE:
		opts->symbols.flags |= MMAP3_SYMBOLS_MANGLED;
		break;
	case OPT_LINES:
		opts->symbols.flags |= MMAP3_SYMBOLS_LINES;
		break;
	case OPT_STDIO:
		break;
	default:
		return parse_symbol_option(option, &opts->symbols);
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

static int apply_defaults(struct report_request *request, const char *weight)
{
	struct report_settings *opts = &request->settings;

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
	if (!opts->order.nr) {
		opts->list_files = true;
		sort_order_add(&opts->order, SORT_COMM);
		sort_order_add(&opts->order, SORT_FILE);
		sort_order_add(&opts->order, SORT_SYMBOL);
	}
	if (sorts_by(&opts->order, SORT_SRCLINE))
		opts->symbols.flags |= MMAP3_SYMBOLS_LINES;
	if (request->inlining == INLINE_BY_FORMAT ? request->format->inlines : request->inlining == INLINE_ALWAYS)
		opts->symbols.flags |= MMAP3_SYMBOLS_INLINED;
	opts->by_address = request->format->has_addresses;
	opts->by_thread = opts->by_address || sorts_by(&opts->order, SORT_PID) ||
			  sorts_by(&opts->order, SORT_TID);
	return 0;
}

int report_parse_options(int argc, char **argv, struct report_request *request)
{
	struct report_settings *opts = &request->settings;
	const char *weight = NULL;
	int option, status;

	*request = (struct report_request){};
	opts->until = UINT64_MAX;
	opts->max_rows = UINT64_MAX;
	opts->symbols.sz = sizeof(opts->symbols);

	while ((option = cmd_getopt(argc, argv, "o:s:i:c:e:h" SYMBOL_SHORT_OPTIONS, long_options)) != -1) {
		if (option == 'h') {
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		}
		status = parse_option(option, request, &weight);
		if (status)
			return status;
	}
	if (opts->input && optind < argc)
		return cmd_usage_error("one file at a time: '%s' is too many", argv[optind]);
	if (!opts->input && parse_file_operand(argc, argv, &opts->input))
		return EXIT_USAGE;
	if (apply_defaults(request, weight))
		return EXIT_USAGE;
	return -1;
}
