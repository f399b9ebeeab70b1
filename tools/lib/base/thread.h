/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The library's own threads. */
#ifndef MMAP3_BASE_THREAD_H
#define MMAP3_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

#include "clock.h"

/*
 * pthread_create() with all signals blocked in the new thread, so that the
 * program's handlers never run there. Returns 0 or a negative errno.
 */
static inline int start_thread(pthread_t *thread, const pthread_attr_t *attr, void *(*fn)(void *),
			       void *arg)
{
	sigset_t all, old;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(thread, attr, fn, arg);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return -err;
}

/* Returns true if the thread has ended within @ms, which is less than a second. */
static inline bool join_within(pthread_t thread, int ms)
{
	struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_nsec += ms * NSEC_PER_MSEC;
	until.tv_sec += until.tv_nsec / NSEC_PER_SEC;
	until.tv_nsec %= NSEC_PER_SEC;
	return !pthread_timedjoin_np(thread, NULL, &until);
}

#endif /* MMAP3_BASE_THREAD_H */
