/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
#ifndef BENCH_PROBE_H
#define BENCH_PROBE_H

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <perf_mmap3.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))

/* A probe that goes on after a failed call would measure the wrong thing. */
#define must(ok)	do { if (!(ok)) err(1, "%s", #ok); } while (0)

extern long page_size;
extern int repeats;

/* probe.c */
double now(clockid_t clock);
double quantile(double *values, int nr, double fraction);
double lower_quartile(double *values, int nr);
void result(double value);
void named_result(const char *name, double value);
void fact(const char *name, __u64 value);
pid_t fork_helper(void);
void reap(pid_t pid);
void pin(int cpu);
void run_realtime(int priority);
void enter_root(void);
int open_unread_library(void);
int open_library(void);
void *map_page(int fd, int prot);

/* tally.c */
struct tally {
	/* Only this process's records count, if it is not 0. */
	pid_t pid;
	/* Count an address once: a recorder may take two snapshots of an idle process. */
	bool distinct;
	void *addresses;
	/* Mappings of files, those with a build ID, and a checksum of the IDs. */
	__u64 mappings, ids, id_sum;
	/* Mappings flagged PERF_FILE_ID_UNSTABLE, and those that a fork repeated. */
	__u64 unstable, inherited;
	__u64 unmaps, forks, comms, threads;
	__u64 samples, sample_bytes;
};

void tally_mapping(struct tally *tally, const char *name, const __u8 *id, size_t id_size);
void tally_record(struct tally *tally, const struct perf_event_header *header);
void tally_records(struct tally *tally, const char *records, size_t size);
void tally_recording(struct tally *tally, const char *path);
void tally_print(const struct tally *tally);

/* listener.c */
#define RING_PAGES	1024

struct listener {
	int fd;
	struct perf_event_mmap_page *ring;
};

void listener_attr(struct perf_event_attr *attr, const char *kind);
int event_open(struct perf_event_attr *attr, pid_t pid, int cpu);
void listener_open(struct listener *l, const char *kind, pid_t pid, int cpu, bool disabled);
void listener_spread(struct listener *l, struct perf_event_attr *attr, const char *way, pid_t pid);
void listener_drain(struct listener *l, struct tally *tally);
void listener_check(struct listener *l, bool expect_records);

/* cgroup.c */
void cgroup_create(void);
void cgroup_join(void);
double cgroup_cpu_time(void);

/* command.c */
struct command {
	const char *name;
	double start;
	pid_t pid;
	int log;
};

const char *command_output(char **argv);
void command_aim(char **argv, pid_t target);
struct command command_start(char **argv, bool in_cgroup);
double command_wait(struct command command, struct rusage *usage);

/* memory.c */
struct kernel_memory {
	/* Bytes in whole pages: unreclaimable slabs, vmalloc and per-CPU memory. */
	double pages;
	/* Bytes in slab objects, which shows changes that are smaller than a slab. */
	double objects;
	/* The number of perf events. */
	double events;
};

double system_bytes(const char *name);
struct kernel_memory kernel_memory(void);

/* sibling.c */
void sibling_start(void);
void sibling_wake(void);
void sibling_rest(void);

/* target.c */
pid_t target_start(const char *shape);
void target_stop(pid_t pid);

int probe_cost(char **argv);
int probe_rings(char **argv);
int probe_whole(char **argv);
int probe_startup(char **argv);
int probe_now(char **argv);
int probe_sample(char **argv);
int probe_open(char **argv);
int probe_describe(char **argv);
int probe_attach(char **argv);
int probe_burn(char **argv);
int probe_grow(char **argv);

#endif
