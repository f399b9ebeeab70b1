// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Everything that goes to stderr: errors, warnings and the progress line. */
#include <stdarg.h>
#include <unistd.h>

#include "cli.h"
#include "clock.h"

#define PROGRESS_DELAY_MS	500
#define PROGRESS_PERIOD_MS	100

const char *cmd_name;

static bool progress_visible;

void progress_clear(void)
{
	if (progress_visible)
		fputs("\r\033[K", stderr);
	progress_visible = false;
}

void progress_show(const char *what, __u64 done, __u64 total)
{
	__u64 now = clock_ns(CLOCK_MONOTONIC_COARSE) / NSEC_PER_MSEC;
	static __u64 due;

	if (!due)
		due = isatty(STDERR_FILENO) ? now + PROGRESS_DELAY_MS : ~0ULL;
	if (now < due)
		return;
	due = now + PROGRESS_PERIOD_MS;

	if (total)
		fprintf(stderr, "\r%s: %.0f%%\033[K", what, 100.0 * done / total);
	else
		fprintf(stderr, "\r%s: %llu\033[K", what, done);
	progress_visible = true;
}

static void __printf(1, 0) say(const char *fmt, va_list args)
{
	char text[8192], *rest = text;

	/* Format first, while errno still has the caller's value for %m. */
	vsnprintf(text, sizeof(text), fmt, args);
	progress_clear();
	fprintf(stderr, "mmap3%s%s: ", cmd_name ? " " : "", cmd_name ?: "");
	while (rest) {
		put_text(stderr, strsep(&rest, "\n"));
		fputs(rest ? "\n  " : "\n", stderr);
	}
}

#define SAY(fmt) do {			\
	va_list args;			\
					\
	va_start(args, fmt);		\
	say(fmt, args);			\
	va_end(args);			\
} while (0)

void cmd_warn(const char *fmt, ...)
{
	SAY(fmt);
}

int cmd_error(const char *fmt, ...)
{
	SAY(fmt);
	return EXIT_FAILURE;
}

int cmd_usage_error(const char *fmt, ...)
{
	SAY(fmt);
	fprintf(stderr, "Try 'mmap3 %s%s--help'.\n", cmd_name ?: "", cmd_name ? " " : "");
	return EXIT_USAGE;
}
