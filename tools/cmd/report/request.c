// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "profile/short-names.h"
#include "request.h"

#define MAX_NAMES	10000
#define MAX_LIST_FILE	(4 << 20)

void request_init(struct report_request *request)
{
	*request = (struct report_request){};
	request->settings.max_rows = UINT64_MAX;
	request->settings.symbols = default_symbol_options();
}

static void free_names(struct name_list *list)
{
	while (list->nr)
		free(list->names[--list->nr]);
	free(list->names);
}

void request_release(struct report_request *request)
{
	free(request->settings.pids.ids);
	free(request->settings.tids.ids);
	free_names(&request->settings.only_symbols);
	free_names(&request->settings.only_files);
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

/* Cut the next name off *@list. It is empty between two separators, and NULL at the end. */
static char *next_name(char **list)
{
	char *name = *list, *end = name + first_name_length(name);

	if (!*name)
		return NULL;
	*list = end + !!*end;
	*end = '\0';
	return trim(name);
}

static int add_name(const char *option, const char *name, struct name_list *list)
{
	if (!*name)
		return 0;
	if (list->nr == MAX_NAMES)
		return cmd_usage_error("%s: there are more than %d names", option, MAX_NAMES);
	must_grow(&list->names, &list->alloc, list->nr + 1, sizeof(*list->names));
	list->names[list->nr++] = must(strdup(name));
	return 0;
}

/* @text has room for one byte more than the limit, and a NUL. */
static int read_list(const char *option, const char *path, char *text)
{
	size_t size;
	FILE *file;
	int status;

	may_wait_for_file(path);
	file = fopen(path, "re");
	if (!file)
		return cmd_error("%s: %s: %m", option, path);
	size = fread(text, 1, MAX_LIST_FILE + 1, file);
	status = ferror(file) ? cmd_error("%s: %s: %m", option, path) : 0;
	fclose(file);
	if (!status && strlen(text) < size)
		return cmd_error("%s: %s has NUL bytes, as UTF-16 does; save it as UTF-8", option, path);
	if (!status && size > MAX_LIST_FILE)
		return cmd_error("%s: %s is larger than %d MiB", option, path, MAX_LIST_FILE >> 20);
	return status;
}

static int add_names_from(const char *option, const char *path, struct name_list *list)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	char *text = must(calloc(1, MAX_LIST_FILE + 2)), *rest, *name;
	int status = read_list(option, path, text);

	rest = text + (starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0);
	while (!status && (name = next_name(&rest)))
		status = add_name(option, name, list);
	free(text);
	return status;
}

/* As in perf, "file://PATH" stands for the names in that file. */
static int parse_names(const char *option, char *text, struct name_list *list)
{
	static const char scheme[] = "file://";
	size_t before = list->nr;
	int status = 0;
	char *name;

	while (!status && (name = next_name(&text))) {
		if (starts_with(name, scheme))
			status = add_names_from(option, name + strlen(scheme), list);
		else
			status = add_name(option, name, list);
	}
	if (!status && list->nr == before)
		return cmd_usage_error("%s: the list has no name", option);
	return status;
}

int request_parse_option(struct report_request *request, int option)
{
	struct report_settings *opts = &request->settings;

	switch (option) {
	case OPT_PID:
		return parse_ids("--pid", optarg, &opts->pids);
	case OPT_TID:
		return parse_ids("--tid", optarg, &opts->tids);
	case OPT_TIME:
		return parse_time_spans(optarg, &opts->times);
	case 'S':
		return parse_names("--symbols", optarg, &opts->only_symbols);
	case OPT_DSOS:
		return parse_names("--dsos", optarg, &opts->only_files);
	case OPT_INLINE:
	case OPT_NO_INLINE:
		request->inlining = option == OPT_INLINE ? INLINE_ALWAYS : INLINE_NEVER;
		break;
	case 'o':
		request->output = strcmp(optarg, "-") ? optarg : NULL;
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
	default:
		return parse_symbol_option(option, &opts->symbols);
	}
	return 0;
}

int request_complete(struct report_request *request, int argc, char **argv)
{
	struct report_settings *opts = &request->settings;
	const struct format *format = request->format;

	if (opts->input && optind < argc)
		return cmd_usage_error("one file at a time: '%s' is too many", argv[optind]);
	if (!opts->input && parse_file_operand(argc, argv, &opts->input))
		return EXIT_USAGE;

	if (request->inlining == INLINE_BY_FORMAT ? format->inlines : request->inlining == INLINE_ALWAYS)
		opts->symbols.flags |= MMAP3_SYMBOLS_INLINED;
	opts->timeline = format->timeline || opts->times.needs_end;
	opts->lives = format->lives || sorts_by(&opts->order, SORT_MAPPING);
	opts->threads = format->threads;
	opts->by_address = format->has_addresses;
	opts->by_thread = opts->by_address || format->timeline || sorts_by(&opts->order, SORT_PID) ||
			  sorts_by(&opts->order, SORT_TID);
	return 0;
}
