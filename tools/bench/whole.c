// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The cost of a whole command, run against a target. */
#include <fcntl.h>
#include <sys/stat.h>

#include "probe.h"

#define WINDOWS		12
#define WINDOW_US	500000

struct usage {
	double cpu, own, wall, rss, per_kib;
};

/*
 * A hypervisor may have taken back the free pages, and faulting them in costs
 * several times the write. Leave used ones at the head of the free lists.
 */
static void warm_free_pages(int mib)
{
	static char block[1 << 20];
	int fd = open(".", O_TMPFILE | O_WRONLY, 0600);

	for (int i = 0; i < mib; i++)
		must(write(fd, block, sizeof(block)) > 0);
	close(fd);
}

/* Watch a recorder that is past its start. */
static double cpu_per_kib(pid_t pid, const char *output)
{
	double costs[WINDOWS], cpu = 0, size = 0;
	clockid_t clock;
	struct stat st;
	int nr = 0;

	must(output && !clock_getcpuclockid(pid, &clock));
	usleep(WINDOW_US);
	for (int i = -1; i < WINDOWS; i++) {
		double used;

		warm_free_pages(32);
		usleep(WINDOW_US);
		used = now(clock);
		must(!stat(output, &st));
		/* A window without a write is part of the next. */
		if (i >= 0 && st.st_size == size)
			continue;
		if (i >= 0)
			costs[nr++] = (used - cpu) / (st.st_size - size);
		cpu = used;
		size = st.st_size;
	}
	if (!nr)
		errx(1, "nothing was written to %s", output);
	return lower_quartile(costs, nr) * 1024;
}

static double cpu_time_of(pid_t pid)
{
	clockid_t clock;

	must(!clock_getcpuclockid(pid, &clock));
	return now(clock);
}

/* A process's clock can be read until the process is reaped. */
static double cpu_time_at_exit(pid_t pid)
{
	siginfo_t info;

	must(!waitid(P_PID, pid, &info, WEXITED | WNOWAIT));
	return cpu_time_of(pid);
}

static struct usage run(const char *metric, char **argv)
{
	bool counted = !strcmp(metric, "cpu");
	double before = counted ? cgroup_cpu_time() : 0;
	struct usage usage = { };
	struct command command;
	struct rusage ru;

	/* A recorder that keeps thousands of files fills this much of the page cache. */
	if (!strcmp(metric, "own"))
		warm_free_pages(512);
	command = command_start(argv, counted);

	if (!strcmp(metric, "per-kib"))
		usage.per_kib = cpu_per_kib(command.pid, command_output(argv));
	if (!strcmp(metric, "own"))
		usage.own = cpu_time_at_exit(command.pid);
	usage.wall = command_wait(command, &ru);
	usage.rss = ru.ru_maxrss * 1024.0;
	if (counted)
		usage.cpu = cgroup_cpu_time() - before;
	return usage;
}

/* METRIC is cpu (all threads, io_uring's workers too), own (less the children), wall, rss or per-kib. */
static double measure(const char *metric, char **argv, struct tally *tally)
{
	struct usage usage = run(metric, argv);
	const char *output = command_output(argv);

	if (output && tally)
		tally_recording(tally, output);
	/* The next run would spend time on it. */
	if (output)
		must(!unlink(output));

	if (!strcmp(metric, "per-kib"))
		return usage.per_kib;
	if (!strcmp(metric, "cpu"))
		return usage.cpu;
	if (!strcmp(metric, "own"))
		return usage.own;
	if (!strcmp(metric, "wall"))
		return usage.wall;
	if (!strcmp(metric, "rss"))
		return usage.rss;
	errx(2, "no metric '%s'", metric);
}

int probe_whole(char **argv)
{
	pid_t target = target_start(argv[0]);
	struct tally tally = { .pid = target, .distinct = target };
	char **command = argv + 2;
	double busy;

	command_aim(command, target);
	if (!strcmp(argv[1], "cpu"))
		cgroup_create();

	/* The first run warms the caches. The last one's recording is counted. */
	measure(argv[1], command, NULL);
	for (int i = 1; i < repeats; i++)
		result(measure(argv[1], command, NULL));
	busy = -cpu_time_of(target);
	result(measure(argv[1], command, &tally));
	busy += cpu_time_of(target);

	tally_print(&tally);
	/* A busy host gives the target less time, and so fewer samples. */
	if (!strcmp(argv[0], "burn"))
		fact("sample_rate", tally.samples * 1e9 / busy);

	target_stop(target);
	return 0;
}
