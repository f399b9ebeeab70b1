// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * The Firefox Profiler's processed format, which src/types/profile.ts of that project defines.
 * This file has the meta data. The profiler upgrades a file of an older version when it loads it.
 */
#include "clock.h"
#include "firefox-markers.h"
#include "firefox-tracks.h"
#include "writers.h"

/* The first version in which threads share their stacks and functions. A build has thousands of threads. */
#define PROCESSED_VERSION	60
/* A processed profile also names a version of the Gecko format, which has no effect. */
#define GECKO_VERSION		32

static bool periods_differ(const struct profile *p)
{
	for (size_t i = 1; i < p->nr_timeline; i++)
		if (p->timeline[i].period != p->timeline[0].period)
			return true;
	return false;
}

static enum weight_kind choose_weights(const struct profile *p)
{
	if (p->opts->by_samples)
		return WEIGH_SAMPLES;
	if (is_clock(p->total.event))
		return periods_differ(p) ? WEIGH_TIME : WEIGH_SAMPLES;
	return p->total.counts.period == p->total.counts.samples ? WEIGH_SAMPLES : WEIGH_EVENTS;
}

/* In ns. An event that is sampled by count has no interval, and gets the mean gap between samples, up to 1 ms. */
static __u64 sampling_interval(const struct profile *p)
{
	const struct perf_event_attr *attr = p->total.event ? p->total.event->attr : NULL;
	__u64 gap = (p->times.last - p->times.first) / max(p->nr_timeline, (size_t)1);

	if (attr && attr->freq && attr->sample_freq)
		return max(NSEC_PER_SEC / attr->sample_freq, 1ULL);
	if (is_clock(p->total.event) && attr->sample_period)
		return attr->sample_period;
	return gap ? min(gap, NSEC_PER_MSEC) : NSEC_PER_MSEC;
}

/* The part of the recording that the timeline has: all of it, or from the first range of --time to the last */
static struct time_range shown_times(const struct profile *p)
{
	struct time_range all = { p->start, p->threads.last_time }, shown = { UINT64_MAX, 0 };

	for (unsigned int i = 0; i < p->opts->times.nr; i++) {
		struct time_range span = time_span(&p->opts->times, i, p->start, p->all_times);

		shown.first = min(shown.first, max(span.first, all.first));
		shown.last = max(shown.last, min(span.last, all.last));
	}
	return shown.first <= shown.last ? shown : all;
}

static void put_times(const struct firefox *ff)
{
	const struct profile *p = ff->p;
	const char *offset = mmap3_reader_info(p->reader, "clock_offset");
	struct time_range shown = shown_times(p);
	__u64 interval = sampling_interval(p);

	fputs(",\"interval\":", ff->out);
	put_milliseconds(ff->out, interval);
	/* With 0, the profiler shows no date. */
	fputs(",\"startTime\":", ff->out);
	put_milliseconds(ff->out, offset && p->start ? p->start + strtoll(offset, NULL, 10) : 0);
	fputs(",\"profilingStartTime\":", ff->out);
	put_recording_time(ff, shown.first);
	/* The profiler leaves out a sample that is at the very end. */
	fputs(",\"profilingEndTime\":", ff->out);
	put_recording_time(ff, shown.last + min(interval, NSEC_PER_MSEC));
	fprintf(ff->out, ",\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"%s\"}",
		is_clock(p->total.event) ? "ns" : "variable CPU cycles");
}

/* The name of the product is always in view, so it has the summary. */
static void put_product(const struct profile *p, FILE *out)
{
	char *summary = profile_summary(p), *title = escaped(p->opts->title ?: "mmap3");
	char *product = format_string("%s: %s", title, summary);

	put_text_member(out, "product", product);
	free(product);
	free(title);
	free(summary);
}

static void put_system(const struct profile *p, FILE *out)
{
	const char *release = mmap3_reader_info(p->reader, "osrelease");
	const char *command = mmap3_reader_info(p->reader, "cmdline");
	const char *arch = mmap3_reader_info(p->reader, "arch");
	char *system = format_string("Linux%s%s", release ? " " : "", release ?: "");

	put_text_member(out, "oscpu", system);
	free(system);
	if (arch)
		put_text_member(out, "abi", arch);
	if (command)
		put_text_member(out, "arguments", command);
}

static void put_entry(FILE *out, const char *label, const char *text)
{
	fprintf(out, "{\"label\":\"%s\",\"format\":\"string\"", label);
	put_text_member(out, "value", text);
	putc('}', out);
}

/* Takes over @text. */
static void put_next_entry(FILE *out, const char *label, char *text)
{
	putc(',', out);
	put_entry(out, label, text);
	free(text);
}

/* The profiler shows these in its panel "Profile Info". */
static void put_notes(const struct profile *p, enum weight_kind weights, FILE *out)
{
	static const char * const meanings[] = {
		[WEIGH_SAMPLES] = "each sample counts as one",
		[WEIGH_TIME] = "each sample counts with its period, in milliseconds",
		[WEIGH_EVENTS] = "each sample counts with its period: the profiler's \"samples\" are events",
	};
	char *summary = profile_summary(p);

	fputs(",\"extra\":[{\"label\":\"mmap3 report\",\"entries\":[", out);
	put_entry(out, "Summary", summary);
	free(summary);
	put_next_entry(out, "Weight", format_string("%s", meanings[weights]));
	if (p->nr_timeline && !is_clock(p->total.event))
		put_next_entry(out, "Graphs", format_string("what the profiler calls CPU is the rate of the event"));
	if (p->nr_timeline && !p->times.last)
		put_next_entry(out, "Note", format_string("the samples have no times, so all are at the start"));
	for (size_t i = 0; i < p->nr_notes; i++)
		put_next_entry(out, "Note", escaped(p->notes[i]));
	table_for_each(unresolved, &p->unresolved)
		put_next_entry(out, "Unresolved", unresolved_line(p, unresolved));
	fputs("]}]", out);
}

static void put_meta(const struct firefox *ff, const struct firefox_stacks *stacks, enum weight_kind weights)
{
	FILE *out = ff->out;

	fprintf(out, "\"meta\":{\"preprocessedProfileVersion\":%d,\"version\":%d,\"processType\":0,\"stackwalk\":%d",
		PROCESSED_VERSION, GECKO_VERSION, ff->p->has_callers);
	/* Our names are verified, and a symbol server's would not be. */
	fputs(",\"symbolicated\":true,\"symbolicationNotSupported\":true", out);
	fputs(",\"importedFrom\":\"mmap3\",\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true", out);
	put_product(ff->p, out);
	put_system(ff->p, out);
	put_times(ff);
	put_notes(ff->p, weights, out);
	firefox_put_categories(stacks);
	firefox_put_marker_schema(out);
	fputs("}\n", out);
}

void write_firefox(const struct profile *p, FILE *out)
{
	struct firefox ff = { .p = p, .out = out };
	struct firefox_stacks *stacks = firefox_stacks_new(&ff);
	enum weight_kind weights = choose_weights(p);

	putc('{', out);
	put_meta(&ff, stacks, weights);
	firefox_put_tracks(&ff, stacks, weights);
	firefox_put_shared(stacks);
	fputs("}\n", out);
	firefox_stacks_free(stacks);
}
