// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <signal.h>

#include "checkpoint.h"
#include "clock.h"
#include "format/walk.h"
#include "history.h"
#include "space/apply.h"
#include "system/event-clock.h"

/*
 * A file gets the records of this long before its first sample as they are. A thread is sampled
 * for a moment after its EXIT, and a record may reach its ring a moment after its time.
 */
#define MARGIN		(20 * NSEC_PER_MSEC)

#define MIN_BATCH	(64 * 1024)
#define MIN_UNUSED	256
/* About what a file or a name costs */
#define BYTES_PER_ITEM	256
#define PRUNE_INTERVAL	NSEC_PER_SEC

struct entry {
	__u64 time;
	const struct perf_event_header *header;
};

/* Records in time order, and those of one time in the order in which they were stored */
struct timeline {
	struct entry *entries;
	size_t nr, capacity;
};

void mmap3_history_init(struct history *h, const struct perf_event_attr *attr, __u64 id)
{
	struct perf_event_attr stubs = *attr;

	*h = (struct history){ .attr = *attr, .id = id, .apply_at = MIN_BATCH, .rebuild_at = MIN_UNUSED };
	stubs.sample_type &= ~(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	mmap3_layout_init(&h->layout, &stubs);
	mmap3_machine_init(&h->machine, 0);
}

void mmap3_history_free(struct history *h)
{
	mmap3_machine_free(&h->machine);
	mmap3_pids_free(&h->gone);
	free(h->kernel.data);
	free(h->recent.data);
}

static int by_time(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->time != b->time)
		return compare_numbers(a->time, b->time);
	return compare_numbers(a->header, b->header);
}

static int sort_records(const struct history *h, const struct bytes *records, struct timeline *line)
{
	for_each_record(header, records->data, records->size) {
		struct mmap3_record rec;

		if (!mmap3_decode(header, &h->layout, &rec))
			continue;
		if (mmap3_grow(&line->entries, &line->capacity, line->nr + 1, sizeof(*line->entries)))
			return -ENOMEM;
		line->entries[line->nr++] = (struct entry){ rec.time, header };
	}
	if (line->nr)
		qsort(line->entries, line->nr, sizeof(*line->entries), by_time);
	return 0;
}

/* How many entries are not later than @time. A snapshot is taken whole or not at all. */
static size_t count_due(const struct timeline *line, __u64 time)
{
	bool in_snapshot = false;
	size_t due = 0;

	for (size_t i = 0; i < line->nr && line->entries[i].time <= time; i++) {
		const struct perf_event_header *header = line->entries[i].header;
		struct mmap3_record rec;

		if (header->type == RECORD_NOTE && mmap3_decode(header, NULL, &rec) &&
		    rec.note.kind != MMAP3_NOTE_LOSS)
			in_snapshot = rec.note.kind == MMAP3_NOTE_SNAPSHOT_BEGIN;
		if (!in_snapshot)
			due = i + 1;
	}
	return due;
}

static int apply_entry(struct history *h, const struct entry *entry)
{
	const struct mmap3_event event = { .attr = &h->attr };
	struct mmap3_record rec;

	mmap3_decode(entry->header, &h->layout, &rec);
	if (rec.type == PERF_RECORD_MMAP && starts_with(rec.mmap.file.path, KERNEL_NAME)) {
		bytes_add(&h->kernel, rec.header, rec.header->size);
		return h->kernel.failed ? -ENOMEM : 0;
	}
	rec.event = &event;
	h->machine.time = max(h->machine.time, entry->time);
	return apply_record(&h->machine, &rec);
}

/* Apply those of @records that are due at @time, and leave only the others in it. */
static int apply_until(struct history *h, struct bytes *records, __u64 time)
{
	struct timeline line = {};
	struct bytes rest = {};
	int err = sort_records(h, records, &line);
	size_t due = count_due(&line, time);

	for (size_t i = 0; i < due && !err; i++)
		err = apply_entry(h, &line.entries[i]);
	for (size_t i = due; i < line.nr; i++)
		bytes_add(&rest, line.entries[i].header, line.entries[i].header->size);
	free(line.entries);
	free(records->data);
	*records = rest;
	return rest.failed ? -ENOMEM : err;
}

/*
 * An EXIT can be lost, or happen outside the recorded cgroup. So look which processes are gone,
 * and end them once the machine has passed that time.
 */
static int prune(struct history *h)
{
	struct machine *m = &h->machine;
	int err = 0;

	if (m->time < h->gone_at + PRUNE_INTERVAL)
		return 0;
	for (size_t i = 0; i < h->gone.nr && !err; i++) {
		struct process *p = find_process(m, h->gone.pids[i]);

		if (p && p->now.time < h->gone_at)
			err = mmap3_process_end(m, p);
	}
	h->gone.nr = 0;
	table_for_each(p, &m->processes)
		if (!err && (*p)->pid != PID_OUTSIDE && kill((*p)->pid, 0) && errno == ESRCH)
			err = mmap3_pids_add(&h->gone, (*p)->pid);
	h->gone_at = mmap3_sys_event_time(h->attr.clockid);
	return err;
}

/* A machine never frees these. */
static size_t count_lasting(const struct machine *m)
{
	return m->files.all.nr + m->names.table.nr + m->jit_forks.nr + m->jitdumps.uses.nr + m->pid_uses.uses.nr;
}

/*
 * Replace the machine by one that has read its checkpoint, and so has only what is still in use.
 * That is due again when the unused part may be as large as the rest.
 */
static int rebuild(struct history *h)
{
	struct bytes records = {};
	int err = -ENOMEM;
	size_t size;

	mmap3_checkpoint(&records, &h->machine, &h->attr, h->id);
	size = records.size;
	mmap3_machine_free(&h->machine);
	mmap3_machine_init(&h->machine, 0);
	if (!records.failed)
		err = apply_until(h, &records, ~0ULL);
	free(records.data);
	h->rebuild_at = count_lasting(&h->machine) + size / BYTES_PER_ITEM + MIN_UNUSED;
	return err;
}

static int advance(struct history *h, __u64 time)
{
	int err = apply_until(h, &h->recent, time > MARGIN ? time - MARGIN : 0);

	h->apply_at = 2 * h->recent.size + MIN_BATCH;
	if (!err)
		err = prune(h);
	if (!err && count_lasting(&h->machine) > h->rebuild_at)
		err = rebuild(h);
	return err;
}

/* Without exact_fork, a thread's last sample limits which mappings can have raced with its fork. */
static bool needs_sample(const struct history *h, const struct perf_event_header *header)
{
	return cpu_mode(header->misc) == PERF_RECORD_MISC_USER &&
	       !perf_attr_test_bit(&h->attr, PERF_ATTR_BIT_EXACT_FORK);
}

int mmap3_history_add(struct history *h, const struct bytes *digest, __u64 complete)
{
	for_each_record(header, digest->data, digest->size)
		if (header->type != PERF_RECORD_SAMPLE || needs_sample(h, header))
			bytes_add(&h->recent, header, header->size);
	if (h->recent.failed)
		return -ENOMEM;
	return h->recent.size >= h->apply_at ? advance(h, complete) : 0;
}

int mmap3_history_write(struct history *h, __u64 since, struct bytes *out)
{
	int err = advance(h, since);

	if (err)
		return err;
	bytes_add(out, h->kernel.data, h->kernel.size);
	mmap3_checkpoint(out, &h->machine, &h->attr, h->id);
	for_each_record(header, h->recent.data, h->recent.size)
		if (header->type != PERF_RECORD_SAMPLE)
			bytes_add(out, header, header->size);
	return out->failed ? -ENOMEM : 0;
}
