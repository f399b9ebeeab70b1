/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* How much memory is left. */
#ifndef MMAP3_SYSTEM_MEMORY_H
#define MMAP3_SYSTEM_MEMORY_H

#include "util.h"

/*
 * The bytes that the caller could still allocate, on the machine and under the limits
 * of its memory cgroup and those above it. The result is huge if none of them is known.
 */
__u64 mmap3_sys_memory_available(void);

#endif /* MMAP3_SYSTEM_MEMORY_H */
