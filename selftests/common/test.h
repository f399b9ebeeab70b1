/* SPDX-License-Identifier: GPL-2.0 */
/* All that a test includes: the harness, the helpers, and the ways to skip. */
#ifndef PERF_MMAP3_TEST_H
#define PERF_MMAP3_TEST_H

#include "abi.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "kselftest_harness.h"

#include "elf_file.h"
#include "event.h"
#include "listener.h"
#include "scratch.h"
#include "space.h"
#include "util.h"

/* Seconds. Meant to catch a hang, even on a busy emulator with KASAN. */
#define SLOW_TIMEOUT	600
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	300

/* Skip the rest of a test or fixture setup if @why is not NULL. */
#define SKIP_IF(why) do {					\
	const char *why__ = (why);				\
								\
	if (why__)						\
		SKIP(return, "%s", why__);			\
} while (0)

#define REQUIRE_EVENT(what)	SKIP_IF(event_missing(what))
#define REQUIRE_FIXES()		SKIP_IF(fixes_missing())
#define REQUIRE_ROOT()		SKIP_IF(geteuid() ? "needs root" : NULL)
#define REQUIRE_CONSENT()	\
	SKIP_IF(may_disturb() ? NULL : "disturbs the machine, and MMAP3_DISTURB is not 1")

/* An address as a record holds it. */
static inline __u64 addr_of(const void *ptr)
{
	return (uintptr_t)ptr;
}

#endif
