// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "log.h"
#include "perf-event.h"

void mmap3_session_log(const struct mmap3_session_opts *opts, enum mmap3_log_level level,
		       const char *fmt, ...)
{
	char message[PATH_MAX + 2 * REASON_SIZE];
	va_list args;

	if (!opts->log)
		return;
	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);
	opts->log(opts->log_ctx, level, message);
}
