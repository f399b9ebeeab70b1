// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The sentence that says what went wrong with a recording. */
#include <stdarg.h>
#include <stdio.h>

#include "internal.h"

void mmap3_damage(struct mmap3_reader *r, const char *fmt, ...)
{
	va_list args;

	if (r->damaged || r->error)
		return;
	r->damaged = true;
	va_start(args, fmt);
	vsnprintf(r->message, sizeof(r->message), fmt, args);
	va_end(args);
}

void mmap3_malformed(struct mmap3_reader *r, __u32 type)
{
	r->stats.malformed++;
	mmap3_damage(r, "damaged: a malformed %s record was skipped",
		     mmap3_record_name(type) ?: "unknown");
}

int mmap3_fail(struct mmap3_reader *r, int err, const char *fmt, ...)
{
	va_list args;

	if (r->error)
		return r->error;
	va_start(args, fmt);
	vsnprintf(r->message, sizeof(r->message), fmt, args);
	va_end(args);
	r->error = err;
	return err;
}

const char *mmap3_reader_error(const struct mmap3_reader *r)
{
	return r->message;
}
