// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The causes behind the terse errors of perf_event_open() and of mapping a ring. */
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>

#include "perf-event.h"
#include "system/kernel.h"

#define PARANOID	"kernel.perf_event_paranoid"

static const char *__printf(2, 3) say(char why[REASON_SIZE], const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(why, REASON_SIZE, fmt, args);
	va_end(args);
	return why;
}

/* The highest perf_event_paranoid at which an unprivileged user may open the event */
static int level_needed(const struct perf_event_attr *attr, pid_t pid)
{
	if (pid == -1)
		return 0;
	return attr->exclude_kernel ? 2 : 1;
}

static const char *explain_denial(const struct perf_event_attr *attr, pid_t pid,
				  char why[REASON_SIZE])
{
	int needed = level_needed(attr, pid);
	long long level;

	/* If the event can be opened on the recorder itself, the target is the cause. */
	if (pid > 0 && !mmap3_perf_try(attr))
		return say(why, "%s; run as its user or as root",
			   "it is another user's, or not dumpable (setuid, PR_SET_DUMPABLE)");
	if (mmap3_sys_perf_setting("paranoid", &level))
		return say(why, "permission denied; it takes CAP_PERFMON or %s=%d",
			   PARANOID, needed);
	/* Level 3 is Debian's, and CAP_PERFMON does not get past it. */
	if (level > needed)
		return say(why, "%s is %lld; run as root or with %s, or: sysctl %s=%d", PARANOID,
			   level, level > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON", PARANOID, needed);
	return say(why, "denied although %s is %lld; %s", PARANOID, level,
		   "allow perf_event_open() in the seccomp filter or security policy");
}

const char *mmap3_explain_open(int err, const struct perf_event_attr *attr, pid_t pid,
			       char why[REASON_SIZE])
{
	struct rlimit limit = {};

	switch (-err) {
	case EACCES:
	case EPERM:
		return explain_denial(attr, pid, why);
	case ENOSYS:
		return say(why, "perf_event_open() is missing; %s",
			   "the kernel needs CONFIG_PERF_EVENTS, and a sandbox must allow it");
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return say(why, "this machine has no such counter, %s; try cpu-clock",
			   "as in a virtual machine without a PMU");
	case EOPNOTSUPP:
		return say(why, "the PMU cannot sample it%s; try cpu-clock",
			   attr->precise_ip ? " that precisely" : "");
	case EINVAL:
		return say(why, "the kernel rejects the event, its modifiers or its period");
	case EBUSY:
		return say(why, "another profiler has the PMU to itself; stop it or try cpu-clock");
	case ESRCH:
		return say(why, "no such process");
	case EMFILE:
		getrlimit(RLIMIT_NOFILE, &limit);
		return say(why, "the limit of %llu open files is too low; raise it (ulimit -n)",
			   (unsigned long long)limit.rlim_cur);
	default:
		return say(why, "%s", strerror(-err));
	}
}

const char *mmap3_explain_ring(int err, char why[REASON_SIZE])
{
	struct rlimit limit = {};
	long long per_cpu = 516;

	if (err != -EPERM)
		return say(why, "%s; use smaller rings (-m)", strerror(-err));
	getrlimit(RLIMIT_MEMLOCK, &limit);
	mmap3_sys_perf_setting("mlock_kb", &per_cpu);
	return say(why, "%s (%lld KiB per CPU) plus ulimit -l (%llu KiB); %s",
		   "that exceeds the locked-memory limit, kernel.perf_event_mlock_kb", per_cpu,
		   (unsigned long long)limit.rlim_cur / 1024,
		   "raise either, or use smaller rings (-m)");
}
