/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* TAP for C tests: any number of tap_ok() and tap_skip(), then return tap_done(). */
#ifndef MMAP3_TAP_H
#define MMAP3_TAP_H

#include <stdarg.h>
#include <stdio.h>

#include "util.h"

static int tap_count, tap_failed;

static inline bool __printf(2, 3) tap_ok(bool ok, const char *fmt, ...)
{
	va_list args;

	tap_failed += !ok;
	printf("%sok %d - ", ok ? "" : "not ", ++tap_count);
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');
	fflush(stdout);
	return ok;
}

static inline bool tap_is(long long got, long long want, const char *name)
{
	if (!tap_ok(got == want, "%s", name))
		printf("# got %lld, want %lld\n", got, want);
	return got == want;
}

static inline void tap_skip(const char *name, const char *reason)
{
	tap_ok(true, "%s # SKIP %s", name, reason);
}

/* For set-up that the test cannot do without. */
#define tap_require(cond) do {								\
	if (!(cond)) {									\
		printf("Bail out! %s:%d: %s (errno: %m)\n", __FILE__, __LINE__, #cond);	\
		exit(1);								\
	}										\
} while (0)

static inline int tap_done(void)
{
	printf("1..%d\n", tap_count);
	return tap_failed != 0;
}

#endif /* MMAP3_TAP_H */
