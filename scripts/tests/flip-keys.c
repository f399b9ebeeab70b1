// SPDX-License-Identifier: GPL-2.0
/* Flips a static key in the scheduler for some seconds, while two tasks keep switching. */
#include <err.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SECONDS 8

/* It lasts as long as the guest. */
static void relay(int from, int to)
{
	pid_t pid = fork();
	char byte;

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return;
	while (read(from, &byte, 1) == 1 && write(to, &byte, 1) == 1)
		;
	_exit(1);
}

int main(void)
{
	struct perf_event_attr attr = {
		.size	= sizeof(attr),
		.type	= PERF_TYPE_SOFTWARE,
		.config	= PERF_COUNT_SW_CONTEXT_SWITCHES,
	};
	time_t end = time(NULL) + SECONDS;
	int ping[2], pong[2];

	if (pipe(ping) || pipe(pong) || write(ping[1], "", 1) != 1)
		err(1, "pipe");
	relay(ping[0], pong[1]);
	relay(pong[0], ping[1]);

	for (unsigned int i = 0; time(NULL) < end; i++) {
		int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

		if (fd < 0)
			err(1, "perf_event_open");
		if (i % 2)
			usleep(200);
		close(fd);
	}
	return 0;
}
