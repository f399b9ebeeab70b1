/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The sources of events that /sys lists: PMUs and tracepoints. Errors are negative errnos. */
#ifndef MMAP3_SYSTEM_PMUS_H
#define MMAP3_SYSTEM_PMUS_H

#include "util.h"

/* Messages name these directories too. */
#define PMU_DIR		"/sys/bus/event_source/devices"
#define TRACING_DIR	"/sys/kernel/tracing"

/* The value of attr.type that selects the PMU */
int mmap3_sys_pmu_type(const char *pmu, __u32 *type);
/* Which bits a term sets, as in "config:0-7". Returns false if the PMU has no such term. */
bool mmap3_sys_pmu_format(const char *pmu, const char *term, char *buf, size_t size);
/* The terms that a named event stands for, as in "event=0x3c". False if there is none. */
bool mmap3_sys_pmu_alias(const char *pmu, const char *name, char *buf, size_t size);

/*
 * Returns the number of PMUs that each serve one kind of core. If there are several, as on
 * a hybrid machine, *@types has their types in order of name. The caller always frees it.
 */
int mmap3_sys_core_pmus(__u32 **types);

/* Whether the PMU lists the CPUs that it counts on, as that of a kind of core does */
bool mmap3_sys_pmu_has_cpus(const char *pmu);
/* Whether it counts on @cpu. A PMU without such a list counts on all. */
bool mmap3_sys_pmu_covers(const char *pmu, int cpu);

/* The value of attr.config that selects the tracepoint */
int mmap3_sys_tracepoint_id(const char *system, const char *name, __u64 *id);

#endif /* MMAP3_SYSTEM_PMUS_H */
