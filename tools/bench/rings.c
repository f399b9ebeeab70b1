// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* One pinned producer and one ring on each CPU: the time for a record on all of them. */
#include <pthread.h>

#include "probe.h"

#define MAX_ROUNDS	32

struct shared {
	pthread_barrier_t barrier;
	struct tally tallies[];
};

static void produce_round(struct listener *l, int library, int records, struct tally *tally)
{
	for (int i = 0; i < records; i++) {
		must(!munmap(map_page(library, PROT_READ | PROT_EXEC), page_size));
		if (i % 256 == 255)
			listener_drain(l, tally);
	}
	listener_drain(l, tally);
}

/* The first round is not timed. It warms the caches, and its records are counted. */
static void produce(struct shared *shared, int cpu, const char *kind, int records, int rounds)
{
	struct listener l;
	int library;

	enter_root();
	library = open_library();
	pin(cpu);
	listener_open(&l, kind, -1, cpu, false);

	shared->tallies[cpu].pid = getpid();
	produce_round(&l, library, records, &shared->tallies[cpu]);
	pthread_barrier_wait(&shared->barrier);

	while (rounds--) {
		pthread_barrier_wait(&shared->barrier);
		produce_round(&l, library, records, NULL);
		pthread_barrier_wait(&shared->barrier);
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

static struct shared *share(int cpus)
{
	pthread_barrierattr_t attr;
	struct shared *shared;

	shared = mmap(NULL, sizeof(*shared) + cpus * sizeof(shared->tallies[0]),
		      PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	must(shared != MAP_FAILED);
	pthread_barrierattr_init(&attr);
	pthread_barrierattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	must(!pthread_barrier_init(&shared->barrier, &attr, cpus + 1));
	return shared;
}

/* The producers wait at the first barrier until the clock has been read. */
static double time_round(struct shared *shared)
{
	double start = now(CLOCK_MONOTONIC);

	pthread_barrier_wait(&shared->barrier);
	pthread_barrier_wait(&shared->barrier);
	return now(CLOCK_MONOTONIC) - start;
}

int probe_rings(char **argv)
{
	struct sigaction action = { .sa_sigaction = child_ended,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	int cpus = atoi(argv[0]), records = atoi(argv[2]), rounds = atoi(argv[3]);
	struct shared *shared;
	struct tally *poorest;

	if (cpus < 1 || records < 1 || rounds < 1 || rounds > MAX_ROUNDS)
		errx(2, "the counts must be positive, with at most %d rounds", MAX_ROUNDS);

	shared = share(cpus);
	must(!sigaction(SIGCHLD, &action, NULL));
	for (int cpu = 0; cpu < cpus; cpu++) {
		if (!fork_helper())
			produce(shared, cpu, argv[1], records, repeats * rounds);
	}
	pthread_barrier_wait(&shared->barrier);

	for (int i = 0; i < repeats; i++) {
		double times[MAX_ROUNDS];

		for (int round = 0; round < rounds; round++)
			times[round] = time_round(shared);
		result(lower_quartile(times, rounds) / records / cpus);
	}

	poorest = shared->tallies;
	for (int cpu = 0; cpu < cpus; cpu++) {
		reap(-1);
		if (shared->tallies[cpu].ids < poorest->ids)
			poorest = &shared->tallies[cpu];
	}
	tally_print(poorest);
	return 0;
}
