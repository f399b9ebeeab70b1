// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "size.h"
#include "triggers.h"

#define MAX_DAYS	3650
#define MS_PER_DAY	(24 * 3600 * 1000ULL)

/* Each list has blanks around its words. "m" is missing, since its case matters. */
static const struct {
	const char *words;
	__u64 ms;
} time_units[] = {
	{ " ms msec ", 1 },
	{ " s sec secs second seconds ", 1000 },
	{ " min mins minute minutes ", 60 * 1000 },
	{ " h hr hrs hour hours ", 3600 * 1000 },
	{ " d day days ", MS_PER_DAY },
};

/* Returns 0 if @unit is not one of time. As in perf, "m" is minutes and "M" is megabytes. */
static __u64 ms_per_unit(const char *unit)
{
	char word[16];

	snprintf(word, sizeof(word), " %s ", strcmp(unit, "m") ? unit : "min");
	for (size_t i = 0; i < ARRAY_SIZE(time_units); i++)
		if (!strchr(unit, ' ') && strcasestr(time_units[i].words, word))
			return time_units[i].ms;
	return 0;
}

static int set_once(__u64 *trigger, __u64 value)
{
	if (!value)
		return -ERANGE;
	if (*trigger)
		return -EEXIST;
	*trigger = value;
	return 0;
}

static int add_time(char *item, size_t digits, __u64 unit, __u64 *trigger)
{
	char *number = must(strndup(item, digits));
	__u64 ms = 0;
	int err = parse_size(number, unit, &ms);

	free(number);
	if (!err && ms > MAX_DAYS * MS_PER_DAY)
		return -ERANGE;
	return err ? err : set_once(trigger, ms);
}

/* Returns -EINVAL if it is no trigger at all, and -EDOM for a number without a unit. */
static int add_trigger(char *item, struct mmap3_session_opts *opts)
{
	size_t digits = strspn(item, "0123456789.");
	const char *unit = item + digits + strspn(item + digits, BLANKS);
	__u64 bytes;
	int err;

	if (!strcasecmp(item, "signal")) {
		opts->flags |= MMAP3_SESSION_SWITCH_ON_REQUEST;
		return 0;
	}
	if (digits && !*unit)
		return -EDOM;
	if (ms_per_unit(unit))
		return add_time(item, digits, ms_per_unit(unit), &opts->switch_ms);
	err = parse_size(item, 1, &bytes);
	return err ? err : set_once(&opts->switch_bytes, bytes);
}

static int explain(int err, const char *item)
{
	switch (-err) {
	case EDOM:
		return cmd_usage_error("--switch-output: %s needs a unit: B, K, M or G for a size, or s, m, h or d for a time",
				       item);
	case ERANGE:
		return cmd_usage_error("--switch-output: %s is out of range", item);
	case EEXIST:
		return cmd_usage_error("--switch-output: %s is one too many: give one size and one time at most", item);
	default:
		return cmd_usage_error("--switch-output: '%s' is not 'signal', a size such as 100M or a time such as 30s",
				       item);
	}
}

int parse_triggers(const char *text, struct mmap3_session_opts *opts)
{
	char *copy = must(strdup(text)), *rest = copy;
	int status = 0;

	while (rest && !status) {
		char *item = trim(strsep(&rest, ","));
		int err = add_trigger(item, opts);

		status = err ? explain(err, item) : 0;
	}
	free(copy);
	return status;
}

bool is_trigger(const char *text)
{
	char *copy = must(strndup(text, strcspn(text, ",")));
	struct mmap3_session_opts ignored = {};
	int err = add_trigger(trim(copy), &ignored);

	free(copy);
	return err != -EINVAL;
}
