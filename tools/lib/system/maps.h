/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A process's mappings, and the ways in which /proc leads to the files behind them. */
#ifndef MMAP3_SYSTEM_MAPS_H
#define MMAP3_SYSTEM_MAPS_H

#include <limits.h>
#include <sys/types.h>

#include "util.h"

/* A line of /proc/PID/maps. @prot and @flags are as for mmap(), and @name may be empty. */
struct proc_mapping {
	__u64 start, end, pgoff, ino;
	__u32 maj, min;
	__u32 prot, flags;
	char *name;
};

/* The whole of a thread's maps file, for the caller to free */
int mmap3_proc_read_maps(pid_t tid, char **text);
/* @mapping->name points into @line. Returns false for a malformed or an unwanted line. */
bool mmap3_proc_parse_mapping(char *line, bool executable_only, struct proc_mapping *mapping);

/* Find the first mapping that ends above @addr, without its name, or return -ENOENT. */
int mmap3_proc_find_mapping(pid_t pid, __u64 addr, struct proc_mapping *mapping);
int mmap3_proc_find_own_mapping(__u64 addr, struct proc_mapping *mapping);

/* Each of these sets @path and returns it. */

/* The mapped file itself, even if it was deleted. Opening it needs privilege. */
const char *mmap3_proc_map_file_path(char path[PATH_MAX], pid_t pid,
				     const struct proc_mapping *mapping);
/* The absolute path @name in the process's mount namespace and root directory */
const char *mmap3_proc_root_path(char path[PATH_MAX], pid_t pid, const char *name);
/* The process's program, even if it was deleted */
const char *mmap3_proc_exe_path(char path[PATH_MAX], pid_t pid);

/*
 * For each descriptor that the process has of a file called @name, pass @fn a path that
 * reopens it. Stops when @fn returns true.
 */
void mmap3_proc_for_each_open(pid_t pid, const char *name, bool (*fn)(const char *path, void *ctx),
			      void *ctx);

#endif /* MMAP3_SYSTEM_MAPS_H */
