// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The recording session as a program uses it: on itself, with structs of other sizes. */
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <mmap3/mmap3.h>

#include "tap.h"

#define PAGES 64

static char last_error[256];
static char *memory;

static void keep_error(void *ctx, enum mmap3_log_level level, const char *message)
{
	if (level == MMAP3_LOG_ERROR)
		snprintf(ctx, sizeof(last_error), "%s", message);
}

static void *fault_and_stop(void *session)
{
	for (long i = 0; i < PAGES; i++)
		memory[i * getpagesize()] = 1;
	mmap3_session_stop(session);
	return NULL;
}

static int count_faults(const char *path)
{
	const struct mmap3_record *r;
	struct mmap3_reader *reader;
	int ret, faults = 0;

	tap_require(!mmap3_reader_open(path, NULL, &reader));
	while ((ret = mmap3_reader_next(reader, &r)) > 0)
		faults += r->type == PERF_RECORD_SAMPLE &&
			  r->sample.addr - (uintptr_t)memory < PAGES * (__u64)getpagesize();
	mmap3_reader_close(reader);
	return ret ?: faults;
}

static int lowest_free_fd(void)
{
	int fd = dup(STDOUT_FILENO);

	close(fd);
	/* cppcheck-suppress deallocret ; only the number matters */
	return fd;
}

static void test_own_process(const struct mmap3_session_opts *opts)
{
	struct mmap3_session_stats stats = { .sz = offsetof(typeof(stats), lost), .lost = 77 };
	int free_fd = lowest_free_fd();
	struct mmap3_session *session;
	pthread_t thread;

	tap_require(!mmap3_session_open(opts, &session));
	tap_is(mmap3_session_run(session), -EINVAL, "run comes after start");
	tap_require(!mmap3_session_start(session));
	tap_is(mmap3_session_start(session), -EALREADY, "a session starts once");
	tap_require(!pthread_create(&thread, NULL, fault_and_stop, session));
	tap_is(mmap3_session_run(session), 0, "another thread can stop it");
	pthread_join(thread, NULL);
	tap_ok(!mmap3_session_stats(session, &stats) && stats.bytes && stats.lost == 77,
	       "shorter statistics are filled as far as they go");
	mmap3_session_close(session);

	tap_is(count_faults(opts->output), PAGES, "the recording has the thread's faults");
	tap_is(lowest_free_fd(), free_fd, "the descriptors are closed");
}

int main(void)
{
	char path[] = "/tmp/mmap3-session.XXXXXX";
	struct mmap3_session *session;
	pid_t pid = getpid();
	struct {
		struct mmap3_session_opts opts;
		__u64 future;
	} newer = {
		.opts = {
			.sz = sizeof(newer), .flags = MMAP3_SESSION_DATA, .output = path,
			.events = "page-faults:u", .period = 1, .pids = &pid, .nr_pids = 1,
			.log = keep_error, .log_ctx = last_error,
		},
		.future = 1,
	};

	tap_is(mmap3_session_open(NULL, &session), -EINVAL, "no options, no target");
	tap_is(mmap3_session_open(&newer.opts, &session), -E2BIG, "an option from the future");
	newer.future = 0;
	newer.opts.ring_pages = 3;
	tap_ok(mmap3_session_open(&newer.opts, &session) == -EINVAL && !session &&
	       strstr(last_error, "power of two"), "a bad option is explained");
	newer.opts.ring_pages = 0;

	if (mmap3_probe(MMAP3_FEATURE_EVENTS, last_error, sizeof(last_error))) {
		tap_skip("recording", last_error);
		return tap_done();
	}
	memory = mmap(NULL, PAGES * getpagesize(), PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	tap_require(memory != MAP_FAILED && !close(mkstemp(path)));
	madvise(memory, PAGES * getpagesize(), MADV_NOHUGEPAGE);
	test_own_process(&newer.opts);
	unlink(path);
	return tap_done();
}
