// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Parsing options and their values. */
#include <ctype.h>

#include "cli.h"
#include "clock.h"
#include "size.h"

int cmd_getopt(int argc, char **argv, const char *shortopts, const struct option *longopts)
{
	bool in_order = shortopts[0] == '+';
	const char *word;
	char spec[128];
	int c;

	/* The colon tells a missing value from an unknown option. */
	snprintf(spec, sizeof(spec), "%s:%s", in_order ? "+" : "", shortopts + in_order);
	c = getopt_long(argc, argv, spec, longopts, NULL);
	if (c != ':' && c != '?')
		return c;

	word = argv[optind - 1];
	if (c == ':')
		cmd_usage_error("option '%s' needs a value", word);
	else if (optopt > 0 && optopt < 128 && strncmp(word, "--", 2))
		cmd_usage_error("unknown option '-%c'", optopt);
	else
		cmd_usage_error("unknown option '%s'", word);
	return '?';
}

int help_or_usage(int c, const char *text)
{
	if (c != 'h')
		return EXIT_USAGE;
	fputs(text, stdout);
	return EXIT_SUCCESS;
}

char *trim(char *text)
{
	size_t len;

	text += strspn(text, BLANKS);
	for (len = strlen(text); len && strchr(BLANKS, text[len - 1]); len--)
		text[len - 1] = '\0';
	return text;
}

char *next_item(char **list)
{
	char *item;

	do {
		item = strsep(list, "," BLANKS);
	} while (item && !*item);
	return item;
}

int parse_number(const char *option, const char *text, __u64 limit, __u64 *value)
{
	char *end;

	text += strspn(text, BLANKS);
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)text[0]) || end[strspn(end, BLANKS)])
		return cmd_usage_error("%s: '%s' is not a whole number", option, text);
	if (errno || *value > limit)
		return cmd_usage_error("%s: %s is more than %llu", option, text, limit);
	return 0;
}

int parse_time(const char *option, const char *text, __u64 *ns)
{
	__u64 scale = NSEC_PER_SEC;
	char *p;

	if (!strchr(text, '.'))
		return parse_number(option, text, ~0ULL, ns);

	text += strspn(text, BLANKS);
	*ns = strtoull(text, &p, 10);
	if (isdigit((unsigned char)text[text[0] == '.']) && *p == '.' && *ns < ~0ULL / NSEC_PER_SEC) {
		*ns *= NSEC_PER_SEC;
		for (p++; isdigit((unsigned char)*p) && scale > 1; p++) {
			scale /= 10;
			*ns += (*p - '0') * scale;
		}
		/* perf script ends a time with a colon, which is easily copied along. */
		if (!p[strspn(p, ":" BLANKS)])
			return 0;
	}
	return cmd_usage_error("%s: '%s' is neither nanoseconds nor seconds like 12.5", option,
			       text);
}

bool is_duration(const char *text)
{
	text += strspn(text, BLANKS);
	return *text == '+' || *text == '-' || (strncasecmp(text, "0x", 2) && strpbrk(text, "smhSMH"));
}

int parse_duration(const char *option, const char *text, __u64 *ns)
{
	static const struct {
		const char *name;
		__u64 ns;
	} units[] = {
		{ "", NSEC_PER_SEC }, { "ns", 1 }, { "us", 1000 }, { "\u00b5s", 1000 }, { "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC }, { "sec", NSEC_PER_SEC }, { "m", 60 * NSEC_PER_SEC },
		{ "min", 60 * NSEC_PER_SEC }, { "h", 3600 * NSEC_PER_SEC },
	};
	const char *number = text + strspn(text, BLANKS);
	double value;
	char *unit;
	size_t len;

	number += *number == '+' || *number == '-';
	value = strtod(number, &unit);
	unit += strspn(unit, BLANKS);
	len = strcspn(unit, BLANKS);
	for (size_t i = 0; isdigit((unsigned char)number[*number == '.']) && i < ARRAY_SIZE(units); i++) {
		if (len != strlen(units[i].name) || strncasecmp(unit, units[i].name, len) ||
		    unit[len + strspn(unit + len, BLANKS)])
			continue;
		if (value * units[i].ns >= (double)INT64_MAX)
			return cmd_usage_error("%s: %s is too long a time", option, text);
		*ns = value * units[i].ns + 0.5;
		return 0;
	}
	return cmd_usage_error("%s: '%s' is not a length of time like +2, 1.5s or 300ms", option, text);
}

int parse_file_operand(int argc, char **argv, const char **path)
{
	if (argc - optind > 1)
		return cmd_usage_error("one file at a time: '%s' is too many", argv[optind + 1]);
	*path = optind < argc ? argv[optind] : DEFAULT_FILE;
	return 0;
}
