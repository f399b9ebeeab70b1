/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The machine's CPUs, from /sys/devices/system/cpu. */
#ifndef MMAP3_SYSTEM_CPUS_H
#define MMAP3_SYSTEM_CPUS_H

#include "util.h"

#define MAX_CPUS	65536
#define CPU_LIST_SIZE	4096

/*
 * Take the first "N" or "N-M" off a list such as "0,2-3". Returns false at the end
 * of the list, or where it is malformed.
 */
bool mmap3_cpu_list_next(const char **list, unsigned long *first, unsigned long *last);

bool mmap3_cpu_list_has(const char *list, unsigned long cpu);

/* The list of CPUs that are installed, whether online or not. It is empty without /sys. */
void mmap3_sys_present_cpus(char list[CPU_LIST_SIZE]);
/* How many CPUs the machine could have after hotplug. It is 0 without /sys. */
size_t mmap3_sys_nr_possible_cpus(void);
/* The two counts that perf stores in a recording, from the C library */
void mmap3_sys_count_cpus(__u32 *configured, __u32 *online);

bool mmap3_sys_cpu_is_offline(int cpu);
/*
 * A nonzero number that changes whenever the CPU goes offline or comes online. It
 * also reveals that both happened between two calls, as they do in a suspend.
 */
__u64 mmap3_sys_cpu_hotplug_id(int cpu);

#endif /* MMAP3_SYSTEM_CPUS_H */
