// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Takes one measurement for tools/bench/run, $BENCH_REPEATS times, and prints
 * the values on one line, and then NAME=COUNT for what the output held. Times
 * are in nanoseconds, which are instructions under scripts/vm --icount.
 */
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>

#include "probe.h"

long page_size;
int repeats = 3;

double now(clockid_t clock)
{
	struct timespec ts;

	must(!clock_gettime(clock, &ts));
	return ts.tv_sec * 1e9 + ts.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The value that @fraction of them are below. */
double quantile(double *values, int nr, double fraction)
{
	qsort(values, nr, sizeof(*values), compare);
	return values[(int)(nr * fraction)];
}

double lower_quartile(double *values, int nr)
{
	return quantile(values, nr, 0.25);
}

void result(double value)
{
	printf(" %.1f", value);
	fflush(stdout);
}

/* A value of a further quantity that the same run measures. */
void named_result(const char *name, double value)
{
	printf(" %s+=%.1f", name, value);
	fflush(stdout);
}

void fact(const char *name, __u64 value)
{
	printf(" %s=%llu", name, value);
	fflush(stdout);
}

/* A fork() whose child does not outlive the probe. */
pid_t fork_helper(void)
{
	pid_t pid = fork();

	must(pid >= 0);
	if (!pid)
		must(!prctl(PR_SET_PDEATHSIG, SIGKILL));
	return pid;
}

void reap(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, 0) > 0);
	if (status)
		errx(1, "a child ended with status %#x", status);
}

void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(!sched_setaffinity(0, sizeof(set), &set));
}

/* A real-time task is not preempted by its own child, or by the kernel's workers. */
void run_realtime(int priority)
{
	struct sched_param param = { .sched_priority = priority };

	if (sched_setscheduler(0, SCHED_FIFO, &param))
		err(1, "cannot get a real-time priority");
}

/* $BENCH_ROOT has copies of the programs' files, on the filesystem to be measured. */
void enter_root(void)
{
	const char *root = getenv("BENCH_ROOT");

	if (!root)
		return;
	must(!chroot(root));
	must(!chdir("/"));
}

int open_unread_library(void)
{
	static const char *path;
	int fd;

	if (!path)
		path = getenv("BENCH_LIBRARY");
	if (!path)
		errx(2, "BENCH_LIBRARY is not set");
	fd = open(path, O_RDONLY);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

/* Open $BENCH_LIBRARY and read its headers, as glibc's loader does. */
int open_library(void)
{
	int fd = open_unread_library();
	char headers[832];

	must(read(fd, headers, sizeof(headers)) == sizeof(headers));
	return fd;
}

/* Always the first page, so that neighbours never merge. */
void *map_page(int fd, int prot)
{
	void *p = mmap(NULL, page_size, prot, MAP_PRIVATE, fd, 0);

	must(p != MAP_FAILED);
	return p;
}

static int probe_enter(char **argv)
{
	enter_root();
	execv(argv[0], argv);
	err(127, "%s", argv[0]);
}

static const struct {
	const char *name, *usage;
	int args;
	int (*run)(char **argv);
} probes[] = {
	{ "cost",	"OPERATION LISTENER [COMMAND...]",	2, probe_cost },
	{ "rings",	"CPUS LISTENER RECORDS ROUNDS",		4, probe_rings },
	{ "whole",	"TARGET METRIC COMMAND...",		3, probe_whole },
	{ "startup",	"TARGET COMMAND...",			2, probe_startup },
	{ "sample",	"EVENT WAY cpu|no-cpu",			3, probe_sample },
	{ "open",	"",					0, probe_open },
	{ "describe",	"TARGET METHOD",			2, probe_describe },
	{ "attach",	"TARGET time|memory",			2, probe_attach },
	{ "burn",	"SECONDS",				1, probe_burn },
	{ "grow",	"WORKLOAD COUNT",			2, probe_grow },
	{ "enter",	"COMMAND...",				1, probe_enter },
	{ "now",	"",					0, probe_now },
};

int main(int argc, char **argv)
{
	const char *count = getenv("BENCH_REPEATS");
	static char output[BUFSIZ];
	size_t i;

	/* A buffer from malloc() would add a mapping at the first result. */
	setvbuf(stdout, output, _IOFBF, sizeof(output));
	page_size = sysconf(_SC_PAGESIZE);
	if (count)
		repeats = atoi(count);

	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		if (argc >= probes[i].args + 2 && !strcmp(argv[1], probes[i].name)) {
			int status = probes[i].run(argv + 2);

			putchar('\n');
			return status;
		}
	}

	for (i = 0; i < ARRAY_SIZE(probes); i++)
		fprintf(stderr, "usage: probe %s %s\n", probes[i].name, probes[i].usage);
	return 2;
}
