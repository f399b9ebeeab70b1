/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Opening and reading the files in /proc and /sys, for the rest of system/.
 *
 * If the environment has MMAP3_FAKE_MACHINE=DIR, every such path is taken below
 * DIR. That lets a test describe a machine that it does not have.
 */
#ifndef MMAP3_SYSTEM_ACCESS_H
#define MMAP3_SYSTEM_ACCESS_H

#include "base/files.h"
#include "base/lines.h"
#include "base/pids.h"

/* The directory of the made-up machine, or NULL on the real one */
const char *mmap3_sys_fake_root(void);

/* These take an absolute path as a format, and return a negative errno on failure. */
int mmap3_sys_path(char path[PATH_MAX], const char *fmt, ...) __printf(2, 3);
int mmap3_sys_stat(struct stat *st, const char *fmt, ...) __printf(2, 3);
int mmap3_sys_open(const char *fmt, ...) __printf(1, 2);

/*
 * The readers take a result of mmap3_sys_open(). They close the descriptor, or
 * return the error if it is one.
 */

/* One read() of at most @size bytes. Returns how many it got. */
int mmap3_sys_read_bytes(int fd, void *buf, size_t size);
/* The same as a string, without a final newline. It is empty on failure. */
int mmap3_sys_read_string(int fd, char *buf, size_t size);
/* The decimal number with which the file begins, or 0 if it begins with a word */
int mmap3_sys_read_number(int fd, long long *value);
/* The whole file, as a string for the caller to free. It is NULL on failure. */
int mmap3_sys_read_text(int fd, char **text);
/* As mmap3_for_each_line() */
int mmap3_sys_read_lines(int fd, line_fn fn, void *ctx);
/* Add the pids that a file lists, or those that name the entries of a directory. */
int mmap3_sys_read_pids(int fd, struct pid_set *set);
int mmap3_sys_list_pids(int fd, struct pid_set *set);

#endif /* MMAP3_SYSTEM_ACCESS_H */
