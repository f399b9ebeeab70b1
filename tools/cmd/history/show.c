// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Reading the lives and counting their samples, and the order of the output. */
#include <unistd.h>

#include "cli/columns.h"
#include "clock.h"
#include "internal.h"

static void add_sample(struct count *count, const struct mmap3_record *record)
{
	count->samples++;
	count->period += record->sample.period ?: 1;
}

static void count_sample(struct history *h, const struct mmap3_record *record, __u32 number)
{
	struct event_counts *counts;

	if (h->request->one_pid && record->pid != h->request->pid)
		return;
	if (mmap3_extend(&h->events, &h->nr_events, &h->alloc_events, record->event->index + 1, sizeof(*h->events)))
		must(NULL);
	counts = &h->events[record->event->index];
	counts->event = record->event;
	counts->without_address += !record->sample.addr;
	add_sample(&counts->total, record);
	if (number != LIFE_KERNEL &&
	    mmap3_extend(&counts->of_life, &counts->nr, &counts->alloc, number + 1, sizeof(*counts->of_life)))
		must(NULL);
	add_sample(number == LIFE_KERNEL ? &counts->in_kernel : &counts->of_life[number], record);
}

static bool has_addresses(const struct event_counts *counts)
{
	return counts->without_address < counts->total.samples;
}

static void choose_event(struct history *h)
{
	for (size_t i = 0; i < h->nr_events; i++)
		if (h->events[i].event && (!h->shown || (has_addresses(&h->events[i]) && !has_addresses(h->shown))))
			h->shown = &h->events[i];
}

static int by_process(const void *left, const void *right)
{
	const struct mmap3_life *a = *(const struct mmap3_life * const *)left;
	const struct mmap3_life *b = *(const struct mmap3_life * const *)right;

	if (a->pid != b->pid)
		return compare_numbers(a->pid, b->pid);
	return a->born != b->born ? compare_numbers(a->born, b->born) : compare_numbers(a->number, b->number);
}

static int read_history(struct history *h)
{
	const struct mmap3_record *record;
	const struct mmap3_life *life;
	int ret;

	while ((ret = input_next(h->reader, &record)) > 0) {
		__u32 number = lives_follow(h->lives, record);

		note_start(&h->start, h->reader, record);
		if (record->type == PERF_RECORD_SAMPLE)
			count_sample(h, record, number);
	}
	choose_event(h);
	for (__u32 number = 1; (life = mmap3_lives_get(h->lives, number)); number++) {
		if (h->request->one_pid && life->pid != h->request->pid)
			continue;
		must_grow(&h->order, &h->alloc, h->nr + 1, sizeof(*h->order));
		h->order[h->nr++] = life;
	}
	if (h->nr)
		qsort(h->order, h->nr, sizeof(*h->order), by_process);
	return ret;
}

static void put_sample_notes(const struct history *h)
{
	const struct event_counts *shown = h->shown;
	bool has_others = false;

	for (size_t i = 0; i < h->nr_events; i++)
		has_others |= h->events[i].event && &h->events[i] != shown;
	if (shown->without_address)
		history_note(h, address_note(shown->without_address, shown->total.samples));
	if (has_others)
		history_note(h, format_string("only samples of %s are counted: %s", shown->event->name,
					      "'report --sort mapping' has the other events"));
}

static void put_notes(const struct history *h)
{
	const struct mmap3_stats *stats = mmap3_reader_stats(h->reader);
	const char *notes[MAX_LIFE_NOTES];
	size_t nr = lives_notes(h->lives, h->reader, notes);

	for (size_t i = 0; i < nr; i++)
		history_note(h, format_string("%s", notes[i]));
	if (h->shown)
		put_sample_notes(h);
	if (stats->lost)
		history_note(h, format_string("%llu records were lost: mappings may be missing, and those of that time %s",
					      stats->lost, "are doubtful"));
}

static void put_text_history(const struct history *h)
{
	history_note(h, format_string("%zu mappings. Times are seconds since " SECONDS_FORMAT ", and * is never unmapped.",
				      h->nr, SECONDS(h->start)));
	history_list(h);
	history_files(h);
	history_leaks(h);
	/* The table is long, and its end is what stays on the screen. */
	putchar('\n');
	put_notes(h);
}

static void put_json_history(const struct history *h)
{
	for (size_t i = 0; i < h->nr; i++) {
		struct count count = count_of(h, h->order[i]->number);

		putchar('{');
		put_life_json(stdout, h->order[i]);
		printf(",\"samples\":%llu,\"period\":%llu}\n", count.samples, count.period);
	}
	fflush(stdout);
	put_notes(h);
}

int show_history(const struct history_request *request)
{
	struct history h = { .request = request, .width = terminal_width(STDOUT_FILENO) };
	int status;

	h.reader = input_open(request->path, &(struct mmap3_reader_opts){ .until = request->until });
	if (!h.reader)
		return EXIT_FAILURE;
	h.lives = lives_new(h.reader);
	status = input_status(h.reader, request->path, read_history(&h));
	warn_of_late_records(h.reader);
	may_wait_for(NULL, NULL, WAIT_WITHOUT_DEADLINE);

	if (status != EXIT_FAILURE && !h.nr && request->one_pid)
		status = cmd_error("the recording has no mappings of process %u", request->pid);
	else if (status != EXIT_FAILURE && !h.nr)
		cmd_warn("the recording has no mappings%s", request->until ? " by that time" TIME_ADVICE : "");
	else if (status != EXIT_FAILURE && request->json)
		put_json_history(&h);
	else if (status != EXIT_FAILURE)
		put_text_history(&h);

	free(h.order);
	for (size_t i = 0; i < h.nr_events; i++)
		free(h.events[i].of_life);
	free(h.events);
	mmap3_lives_free(h.lives);
	mmap3_reader_close(h.reader);
	return status;
}
