// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* What one operation on the address space costs, with a listener or none. */
#include <fcntl.h>
#include <pthread.h>

#include "probe.h"

#define BATCH	100
#define RUNS	64

static int library;
static void *pages[BATCH];

static void map_all(void)
{
	for (int i = 0; i < BATCH; i++)
		pages[i] = map_page(library, PROT_READ | PROT_EXEC);
}

static void unmap_all(void)
{
	for (int i = 0; i < BATCH; i++)
		must(!munmap(pages[i], page_size));
}

static void map_and_unmap(int prot)
{
	for (int i = 0; i < BATCH; i++)
		must(!munmap(map_page(library, prot), page_size));
}

static void text(void)
{
	map_and_unmap(PROT_READ | PROT_EXEC);
}

static void data(void)
{
	map_and_unmap(PROT_READ);
}

static void evict(void)
{
	must(!posix_fadvise(library, 0, 0, POSIX_FADV_DONTNEED));
}

static void cold(void)
{
	must(!munmap(map_page(library, PROT_READ | PROT_EXEC), page_size));
}

static void protect(void)
{
	for (int i = 0; i < BATCH; i++)
		must(!mprotect(pages[i], page_size, PROT_READ));
}

/* Each page moves to the hole that the one before it left. */
static void move(void)
{
	void *hole = map_page(library, PROT_READ);

	for (int i = 0; i < BATCH; i++) {
		void *from = pages[i];

		pages[i] = mremap(from, page_size, page_size, MREMAP_MAYMOVE | MREMAP_FIXED, hole);
		must(pages[i] == hole);
		hole = from;
	}
}

static void spawn(const char *program)
{
	pid_t pid = fork();

	if (!pid) {
		if (program)
			must(!execl(program, program, NULL));
		_exit(0);
	}
	reap(pid);
}

static void processes(void)
{
	spawn(NULL);
}

static void programs(void)
{
	spawn("/bin/true");
}

static void *nothing(void *arg)
{
	return NULL;
}

static void threads(void)
{
	pthread_t thread;

	must(!pthread_create(&thread, NULL, nothing, NULL) && !pthread_join(thread, NULL));
}

/* RCU frees a task and its stack. Until then, the next one takes a slower path of varying cost. */
static void settle(void)
{
	usleep(50000);
}

/* Only @run is timed, on the process's own clock if it waits. It does @count operations. */
static const struct operation {
	const char *name;
	int count;
	void (*before)(void);
	void (*run)(void);
	void (*after)(void);
	bool waits, silent;
} operations[] = {
	{ "text",	BATCH,	.run = text },
	{ "data",	BATCH,	.run = data, .silent = true },
	{ "cold",	1,	.before = evict, .run = cold, .waits = true },
	{ "mmap",	BATCH,	.run = map_all, .after = unmap_all },
	{ "munmap",	BATCH,	.before = map_all, .run = unmap_all },
	{ "mprotect",	BATCH,	.before = map_all, .run = protect, .after = unmap_all },
	{ "mremap",	BATCH,	.before = map_all, .run = move, .after = unmap_all },
	{ "fork",	1,	.run = processes, .after = settle },
	{ "fork-100",	1,	.before = map_all, .run = processes, .after = unmap_all },
	{ "thread",	1,	.run = threads, .after = settle },
	{ "program",	1,	.run = programs, .after = settle },
};

/* The lower quartile of the runs is one that no timer tick fell into. */
static double measure(const struct operation *op, struct listener *l)
{
	clockid_t clock = op->waits ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
	int runs = op->count > 1 ? RUNS / 4 : RUNS;
	double times[RUNS] = { };

	for (int i = 0; i < runs; i++) {
		if (op->before)
			op->before();
		times[i] = -now(clock);
		op->run();
		times[i] += now(clock);
		if (op->after)
			op->after();
		listener_drain(l);
	}

	return lower_quartile(times, runs) / op->count;
}

/* LISTENER is "none", a kind, or "other-" and a kind that watches an idle process. */
int probe_cost(char **argv)
{
	const struct operation *op = operations;
	struct listener l = { };
	pid_t other = 0;

	while (strcmp(op->name, argv[0])) {
		if (++op == operations + ARRAY_SIZE(operations))
			errx(2, "no operation '%s'", argv[0]);
	}

	pin(0);
	if (!strncmp(argv[1], "other-", 6))
		other = target_start("1,0,1");
	library = open_library();
	must(!fsync(library));

	if (strcmp(argv[1], "none")) {
		listener_open(&l, argv[1] + (other ? 6 : 0), other, 0);
	} else {
		/* The shape of the VMA tree matters, so give the ring a stand-in. */
		pages[0] = mmap(NULL, (RING_PAGES + 1) * page_size, PROT_READ,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		must(pages[0] != MAP_FAILED);
	}

	measure(op, &l);
	for (int i = 0; i < repeats; i++)
		result(measure(op, &l));

	listener_check(&l, !other && !op->silent);
	target_stop(other);
	return 0;
}
