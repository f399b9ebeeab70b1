/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Passing a session's messages to the caller's log function. In the macros, @s is the session. */
#ifndef MMAP3_SESSION_LOG_H
#define MMAP3_SESSION_LOG_H

#include <mmap3/session.h>

#include "util.h"

void mmap3_session_log(const struct mmap3_session_opts *opts, enum mmap3_log_level level,
		       const char *fmt, ...) __printf(3, 4);

#define session_warn(s, ...)	mmap3_session_log(&(s)->opts, MMAP3_LOG_WARNING, __VA_ARGS__)
#define session_info(s, ...)	mmap3_session_log(&(s)->opts, MMAP3_LOG_INFO, __VA_ARGS__)

/* Log an error and evaluate to @err, which is read first, in case it is -errno. */
#define session_fail(s, err, ...) ({					\
	int err_ = (err);						\
									\
	mmap3_session_log(&(s)->opts, MMAP3_LOG_ERROR, __VA_ARGS__);	\
	err_;								\
})

#define session_no_memory(s)	session_fail(s, -ENOMEM, "out of memory")
#define session_gave_up(s)	session_fail(s, -EINTR, "interrupted before sampling had started")

#endif /* MMAP3_SESSION_LOG_H */
