// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The cost of a whole command, run against a target. */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "probe.h"

struct usage {
	double cpu, wall, rss, start;
};

static double nanoseconds(struct timeval tv)
{
	return tv.tv_sec * 1e9 + tv.tv_usec * 1e3;
}

/* The command's messages are shown only if it fails. */
static struct usage run(char **argv)
{
	int out = memfd_create("out", 0), log = memfd_create("log", 0), status;
	double begin = now(CLOCK_MONOTONIC), end;
	char text[2048] = "";
	struct rusage ru;
	pid_t pid;

	must(out >= 0 && log >= 0);
	pid = fork_helper();
	if (!pid) {
		must(dup2(out, 1) == 1 && dup2(log, 2) == 2);
		execvp(argv[0], argv);
		err(127, "%s", argv[0]);
	}
	must(wait4(pid, &status, 0, &ru) == pid);
	end = now(CLOCK_MONOTONIC);

	must(pread(status ? log : out, text, sizeof(text) - 1, 0) >= 0);
	if (status)
		errx(1, "%s ended with status %#x:\n%s", argv[0], status, text);
	close(out);
	close(log);

	return (struct usage){
		.cpu	= nanoseconds(ru.ru_utime) + nanoseconds(ru.ru_stime),
		.wall	= end - begin,
		.rss	= ru.ru_maxrss * 1024.0,
		.start	= atof(text) - begin,
	};
}

/* Remove the last run's output, which the next would spend time on. Return its size. */
static double take_output(char **argv)
{
	struct stat st;

	while (*argv && strcmp(*argv, "-o"))
		argv++;
	if (!*argv || stat(argv[1], &st))
		return 0;
	must(!unlink(argv[1]));
	return st.st_size;
}

/* From the difference of two lengths, the last argument, so that start-up cancels out. */
static double cpu_per_kib(char **argv)
{
	char **last = argv;
	double cpu, bytes;

	while (last[1])
		last++;

	*last = "0.5";
	cpu = -run(argv).cpu;
	bytes = -take_output(argv);
	*last = "4";
	cpu += run(argv).cpu;
	bytes += take_output(argv);
	return cpu / bytes * 1024;
}

/*
 * METRIC is cpu (all threads, io_uring's workers too), wall, rss, per-kib, or
 * start: until a "probe now" that the command runs. PID stands for the target's.
 */
static double measure(const char *metric, char **argv)
{
	struct usage usage;

	if (!strcmp(metric, "per-kib"))
		return cpu_per_kib(argv);

	usage = run(argv);
	take_output(argv);
	if (!strcmp(metric, "cpu"))
		return usage.cpu;
	if (!strcmp(metric, "wall"))
		return usage.wall;
	if (!strcmp(metric, "rss"))
		return usage.rss;
	if (!strcmp(metric, "start"))
		return usage.start;
	errx(2, "no metric '%s'", metric);
}

int probe_whole(char **argv)
{
	pid_t target = target_start(argv[0]);
	static char pid[16];

	snprintf(pid, sizeof(pid), "%d", target);
	for (char **arg = argv + 2; *arg; arg++) {
		if (!strcmp(*arg, "PID"))
			*arg = pid;
	}

	measure(strcmp(argv[1], "per-kib") ? argv[1] : "cpu", argv + 2);
	for (int i = 0; i < repeats; i++)
		result(measure(argv[1], argv + 2));

	target_stop(target);
	return 0;
}
