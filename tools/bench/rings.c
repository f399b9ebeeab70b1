// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* One pinned producer and one ring on each CPU: the time for a record on all of them. */
#include <pthread.h>

#include "probe.h"

/* The lower quartile of these is one in which an emulator had the host to itself. */
#define ROUNDS	32

static void produce(int cpu, const char *kind, int records, pthread_barrier_t *barrier)
{
	struct listener l;
	int library;

	enter_root();
	library = open_library();
	pin(cpu);
	listener_open(&l, kind, -1, cpu);

	for (int round = 0; round < repeats * ROUNDS; round++) {
		pthread_barrier_wait(barrier);
		for (int i = 0; i < records; i++) {
			must(!munmap(map_page(library, PROT_READ | PROT_EXEC), page_size));
			if (!(i % 256))
				listener_drain(&l, NULL);
		}
		pthread_barrier_wait(barrier);
	}

	listener_check(&l, true);
	_exit(0);
}

/* A producer that failed would leave the others at the barrier. */
static void child_ended(int sig, siginfo_t *info, void *context)
{
	if (info->si_status)
		_exit(1);
}

int probe_rings(char **argv)
{
	struct sigaction action = { .sa_sigaction = child_ended,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	int cpus = atoi(argv[0]), records = atoi(argv[2]);
	pthread_barrierattr_t attr;
	pthread_barrier_t *barrier;

	barrier = mmap(NULL, sizeof(*barrier), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	must(barrier != MAP_FAILED && !sigaction(SIGCHLD, &action, NULL));
	pthread_barrierattr_init(&attr);
	pthread_barrierattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	must(!pthread_barrier_init(barrier, &attr, cpus + 1));

	for (int cpu = 0; cpu < cpus; cpu++) {
		if (!fork_helper())
			produce(cpu, argv[1], records, barrier);
	}

	/* The producers wait at the first barrier until the clock has been read. */
	for (int i = 0; i < repeats; i++) {
		double times[ROUNDS];

		for (int round = 0; round < ROUNDS; round++) {
			times[round] = -now(CLOCK_MONOTONIC);
			pthread_barrier_wait(barrier);
			pthread_barrier_wait(barrier);
			times[round] += now(CLOCK_MONOTONIC);
		}
		result(lower_quartile(times, ROUNDS) / records / cpus);
	}

	while (cpus--)
		reap(-1);
	return 0;
}
