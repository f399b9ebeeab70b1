// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "firefox-markers.h"
#include "firefox-tracks.h"
#include "report/profile/filter.h"
#include "writers.h"

/* A graph of an event that is no clock is full at this percentile of its rates. */
#define FULL_PERCENTILE	90

/**
 * struct track - what is shown of a &struct thread
 * @process: the track of its main thread
 * @samples: indices in &profile.timeline
 * @process_ended: in a main thread, when the last thread of the process ended; UINT64_MAX if one did not
 * @reuse: how many earlier tracks have its tid
 * @selected: the options select it or, for a main thread, any thread of its process
 */
struct track {
	const struct thread *thread;
	struct track *process;
	__u32 *samples;
	const struct marker *markers;
	size_t nr_samples, nr_markers;
	__u64 process_ended;
	__u32 reuse;
	bool selected, shown;
};

/*
 * @all has a track for each of &threads.all, and @shown has those that are written.
 * @full_rate is in events per ns, and 0 for a clock.
 */
struct tracks {
	struct firefox *ff;
	const struct firefox_stacks *stacks;
	enum weight_kind weights;
	struct track *all, **shown;
	size_t nr, nr_shown;
	__u32 *samples;
	struct marker *markers;
	double full_rate;
};

static const struct moment *sample_of(const struct tracks *t, const struct track *track, size_t i)
{
	return &t->ff->p->timeline[track->samples[i]];
}

/* The time since the track's previous sample, or 0 */
static __u64 gap_before(const struct tracks *t, const struct track *track, size_t i)
{
	return i ? sample_of(t, track, i)->time - sample_of(t, track, i - 1)->time : 0;
}

static struct track *track_of(const struct tracks *t, const struct moment *moment)
{
	const struct profile *p = t->ff->p;
	const struct stack *stack = &p->stacks.items[moment->stack];

	return &t->all[threads_find(&p->threads, stack->pid, stack->tid, moment->time)];
}

static void begin_tracks(struct tracks *t)
{
	const struct threads *threads = &t->ff->p->threads;

	t->nr = threads->nr;
	t->all = must(calloc(t->nr + 1, sizeof(*t->all)));
	for (size_t i = 0; i < t->nr; i++) {
		const struct thread *thread = &threads->all[i];
		struct track *process = &t->all[threads_main(threads, thread)];

		t->all[i].thread = thread;
		t->all[i].process = process;
		process->process_ended = max(process->process_ended, thread->ended ?: UINT64_MAX);
	}
}

/* Count the samples of each track, give it that much of one array, and then fill that in. */
static void distribute_samples(struct tracks *t)
{
	const struct profile *p = t->ff->p;
	size_t used = 0;

	t->samples = must(calloc(p->nr_timeline + 1, sizeof(*t->samples)));
	for (size_t i = 0; i < p->nr_timeline; i++)
		track_of(t, &p->timeline[i])->nr_samples++;
	for (size_t i = 0; i < t->nr; i++) {
		t->all[i].samples = t->samples + used;
		used += t->all[i].nr_samples;
		t->all[i].nr_samples = 0;
	}
	for (size_t i = 0; i < p->nr_timeline; i++) {
		struct track *track = track_of(t, &p->timeline[i]);

		track->samples[track->nr_samples++] = i;
	}
}

static void distribute_markers(struct tracks *t)
{
	size_t nr;

	t->markers = firefox_find_markers(t->ff->p, &nr);
	for (size_t i = 0; i < nr; i++) {
		struct track *track = &t->all[t->markers[i].thread];

		if (!track->nr_markers++)
			track->markers = &t->markers[i];
	}
}

/* A thread is selected if it has samples, or if --pid, --tid and --comms would let one through. */
static void select_tracks(struct tracks *t)
{
	struct report_settings any_time = *t->ff->p->opts;
	struct filter filter = { .opts = &any_time };

	any_time.times = (struct time_spans){};
	for (struct track *track = t->all; track < t->all + t->nr; track++) {
		const struct thread *thread = track->thread;
		const struct mmap3_record sample = { .pid = thread->pid, .tid = thread->tid, .comm = thread->comm };

		if (track->nr_samples || filter_wants(&filter, t->ff->p, &sample)) {
			track->selected = true;
			track->process->selected = true;
		}
	}
	filter_release(&filter);
}

static int by_appearance(const void *left, const void *right)
{
	const struct track *a = *(struct track * const *)left, *b = *(struct track * const *)right;

	return compare_numbers(a->thread->serial, b->thread->serial);
}

/* A track is shown if it has samples or markers, and the main thread of its process with it. */
static void choose_shown(struct tracks *t)
{
	for (struct track *track = t->all; track < t->all + t->nr; track++) {
		if (track->selected && (track->nr_samples || track->nr_markers)) {
			track->shown = true;
			track->process->shown = true;
		}
	}
	t->shown = must(calloc(t->nr + 1, sizeof(*t->shown)));
	for (size_t i = 0; i < t->nr; i++)
		if (t->all[i].shown)
			t->shown[t->nr_shown++] = &t->all[i];
	qsort(t->shown, t->nr_shown, sizeof(*t->shown), by_appearance);
}

struct tid_uses {
	__u32 tid, nr;
};

static bool same_tid(const struct tid_uses *a, const struct tid_uses *b)
{
	return a->tid == b->tid;
}

static void count_reuse(struct tracks *t)
{
	TABLE(struct tid_uses) tids = {};

	for (size_t i = 0; i < t->nr_shown; i++) {
		const struct tid_uses key = { .tid = t->shown[i]->thread->tid };
		struct tid_uses *uses = must(table_intern(&tids, key.tid, same_tid, &key));

		t->shown[i]->reuse = uses->nr++;
	}
	table_free(&tids);
}

static int by_value(const void *left, const void *right)
{
	return compare_numbers(*(const double *)left, *(const double *)right);
}

/*
 * Unless the event is a clock, the profiler scales all graphs to the highest rate. Two samples in
 * quick succession, as the idle task has on different CPUs, would flatten them. So rates are capped.
 */
static void find_full_rate(struct tracks *t)
{
	double *rates = must(calloc(t->ff->p->nr_timeline + 1, sizeof(*rates)));
	size_t nr = 0;

	for (const struct track *track = t->all; track < t->all + t->nr; track++)
		for (size_t i = 0; i < track->nr_samples; i++)
			if (gap_before(t, track, i))
				rates[nr++] = (double)sample_of(t, track, i)->period / gap_before(t, track, i);
	qsort(rates, nr, sizeof(*rates), by_value);
	t->full_rate = rates[(__u64)nr * FULL_PERCENTILE / 100];
	free(rates);
}

/* The profiler takes equal IDs for one process or thread. So the second use of 42 is "42.1". */
static void put_ids(FILE *out, const struct track *track)
{
	const struct thread *thread = track->thread;

	if (track->process->reuse)
		fprintf(out, "\"pid\":\"%d.%u\"", (int)thread->pid, track->process->reuse);
	else
		fprintf(out, "\"pid\":\"%d\"", (int)thread->pid);
	if (track->reuse)
		fprintf(out, ",\"tid\":\"%d.%u\"", (int)thread->tid, track->reuse);
	else
		fprintf(out, ",\"tid\":%d", (int)thread->tid);
	fprintf(out, ",\"isMainThread\":%s", track == track->process ? "true" : "false");
}

/* A track has its thread's last name, or the one for which --comms has selected its last sample. */
static void put_name(const struct tracks *t, const char *member, const struct track *track)
{
	const struct profile *p = t->ff->p;
	const struct stack *named = &(struct stack){ .comm = track->thread->comm };
	char *name;

	if (p->opts->comms && track->nr_samples)
		named = &p->stacks.items[sample_of(t, track, track->nr_samples - 1)->stack];
	name = stack_comm(named);
	put_text_member(t->ff->out, member, name);
	free(name);
}

static void put_lifetimes(const struct firefox *ff, const struct track *track)
{
	__u64 process_ended = track->process->process_ended;

	fputs(",\"processStartupTime\":", ff->out);
	put_recording_time(ff, track->process->thread->born);
	put_end_member(ff, "processShutdownTime", process_ended == UINT64_MAX ? 0 : process_ended);
	fputs(",\"registerTime\":", ff->out);
	put_recording_time(ff, track->thread->born);
	put_end_member(ff, "unregisterTime", track->thread->ended);
}

static void put_weights(const struct tracks *t, const struct track *track)
{
	FILE *out = t->ff->out;

	for_each_cell(out, "weight", i, track->nr_samples) {
		if (t->weights == WEIGH_TIME)
			put_milliseconds(out, sample_of(t, track, i)->period);
		else
			fprintf(out, "%llu", min(sample_of(t, track, i)->period, MAX_EXACT));
	}
}

/* The height of a track's graph is this over the gap. Without it, a thread is drawn as busy while it sleeps. */
static void put_activity(const struct tracks *t, const struct track *track)
{
	for_each_cell(t->ff->out, "threadCPUDelta", i, track->nr_samples) {
		__u64 period = min(sample_of(t, track, i)->period, MAX_EXACT);
		double most = t->full_rate * gap_before(t, track, i);

		if (most && most < period)
			fprintf(t->ff->out, "%g", most);
		else
			fprintf(t->ff->out, "%llu", period);
	}
}

static void put_samples(const struct tracks *t, const struct track *track)
{
	FILE *out = t->ff->out;

	begin_columns(out, "samples", track->nr_samples);
	for_each_cell(out, "stack", i, track->nr_samples)
		put_index(out, firefox_stack_row(t->stacks, sample_of(t, track, i)->stack));
	for_each_cell(out, "time", i, track->nr_samples)
		put_recording_time(t->ff, sample_of(t, track, i)->time);
	put_activity(t, track);
	if (t->weights == WEIGH_SAMPLES)
		fputs(",\"weight\":null", out);
	else
		put_weights(t, track);
	put_text_member(out, "weightType", t->weights == WEIGH_TIME ? "tracing-ms" : "samples");
	putc('}', out);
}

static void put_track(const struct tracks *t, const struct track *track)
{
	FILE *out = t->ff->out;

	putc('{', out);
	put_ids(out, track);
	put_name(t, "name", track);
	put_name(t, "processName", track->process);
	fputs(",\"processType\":\"default\",\"pausedRanges\":[],\"showMarkersInTimeline\":true", out);
	put_lifetimes(t->ff, track);
	put_samples(t, track);
	firefox_put_markers(t->ff, track->markers, track->nr_markers);
	fputs("}\n", out);
}

void firefox_put_tracks(struct firefox *ff, const struct firefox_stacks *stacks, enum weight_kind weights)
{
	struct track empty = { .thread = &(struct thread){ .comm = "[no samples]" }, .process = &empty };
	struct tracks t = { .ff = ff, .stacks = stacks, .weights = weights };

	begin_tracks(&t);
	distribute_samples(&t);
	distribute_markers(&t);
	select_tracks(&t);
	choose_shown(&t);
	count_reuse(&t);
	if (!is_clock(ff->p->total.event))
		find_full_rate(&t);
	/* The profiler refuses a profile without threads. */
	if (!t.nr_shown)
		t.shown[t.nr_shown++] = &empty;
	for_each_cell(ff->out, "threads", i, t.nr_shown)
		put_track(&t, t.shown[i]);
	free(t.all);
	free(t.shown);
	free(t.samples);
	free(t.markers);
}
