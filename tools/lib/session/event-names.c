// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* perf's spelling of events: NAME[:MODS], rHEX[:MODS], PMU/TERMS/[MODS] and SYSTEM:TRACEPOINT. */
#include <ctype.h>
#include <stdio.h>

#include "internal.h"
#include "system/pmus.h"

#define MODIFIERS	"ukhpPGHDI"

#define HW(name, id)	{ name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id }
#define SW(name, id)	{ name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id }

static const struct {
	const char *name;
	__u32 type;
	__u64 config;
} generic_events[] = {
	HW("cycles", CPU_CYCLES),
	HW("cpu-cycles", CPU_CYCLES),
	HW("instructions", INSTRUCTIONS),
	HW("cache-references", CACHE_REFERENCES),
	HW("cache-misses", CACHE_MISSES),
	HW("branches", BRANCH_INSTRUCTIONS),
	HW("branch-instructions", BRANCH_INSTRUCTIONS),
	HW("branch-misses", BRANCH_MISSES),
	HW("bus-cycles", BUS_CYCLES),
	HW("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HW("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
	HW("ref-cycles", REF_CPU_CYCLES),
	SW("cpu-clock", CPU_CLOCK),
	SW("task-clock", TASK_CLOCK),
	SW("page-faults", PAGE_FAULTS),
	SW("faults", PAGE_FAULTS),
	SW("minor-faults", PAGE_FAULTS_MIN),
	SW("major-faults", PAGE_FAULTS_MAJ),
	SW("context-switches", CONTEXT_SWITCHES),
	SW("cs", CONTEXT_SWITCHES),
	SW("cpu-migrations", CPU_MIGRATIONS),
	SW("migrations", CPU_MIGRATIONS),
	SW("alignment-faults", ALIGNMENT_FAULTS),
	SW("emulation-faults", EMULATION_FAULTS),
	SW("dummy", DUMMY),
};

static bool parse_generic(const char *name, struct perf_event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		if (strcmp(name, generic_events[i].name))
			continue;
		attr->type = generic_events[i].type;
		attr->config = generic_events[i].config;
		return true;
	}
	return false;
}

static bool parse_cache(const char *name, struct perf_event_attr *attr)
{
	/* In the order of enum perf_hw_cache_id, and of operation and result. */
	static const char * const caches[] = {
		"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
	};
	static const char * const uses[] = {
		"loads", "load-misses", "stores", "store-misses", "prefetches", "prefetch-misses",
	};

	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		size_t len = strlen(caches[cache]);

		if (strncasecmp(name, caches[cache], len) || name[len] != '-')
			continue;
		for (size_t use = 0; use < ARRAY_SIZE(uses); use++) {
			if (strcmp(name + len + 1, uses[use]))
				continue;
			attr->type = PERF_TYPE_HW_CACHE;
			attr->config = cache | (use / 2) << 8 | (use % 2) << 16;
			return true;
		}
	}
	return false;
}

static bool parse_u64(const char *text, int base, __u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	return isxdigit((unsigned char)text[0]) && !*end && !errno;
}

static bool parse_raw(const char *name, struct perf_event_attr *attr)
{
	attr->type = PERF_TYPE_RAW;
	return name[0] == 'r' && parse_u64(name + 1, 16, &attr->config);
}

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return strcmp(name, "config2") ? NULL : &attr->config2;
}

/* Spread @value over the bits that @format, such as "config:0-7,32-35", names. */
static bool place_bits(struct perf_event_attr *attr, char *format, __u64 value)
{
	__u64 *field = config_field(attr, strsep(&format, ":"));

	while (field && format) {
		char *range = strsep(&format, ",");
		unsigned long bit = strtoul(range, &range, 10);
		unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : bit;

		for (; bit <= last && bit < 64; bit++, value >>= 1)
			*field = (*field & ~(1ULL << bit)) | (value & 1) << bit;
	}
	return field && !value;
}

/* A generic event within a core's PMU, as in cpu_atom/cycles/. Its config then names the PMU. */
static bool parse_generic_term(const char *name, const char *pmu, struct perf_event_attr *attr)
{
	struct perf_event_attr generic = {};
	__u32 *types, type = attr->type;
	int nr_kinds;

	if (strcmp(pmu, "cpu") && !mmap3_sys_pmu_has_cpus(pmu))
		return false;
	if (parse_raw(name, &generic)) {
		attr->config = generic.config;
		return true;
	}
	if ((!parse_generic(name, &generic) && !parse_cache(name, &generic)) ||
	    generic.type == PERF_TYPE_SOFTWARE)
		return false;
	nr_kinds = mmap3_sys_core_pmus(&types);
	free(types);
	attr->type = generic.type;
	attr->config = generic.config | (nr_kinds > 1 ? (__u64)type << PERF_PMU_TYPE_SHIFT : 0);
	return true;
}

/* perf lets the name be quoted. */
static int rename_event(struct mmap3_session *s, struct event *event, const char *name)
{
	name += strspn(name, "'\"");
	free(event->name);
	event->name = strndup(name, strcspn(name, "'\""));
	return event->name ? 0 : session_no_memory(s);
}

static int parse_terms(struct mmap3_session *s, const char *pmu, char *terms, bool aliases,
		       struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	while (terms && *terms) {
		char *text = strsep(&terms, ",");
		const char *key = strsep(&text, "=");
		__u64 value = 1, *field = config_field(attr, key);
		char buf[256];
		int err;

		if (text && !strcmp(key, "name")) {
			err = rename_event(s, event, text);
			if (err)
				return err;
			continue;
		}
		if (text && !parse_u64(text, 0, &value))
			return session_fail(s, -EINVAL, "%s=%s: not a number", key, text);

		if (field) {
			*field = value;
		} else if (!strcmp(key, "period") || !strcmp(key, "freq")) {
			attr->freq = key[0] == 'f';
			attr->sample_period = value;
		} else if (mmap3_sys_pmu_format(pmu, key, buf, sizeof(buf))) {
			if (!place_bits(attr, buf, value))
				return session_fail(s, -EINVAL, "%s=%llu does not fit", key, value);
		} else if (aliases && mmap3_sys_pmu_alias(pmu, key, buf, sizeof(buf))) {
			err = parse_terms(s, pmu, buf, false, event);
			if (err)
				return err;
		} else if (text || !parse_generic_term(key, pmu, attr)) {
			return session_fail(s, -EINVAL, "unknown term '%s'; see %s/%s", key,
					    PMU_DIR, pmu);
		}
	}
	return 0;
}

static int parse_pmu(struct mmap3_session *s, const char *pmu, char *terms, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (mmap3_sys_pmu_has_cpus(pmu))
		snprintf(event->pmu, sizeof(event->pmu), "%s", pmu);
	/* A generic event may have terms too, as in cycles/period=1000/. */
	if (mmap3_sys_pmu_type(pmu, &attr->type) && !parse_generic(pmu, attr))
		return session_fail(s, -EINVAL, "unknown PMU '%s'; see %s", pmu, PMU_DIR);
	return parse_terms(s, pmu, terms, true, event);
}

static int parse_tracepoint(struct mmap3_session *s, const char *system, const char *name,
			    struct perf_event_attr *attr)
{
	int err = mmap3_sys_tracepoint_id(system, name, &attr->config);

	if (err == -EACCES)
		return session_fail(s, err, "cannot read " TRACING_DIR "; run as root");
	if (err)
		return session_fail(s, -EINVAL, "unknown event '%s:%s'; %s", system, name,
				    "for a tracepoint, see " TRACING_DIR "/events");
	attr->type = PERF_TYPE_TRACEPOINT;
	return 0;
}

static int parse_modifiers(struct mmap3_session *s, const char *mods, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	mods += *mods == ':';
	if (mods[strspn(mods, MODIFIERS)])
		return session_fail(s, -EINVAL, "event '%s': the modifiers are '%s'", event->name,
				    MODIFIERS);
	event->chose_mode = strpbrk(mods, "ukh");
	if (event->chose_mode) {
		attr->exclude_user = !strchr(mods, 'u');
		attr->exclude_kernel = !strchr(mods, 'k');
		attr->exclude_hv = !strchr(mods, 'h');
	}
	if (strpbrk(mods, "GH")) {
		attr->exclude_guest = !strchr(mods, 'G');
		attr->exclude_host = !strchr(mods, 'H');
	}
	event->most_precise = strchr(mods, 'P');
	attr->pinned = !!strchr(mods, 'D');
	attr->exclude_idle = !!strchr(mods, 'I');
	for (; *mods; mods++)
		if (*mods == 'p' && attr->precise_ip < 3)
			attr->precise_ip++;
	return 0;
}

/* @rest is a copy of the event's name, which parsing overwrites. */
static int parse_event(struct mmap3_session *s, char *rest, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	bool has_terms = strchr(rest, '/');
	const char *name = strsep(&rest, has_terms ? "/" : ":");
	int err = 0;

	if (name[0] == '{')
		return session_fail(s, -EINVAL, "event groups are not supported; drop the braces");
	if (has_terms) {
		err = parse_pmu(s, name, strsep(&rest, "/"), event);
		if (!err && !rest)
			return session_fail(s, -EINVAL, "event '%s' lacks its last '/'", event->name);
	} else if (!parse_generic(name, attr) && !parse_cache(name, attr) &&
		   !parse_raw(name, attr)) {
		if (!rest)
			return session_fail(s, -EINVAL, "unknown event '%s'; %s", name,
					    "try cycles or cpu-clock, or see mmap3-record(1)");
		err = parse_tracepoint(s, name, strsep(&rest, ":"), attr);
	}
	if (err)
		return err;
	return parse_modifiers(s, rest ?: "", event);
}

/* No part of an event's name has a blank in it, so those that people put around commas can go. */
static char *copy_without_blanks(const char *text, size_t len)
{
	char *copy = malloc(len + 1), *out = copy;

	if (!copy)
		return NULL;
	for (size_t i = 0; i < len; i++)
		if (!isspace((unsigned char)text[i]))
			*out++ = text[i];
	*out = '\0';
	return copy;
}

/* Up to the first comma that is not between slashes. */
static size_t name_length(const char *list)
{
	bool in_terms = false;
	size_t len;

	for (len = 0; list[len] && (in_terms || list[len] != ','); len++)
		in_terms ^= list[len] == '/';
	return len;
}

int mmap3_parse_events(struct mmap3_session *s, const char *list)
{
	int err;

	do {
		struct event *event = reallocarray(s->events, s->nr_events + 1, sizeof(*event));
		size_t len = name_length(list);
		char *copy;

		if (!event)
			return session_no_memory(s);
		s->events = event;
		event += s->nr_events++;
		*event = (struct event){ .name = copy_without_blanks(list, len) };
		copy = copy_without_blanks(list, len);
		err = copy && event->name ? parse_event(s, copy, event) : session_no_memory(s);
		free(copy);
		list += len;
	} while (!err && *list++);
	return err;
}
