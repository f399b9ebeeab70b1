// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Random mappings, forks, execs and exits go into small wrapping rings, which are
 * drained as a recorder drains them: one by one, while the others go on filling.
 * Every sample must then resolve as a plain array of pages says. MMAP3_SEED
 * chooses the first seed.
 */
#include <unistd.h>

#include "script.h"

#define PAGE		0x1000
#define NR_PAGES	256
#define NR_PIDS		6
#define NR_RINGS	5
#define NR_STEPS	40000
#define NR_SEEDS	8

struct page {
	__u64 ino, offset;
};

struct answer {
	struct page page;
	__u64 addr;
	__u32 pid;
};

static struct page model[NR_PIDS + 1][NR_PAGES];
static struct answer answers[NR_STEPS + 1];
static size_t page_size, ring_size;

static void change(struct script *s, __u64 *rng, __u64 time, __u32 pid)
{
	__u64 first = random_below(rng, NR_PAGES);
	__u64 count = 1 + random_below(rng, random_below(rng, 8) ? 4 : NR_PAGES);
	__u64 ino = random_below(rng, 4) ? 1 + random_below(rng, 50) : 0;
	__u64 pgoff = random_below(rng, 100) * PAGE;

	count = min(count, NR_PAGES - first);
	for (__u64 i = 0; i < count; i++)
		model[pid][first + i] = (struct page){ ino, pgoff + i * PAGE };
	if (ino)
		put_mmap(s, time, pid, first * PAGE, count * PAGE, pgoff, ino, 1, PERF_MMAP_ORIGIN_MMAP);
	else
		put_munmap(s, time, pid, first * PAGE, count * PAGE, PERF_MUNMAP_UNMAP);
}

static void step(struct script *s, __u64 *rng, __u64 time)
{
	__u32 pid = 1 + random_below(rng, NR_PIDS), other = 1 + random_below(rng, NR_PIDS);
	__u64 dice = random_below(rng, 1000), addr = random_below(rng, NR_PAGES * PAGE);

	answers[time].pid = 0;
	if (dice < 10 && other != pid) {
		memcpy(model[pid], model[other], sizeof(model[pid]));
		put_fork(s, time, pid, pid, other, 0);
	} else if (dice < 12) {
		memset(model[pid], 0, sizeof(model[pid]));
		put_exec(s, time, pid, "x");
	} else if (dice < 14) {
		memset(model[pid], 0, sizeof(model[pid]));
		put_exit(s, time, pid, pid);
		/* The next task of that pid announces itself. */
		put_exec(s, time, pid, "y");
	} else if (dice < 400) {
		change(s, rng, time, pid);
	} else {
		answers[time] = (struct answer){ model[pid][addr / PAGE], addr, pid };
		put_sample(s, time, pid, pid, addr);
	}
}

static void ring_write(struct perf_event_mmap_page *ring, struct script *s)
{
	tap_require(ring->data_head + s->size - ring->data_tail <= ring_size);
	for (size_t i = 0; i < s->size; i++)
		((char *)ring)[page_size + ring->data_head++ % ring_size] = s->data[i];
	s->size = 0;
}

static bool resolves(struct mmap3_reader *r, __u64 time)
{
	struct mmap3_location at = { .sz = sizeof(at) };
	const struct answer *a = &answers[time];
	int err = mmap3_reader_resolve(r, a->pid, time, a->addr, &at);

	if (!a->page.ino)
		return err == -ENOENT;
	return !err && at.file->ino == a->page.ino && at.offset == a->page.offset + a->addr % PAGE;
}

static size_t consume(struct mmap3_reader *r, __u64 *last)
{
	const struct mmap3_record *rec;
	size_t wrong = 0;

	while (mmap3_reader_next(r, &rec) > 0) {
		wrong += rec->time != *last && rec->time != *last + 1;
		wrong += rec->type == PERF_RECORD_SAMPLE && !resolves(r, rec->time);
		*last = rec->time;
	}
	return wrong;
}

static void run(__u64 seed, bool history)
{
	struct mmap3_reader *r = script_reader(history ? MMAP3_READ_HISTORY : 0);
	__u64 rng = seed, time = 0, last = 0;
	void *rings[NR_RINGS];
	struct script s = {};
	size_t wrong = 0;

	memset(model, 0, sizeof(model));
	for (int i = 0; i < NR_RINGS; i++)
		tap_require((rings[i] = calloc(1, page_size + ring_size)));

	for (bool idle = false; !idle;) {
		idle = time == NR_STEPS;
		for (int i = 0; i < NR_RINGS; i++) {
			for (int n = random_below(&rng, 40); n && time < NR_STEPS; n--) {
				step(&s, &rng, ++time);
				ring_write(rings[random_below(&rng, NR_RINGS)], &s);
			}
			tap_require(!mmap3_reader_feed_ring(r, rings[i], page_size + ring_size));
		}
		tap_require(!(idle ? mmap3_reader_flush(r) : mmap3_reader_end_round(r)));
		wrong += consume(r, &last);
	}
	for (time = 1; history && time <= NR_STEPS; time++)
		wrong += answers[time].pid && !resolves(r, time);

	if (!tap_ok(!wrong && last == NR_STEPS, "seed %llu%s", seed, history ? ", with history" : ""))
		printf("# %zu wrong, reached step %llu\n", wrong, last);
	mmap3_reader_close(r);
	for (int i = 0; i < NR_RINGS; i++)
		free(rings[i]);
	free(s.data);
}

int main(void)
{
	page_size = sysconf(_SC_PAGESIZE);
	ring_size = 32768;
	for (int i = 0; i < NR_SEEDS; i++)
		run(first_seed() + i, i % 2);
	return tap_done();
}
