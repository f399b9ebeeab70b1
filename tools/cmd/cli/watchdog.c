// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * The last resort against a silent hang. The library guards the paths that a recording names,
 * but the user's own files can stall too, and any file can in the middle of a read. A thread
 * notices when the main one sleeps in the kernel without a break, and says what for.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "cli.h"
#include "clock.h"

/*
 * A recorder may sleep for a second in its ordinary work, and a wait must be announced within
 * two. Between those bounds the steps are as long as can be, since each costs the recorder CPU time.
 */
#define STEP_MS			600
#define STALLED_AFTER_MS	(2 * STEP_MS)
#define DEADLINE_MS		30000
#define STACK_SIZE		(128 * 1024)

/* @serial changes with each activity. */
static struct activity {
	const char *what, *name;
	enum wait_limit limit;
	unsigned int serial;
} activity;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static clockid_t main_cpu;
static volatile sig_atomic_t signalled;

void watchdog_signal(void)
{
	signalled = 1;
}

/* A handler cannot run while its thread sleeps in a file system, so the signal stays pending. */
static bool wants_to_end(void)
{
	sigset_t pending;

	sigpending(&pending);
	return signalled || sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
	       sigismember(&pending, SIGHUP);
}

/* Waiting for a CPU uses no CPU time either. The state is that of the main thread. */
static bool main_is_asleep(void)
{
	int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
	char line[64] = "";
	const char *end;

	if (fd < 0)
		return false;
	end = read(fd, line, sizeof(line) - 1) > 0 ? strrchr(line, ')') : NULL;
	close(fd);
	return end && (starts_with(end, ") S") || starts_with(end, ") D"));
}

static void act(const struct activity *now, int asleep, unsigned int *announced)
{
	if (wants_to_end() || (asleep >= DEADLINE_MS && now->limit == WAIT_WITH_DEADLINE))
		_exit(cmd_error("gave up waiting for %s%s", now->what, now->name));
	if (*announced != now->serial) {
		*announced = now->serial;
		cmd_warn("waiting for %s%s", now->what, now->name);
	}
}

static void *watch(void *unused)
{
	unsigned int announced = 0;
	__u64 used = 0;

	for (int asleep = 0; ; usleep(STEP_MS * 1000)) {
		__u64 before = used;

		used = clock_ns(main_cpu);
		asleep = used == before ? asleep + STEP_MS : 0;
		if (asleep >= STALLED_AFTER_MS && !main_is_asleep())
			asleep = 0;
		if (asleep < STALLED_AFTER_MS || pthread_mutex_trylock(&lock))
			continue;
		if (activity.what)
			act(&activity, asleep, &announced);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

/* Without the thread, the command works all the same. */
static void start(void)
{
	pthread_attr_t attr;
	sigset_t all, old;
	pthread_t thread;

	pthread_getcpuclockid(pthread_self(), &main_cpu);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	pthread_create(&thread, &attr, watch, NULL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_attr_destroy(&attr);
}

void may_wait_for(const char *what, const char *name, enum wait_limit limit)
{
	if (!activity.serial)
		start();
	pthread_mutex_lock(&lock);
	activity = (struct activity){ what, name, limit, activity.serial + 1 };
	pthread_mutex_unlock(&lock);
}

void may_wait_for_file(const char *path)
{
	struct stat st;

	may_wait_for("the file system of ", path, WAIT_WITH_DEADLINE);
	if (!stat(path, &st) && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode))
		may_wait_for("the other end of ", path, WAIT_WITHOUT_DEADLINE);
}
