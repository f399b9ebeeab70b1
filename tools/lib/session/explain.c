// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Messages, and the causes behind the kernel's terse errors. */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "internal.h"

#define PARANOID	"kernel.perf_event_paranoid"

void mmap3_session_log(const struct mmap3_session *s, enum mmap3_log_level level,
		       const char *fmt, ...)
{
	char message[PATH_MAX + 2 * REASON_SIZE];
	va_list args;

	if (!s->opts.log)
		return;
	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);
	s->opts.log(s->opts.log_ctx, level, message);
}

static const char *__printf(2, 3) say(char why[REASON_SIZE], const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(why, REASON_SIZE, fmt, args);
	va_end(args);
	return why;
}

static const char *explain_denial(const struct perf_event_attr *attr, pid_t pid,
				  char why[REASON_SIZE])
{
	int needed = pid == -1 ? 0 : attr->exclude_kernel ? 2 : 1;
	long long level;

	/* What works on the recorder itself was denied for the target's sake. */
	if (pid > 0 && !mmap3_perf_try(attr))
		return say(why, "%s; run as its user or as root",
			   "it is another user's, or not dumpable (setuid, PR_SET_DUMPABLE)");
	if (mmap3_read_number(&level, "/proc/sys/kernel/perf_event_paranoid"))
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
	mmap3_read_number(&per_cpu, "/proc/sys/kernel/perf_event_mlock_kb");
	return say(why, "%s (%lld KiB per CPU) plus ulimit -l (%llu KiB); %s",
		   "that exceeds the locked-memory limit, kernel.perf_event_mlock_kb", per_cpu,
		   (unsigned long long)limit.rlim_cur / 1024,
		   "raise either, or use smaller rings (-m)");
}
