// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>

#include "size.h"
#include "times.h"

/* Leaves *@text after the percent sign. */
static int take_percent(char **text, struct time_bound *bound)
{
	char *number = *text + strspn(*text, BLANKS), *end;

	*bound = (struct time_bound){ .kind = TIME_PERCENT, .percent = strtod(number, &end) };
	end += strspn(end, BLANKS);
	if (!isdigit((unsigned char)number[*number == '.']) || *end != '%' || bound->percent > 100)
		return cmd_usage_error("--time: '%s' is not a percentage between 0%% and 100%%", number);
	*text = end + 1 + strspn(end + 1, BLANKS);
	return 0;
}

int parse_time_bound(char *text, struct time_bound *bound)
{
	char *rest = text;

	if (!*text)
		return 0;
	if (strchr(text, '%')) {
		if (take_percent(&rest, bound))
			return EXIT_USAGE;
		return *rest ? cmd_usage_error("--time: '%s' is more than a percentage", text) : 0;
	}
	if (!is_duration(text))
		return parse_time("--time", text, &bound->ns);
	bound->kind = *text == '-' ? TIME_FROM_END : TIME_FROM_START;
	return parse_duration("--time", text, &bound->ns);
}

static bool is_later(const struct time_bound *a, const struct time_bound *b)
{
	if (a->kind != b->kind)
		return false;
	if (a->kind == TIME_PERCENT)
		return a->percent > b->percent;
	return a->kind == TIME_FROM_END ? a->ns < b->ns : a->ns > b->ns;
}

static int add_span(struct time_spans *spans, struct time_bound from, struct time_bound to)
{
	if (spans->nr == MAX_TIME_SPANS)
		return cmd_usage_error("--time: there are more than %d ranges", MAX_TIME_SPANS);
	spans->from[spans->nr] = from;
	spans->to[spans->nr++] = to;
	spans->needs_end |= from.kind >= TIME_FROM_END || to.kind >= TIME_FROM_END;
	return 0;
}

/* START,END */
static int parse_pair(char *end, struct time_spans *spans)
{
	struct time_bound from = {}, to = { .ns = UINT64_MAX };
	char *start = trim(strsep(&end, ","));

	if (!end)
		return cmd_usage_error("--time: '%s' is not START,END (one may be empty)", start);
	end = trim(end);
	if (parse_time_bound(start, &from) || parse_time_bound(end, &to))
		return EXIT_USAGE;
	if (is_later(&from, &to))
		return cmd_usage_error("--time: %s is later than %s", start, end);
	return add_span(spans, from, to);
}

/* perf's forms: "10%-20%", "10%/2" for the second tenth, and "10%" for the first */
static int parse_slice(char *text, struct time_spans *spans)
{
	struct time_bound from, to;
	char *rest = text;
	__u64 nth = 1;

	if (take_percent(&rest, &from))
		return EXIT_USAGE;
	if (*rest == '-') {
		if (parse_time_bound(trim(rest + 1), &to))
			return EXIT_USAGE;
		if (to.kind != TIME_PERCENT || is_later(&from, &to))
			return cmd_usage_error("--time: '%s' does not end in a higher percentage", text);
		return add_span(spans, from, to);
	}
	if (*rest && *rest != '/')
		return cmd_usage_error("--time: '%s' is not like 10%%-20%% or 10%%/2", text);
	if (*rest && parse_number("--time", rest + 1, UINT32_MAX, &nth))
		return EXIT_USAGE;
	to = from;
	to.percent *= nth;
	from.percent *= nth - 1;
	if (!nth || to.percent > 100.000001)
		return cmd_usage_error("--time: the recording has no slice '%s'; they count from 1", text);
	return add_span(spans, from, to);
}

static bool has_slices(const char *text)
{
	for (const char *sign = strchr(text, '%'); sign; sign = strchr(sign + 1, '%')) {
		char next = sign[1 + strspn(sign + 1, BLANKS)];

		if (next == '-' || next == '/' || !strchr(text, ','))
			return true;
	}
	return false;
}

int parse_time_spans(char *text, struct time_spans *spans)
{
	bool slices = has_slices(text);
	int status = 0;

	*spans = (struct time_spans){};
	text = trim(text);
	if (!slices && strchr(text, ',') == strrchr(text, ','))
		return parse_pair(text, spans);
	while (text && !status) {
		char *item = trim(strsep(&text, slices ? "," : BLANKS));

		if (*item)
			status = slices ? parse_slice(item, spans) : parse_pair(item, spans);
	}
	return status;
}

__u64 time_of_bound(const struct time_bound *bound, __u64 start, struct time_range samples)
{
	switch (bound->kind) {
	case TIME_FROM_START:
		return start + bound->ns;
	case TIME_FROM_END:
		return samples.last - min(bound->ns, samples.last);
	case TIME_PERCENT:
		return samples.first + (__u64)((samples.last - samples.first) * (bound->percent / 100) + 0.5);
	default:
		return bound->ns;
	}
}

struct time_range time_span(const struct time_spans *spans, unsigned int index, __u64 start, struct time_range samples)
{
	return (struct time_range){
		time_of_bound(&spans->from[index], start, samples), time_of_bound(&spans->to[index], start, samples),
	};
}

/* Slices that follow each other share no sample, and the one that ends at 100% has the last. */
static bool is_by(const struct time_bound *to, __u64 end, __u64 time)
{
	if (to->kind != TIME_PERCENT)
		return time <= end;
	return time < end || to->percent > 99.999999;
}

bool time_is_selected(const struct time_spans *spans, __u64 start, struct time_range samples, __u64 time)
{
	for (unsigned int i = 0; i < spans->nr; i++) {
		struct time_range span = time_span(spans, i, start, samples);

		if (time >= span.first && is_by(&spans->to[i], span.last, time))
			return true;
	}
	return !spans->nr;
}
