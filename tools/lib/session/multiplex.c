// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * With more events than the PMU has counters, the kernel lets them take turns. Their samples
 * then cover only a part of the time, and nothing in the records says so.
 */
#include <stdio.h>

#include "internal.h"

/* Starting and stopping cost a counter a little of its time too. */
#define WHOLE_PERCENT	95

static size_t counters_per_thread(const struct mmap3_session *s, int event)
{
	size_t nr = 0;

	for (size_t i = 0; i < s->nr_planned; i++)
		nr += s->plan[i].event == event;
	return nr ?: 1;
}

/* Each of a thread's counters is enabled all along, but runs only on its own CPU or kind of core. */
static unsigned int running_percent(const struct mmap3_session *s, int event)
{
	double enabled = 0, running = 0;
	struct reading reading;

	for (size_t i = 0; i < s->nr_counters; i++) {
		if (s->counters[i].event != event || !mmap3_counter_read(s, &s->counters[i], &reading))
			continue;
		enabled += reading.enabled;
		running += reading.running;
	}
	return enabled ? 100 * running * counters_per_thread(s, event) / enabled : 100;
}

/* A thread also runs where an event for some CPUs does not count, which is no multiplexing. */
static bool is_measurable(const struct mmap3_session *s, size_t event)
{
	return event_uses_pmu(&s->events[event]) &&
	       (!session_per_task(s) || (!s->opts.cpus && mmap3_event_counts_everywhere(s, event)));
}

int mmap3_note_multiplexing(struct mmap3_session *s)
{
	bool warned = s->warned_multiplexed;
	int err = 0;

	for (size_t i = 0; i < s->nr_events && !err; i++) {
		unsigned int percent = is_measurable(s, i) ? running_percent(s, i) : 100;
		char key[32], value[16];

		if (percent >= WHOLE_PERCENT)
			continue;
		if (!warned)
			session_warn(s, "%s had a counter for only %u%% of the time: the PMU has too few for all events",
				     s->events[i].name, percent);
		s->warned_multiplexed = true;
		snprintf(key, sizeof(key), "running.%zu", i);
		snprintf(value, sizeof(value), "%u", percent);
		err = mmap3_writer_add_info(s->writer, key, value);
	}
	return mmap3_output_result(s, err);
}
