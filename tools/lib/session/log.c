// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Passing messages to the caller's log function. */
#include <stdarg.h>
#include <stdio.h>

#include "internal.h"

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
