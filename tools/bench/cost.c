// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* What one operation on the address space costs, with a listener or none. */
#include <fcntl.h>
#include <pthread.h>

#include "probe.h"

#define BATCH	100
#define RUNS	64

static int library;
static void *pages[BATCH], *hole;

static void map_one(int i)
{
	pages[i] = map_page(library, PROT_READ | PROT_EXEC);
}

static void unmap_one(int i)
{
	must(!munmap(pages[i], page_size));
}

static void map_all(void)
{
	for (int i = 0; i < BATCH; i++)
		map_one(i);
}

static void unmap_all(void)
{
	for (int i = 0; i < BATCH; i++)
		unmap_one(i);
}

static void map_and_unmap(int fd, int prot)
{
	must(!munmap(map_page(fd, prot), page_size));
}

static void text(int i)
{
	map_and_unmap(library, PROT_READ | PROT_EXEC);
}

static void data(int i)
{
	map_and_unmap(library, PROT_READ);
}

static void load(int i)
{
	int fd = open_library();

	map_and_unmap(fd, PROT_READ | PROT_EXEC);
	close(fd);
}

static void load_unread(int i)
{
	int fd = open_unread_library();

	map_and_unmap(fd, PROT_READ | PROT_EXEC);
	close(fd);
}

static void evict(void)
{
	must(!posix_fadvise(library, 0, 0, POSIX_FADV_DONTNEED));
}

static void protect(int i)
{
	must(!mprotect(pages[i], page_size, PROT_READ));
}

static void map_all_and_hole(void)
{
	map_all();
	hole = map_page(library, PROT_READ);
}

/* Each page moves to the hole that the one before it left. */
static void move(int i)
{
	void *from = pages[i];

	pages[i] = mremap(from, page_size, page_size, MREMAP_MAYMOVE | MREMAP_FIXED, hole);
	must(pages[i] == hole);
	hole = from;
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

static void processes(int i)
{
	spawn(NULL);
}

static void programs(int i)
{
	spawn("/bin/true");
}

static void *nothing(void *arg)
{
	return NULL;
}

static void threads(int i)
{
	pthread_t thread;

	must(!pthread_create(&thread, NULL, nothing, NULL));
	must(!pthread_join(thread, NULL));
}

/* RCU frees a task and its stack. Until then, the next one takes a slower path of varying cost. */
static void settle(void)
{
	usleep(50000);
}

/* A run is @steps calls of @step. Only they are timed, on the process's own clock if they wait. */
static const struct operation {
	const char *name;
	int steps;
	void (*before)(void);
	void (*step)(int i);
	void (*after)(void);
	bool waits, silent;
} operations[] = {
	{ "text",	1,	.step = text },
	{ "data",	1,	.step = data, .silent = true },
	{ "load",	1,	.step = load, .waits = true },
	{ "load-unread", 1,	.step = load_unread, .waits = true },
	{ "cold",	1,	.before = evict, .step = text, .waits = true },
	{ "mmap",	BATCH,	.step = map_one, .after = unmap_all },
	{ "munmap",	BATCH,	.before = map_all, .step = unmap_one },
	{ "mprotect",	BATCH,	.before = map_all, .step = protect, .after = unmap_all },
	{ "mremap",	BATCH,	.before = map_all_and_hole, .step = move, .after = unmap_all },
	{ "fork",	1,	.step = processes, .after = settle },
	{ "fork-100",	1,	.before = map_all, .step = processes, .after = unmap_all },
	{ "thread",	1,	.step = threads, .after = settle },
	{ "program",	1,	.step = programs, .after = settle },
};

static double measure(const struct operation *op, struct listener *l, struct tally *tally)
{
	clockid_t clock = op->waits ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
	static double times[BATCH][RUNS];
	double sum = 0;

	for (int run = 0; run < RUNS; run++) {
		if (op->before)
			op->before();
		for (int i = 0; i < op->steps; i++) {
			double start = now(clock);

			op->step(i);
			times[i][run] = now(clock) - start;
		}
		if (op->after)
			op->after();
		listener_drain(l, tally);
	}

	for (int i = 0; i < op->steps; i++)
		sum += lower_quartile(times[i], RUNS);
	return sum / op->steps;
}

/* LISTENER is as for listener_open(). With "other-" before it, it watches an idle process. */
int probe_cost(char **argv)
{
	const struct operation *op = operations;
	const char *kind = argv[1];
	struct tally tally = { };
	struct listener l;
	pid_t other = 0;

	while (strcmp(op->name, argv[0])) {
		if (++op == operations + ARRAY_SIZE(operations))
			errx(2, "no operation '%s'", argv[0]);
	}

	pin(0);
	if (!strncmp(kind, "other-", strlen("other-"))) {
		kind += strlen("other-");
		other = target_start("1,0,1");
	}
	enter_root();
	library = open_library();
	listener_open(&l, kind, other, 0);

	measure(op, &l, NULL);
	for (int i = 0; i < repeats; i++)
		result(measure(op, &l, &tally));
	tally_print(&tally);

	listener_check(&l, !other && !op->silent);
	target_stop(other);
	return 0;
}
