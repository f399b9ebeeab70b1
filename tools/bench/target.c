// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Processes to be profiled. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/sendfile.h>

#include "probe.h"

#define STACK_SIZE	(128 << 10)

static void *idle(void *arg)
{
	for (;;)
		pause();
	return NULL;
}

static void add_threads(int count)
{
	char *stacks = malloc((size_t)count * STACK_SIZE + 1);
	pthread_attr_t attr;
	pthread_t thread;

	must(stacks && !pthread_attr_init(&attr));
	for (int i = 0; i < count; i++) {
		must(!pthread_attr_setstack(&attr, stacks + (size_t)i * STACK_SIZE, STACK_SIZE));
		if (pthread_create(&thread, &attr, idle, NULL))
			errx(1, "cannot create thread %d", i);
	}
}

/* Only a whole file will do: perf tries a cut-off one again for each of its mappings. */
static void copy_library(const char *path)
{
	const char *source = getenv("BENCH_SMALL_LIBRARY");
	ssize_t copied;
	int from, to;

	if (!source)
		errx(2, "BENCH_SMALL_LIBRARY is not set");
	from = open(source, O_RDONLY);
	if (from < 0)
		err(1, "%s", source);
	to = open(path, O_WRONLY | O_CREAT | O_EXCL, 0755);
	if (to < 0)
		err(1, "%s", path);

	do
		copied = sendfile(to, from, NULL, 1 << 20);
	while (copied > 0);
	must(!copied);
	must(!close(to));
	close(from);
}

/* The copies stay in $SCRATCH for the next target. None is open for writing. */
static int open_copy(int index)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/libcopy%d.so", getenv("SCRATCH") ?: ".", index);
	if (access(path, F_OK))
		copy_library(path);
	fd = open(path, O_RDONLY);
	must(fd >= 0);
	return fd;
}

/* The files take turns, so that neighbours have nothing in common. */
static void add_mappings(int count, int files, int spacers)
{
	int *fds = calloc(files, sizeof(*fds));

	must(fds);
	for (int i = 0; i < files; i++)
		fds[i] = open_copy(i);
	/* Otherwise writeback would start in the middle of a measurement. */
	must(!syncfs(fds[0]));

	for (int i = 0; i < count; i++) {
		map_page(fds[i % files], PROT_READ | PROT_EXEC);
		for (int j = 0; j < spacers; j++)
			map_page(fds[0], PROT_READ);
	}
	free(fds);
}

/* @shape is "burn", "none", or THREADS,TEXT_MAPPINGS,FILES[,DATA_MAPPINGS_BETWEEN]. */
pid_t target_start(const char *shape)
{
	int threads = 1, mappings = 0, files = 1, spacers = 0, ready[2];
	bool burn = !strcmp(shape, "burn");
	char byte = 0;
	pid_t pid;

	if (!strcmp(shape, "none"))
		return 0;
	if (!burn && sscanf(shape, "%d,%d,%d,%d", &threads, &mappings, &files, &spacers) < 3)
		errx(2, "no target '%s'", shape);

	must(!pipe(ready));
	pid = fork_helper();
	if (!pid) {
		if (mappings)
			add_mappings(mappings, files, spacers);
		add_threads(threads - 1);
		must(write(ready[1], &byte, 1) == 1);
		if (burn)
			probe_burn((char *[]){ "3600" });
		idle(NULL);
	}

	close(ready[1]);
	if (read(ready[0], &byte, 1) != 1)
		errx(1, "the target did not start");
	close(ready[0]);
	return pid;
}

void target_stop(pid_t pid)
{
	if (pid)
		must(!kill(pid, SIGKILL) && waitpid(pid, NULL, 0) == pid);
}

/* Four functions that call one another at random: some 20,000 distinct stacks. */
static unsigned long descend(unsigned long seed, int depth);

#define STEP(n)								\
static __attribute__((noinline)) unsigned long step##n(unsigned long seed, int depth) \
{									\
	for (int i = 0; i < 100; i++)					\
		seed = seed * 6364136223846793005UL + 2 * (n) + 1;	\
	return depth ? descend(seed, depth - 1) + (n) : seed;		\
}

STEP(0) STEP(1) STEP(2) STEP(3)

static unsigned long descend(unsigned long seed, int depth)
{
	static unsigned long (*const steps[])(unsigned long, int) = {
		step0, step1, step2, step3,
	};

	return steps[(seed >> 24) % ARRAY_SIZE(steps)](seed, depth);
}

int probe_burn(char **argv)
{
	double end = now(CLOCK_PROCESS_CPUTIME_ID) + atof(argv[0]) * 1e9;
	unsigned long seed = 1;

	while (now(CLOCK_PROCESS_CPUTIME_ID) < end) {
		for (int i = 0; i < 10000; i++)
			seed = descend(seed, 6);
	}
	return 0;
}
