// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * One call of PERF_EVENT_IOC_SNAPSHOT, made so that the user can always interrupt it.
 *
 * A signal ends the kernel's waits for locks, but only a fatal one ends the read
 * of a file. So a call that may read is made by a thread that can be left behind.
 */
#include "base/thread.h"
#include "internal.h"

#define STACK_SIZE	(256 * 1024)
/* How often to look whether the session was stopped, and how long a call then still gets */
#define STEP_MS		250
#define WARN_AT_STEP	7
/* A read of files is given up after this many, and the page cache has to do. */
#define LAST_STEP	40

/*
 * The thread sets @let_go when it is done, and the session when it stops waiting.
 * If the session was first, the thread frees the call and its buffer.
 */
struct call {
	struct perf_event_snapshot request;
	int fd, err;
	bool let_go;
};

static void free_call(struct call *call)
{
	close_fd(&call->fd);
	free(call);
}

static void *make_call(void *arg)
{
	struct call *call = arg;

	if (TEMP_FAILURE_RETRY(ioctl(call->fd, PERF_EVENT_IOC_SNAPSHOT, &call->request)))
		call->err = -errno;
	if (__atomic_exchange_n(&call->let_go, true, __ATOMIC_ACQ_REL)) {
		free((void *)(uintptr_t)call->request.buf);
		free_call(call);
	}
	return NULL;
}

static int start_call(pthread_t *thread, struct call *call)
{
	pthread_attr_t attr;
	int err;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	err = start_thread(thread, &attr, make_call, call);
	pthread_attr_destroy(&attr);
	return err;
}

/* Returns false if the thread was left behind, and now owns @call and its buffer. */
static bool wait_for(const struct mmap3_session *s, pthread_t thread, struct call *call)
{
	for (int step = 1; ; step++) {
		bool last = session_interrupted(s) || step >= LAST_STEP;

		if (join_within(thread, STEP_MS))
			return true;
		if (last && !__atomic_exchange_n(&call->let_go, true, __ATOMIC_ACQ_REL))
			break;
		if (step == WARN_AT_STEP)
			session_warn(s, "the snapshot is waiting, perhaps for a file system: %s",
				     "--no-read-files takes build IDs from the page cache only");
	}
	pthread_detach(thread);
	return false;
}

static int call_here(const struct mmap3_session *s, struct perf_event_snapshot *request)
{
	while (ioctl(s->rings[0].fd, PERF_EVENT_IOC_SNAPSHOT, request)) {
		if (errno != EINTR || session_interrupted(s))
			return -errno;
	}
	return 0;
}

int mmap3_snapshot_call(struct mmap3_session *s, struct perf_event_snapshot *request)
{
	struct call *call;
	pthread_t thread;
	int err;

	if (!(request->flags & PERF_SNAPSHOT_READ_FILES))
		return call_here(s, request);
	call = malloc(sizeof(*call));
	if (!call)
		return -ENOMEM;
	*call = (struct call){ .request = *request, .fd = fcntl(s->rings[0].fd, F_DUPFD_CLOEXEC, 0) };
	if (call->fd < 0 || start_call(&thread, call)) {
		free_call(call);
		return call_here(s, request);
	}

	if (!wait_for(s, thread, call)) {
		s->snapshot_buf = NULL;
		return session_interrupted(s) ? -EINTR : -ETIMEDOUT;
	}
	*request = call->request;
	err = call->err;
	free_call(call);
	return err;
}
