// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * A second thread for a parent that forks. While it is awake it changes the
 * address space every few microseconds. It has the higher priority, so even on
 * one CPU it takes mmap_lock as soon as fork() has copied the mappings.
 */
#include <pthread.h>
#include <semaphore.h>

#include "probe.h"

#define PAUSE_US	20

static sem_t woken;
static bool awake;

static void *sibling(void *page)
{
	run_realtime(2);
	for (;;) {
		must(!sem_wait(&woken));
		while (__atomic_load_n(&awake, __ATOMIC_RELAXED)) {
			must(!mprotect(page, page_size, PROT_NONE));
			must(!mprotect(page, page_size, PROT_READ));
			usleep(PAUSE_US);
		}
	}
	return NULL;
}

/* The thread sleeps until sibling_wake(). */
void sibling_start(void)
{
	void *page = mmap(NULL, page_size, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_t thread;

	must(page != MAP_FAILED);
	must(!sem_init(&woken, 0, 0));
	must(!pthread_create(&thread, NULL, sibling, page));
	/* Let it start, and take its priority. */
	sched_yield();
}

void sibling_wake(void)
{
	__atomic_store_n(&awake, true, __ATOMIC_RELAXED);
	must(!sem_post(&woken));
}

void sibling_rest(void)
{
	__atomic_store_n(&awake, false, __ATOMIC_RELAXED);
}
