/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Conventions of libmmap3. Functions that can fail return a negative errno.
 * The library prints nothing and has no global state; one thread at a time may
 * use a handle. A struct that the caller allocates begins with its own size,
 * so that it can grow. A struct that the library allocates may grow at its end.
 */
#ifndef MMAP3_COMMON_H
#define MMAP3_COMMON_H

#include <stdbool.h>
#include <stddef.h>

#include <perf_mmap3.h>

#define MMAP3_API __attribute__((visibility("default")))

#define MMAP3_VERSION "0.2.0"

#endif /* MMAP3_COMMON_H */
