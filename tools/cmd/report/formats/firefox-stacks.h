/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The Firefox Profiler's tables of stacks, frames, functions and libraries, which all threads share. */
#ifndef MMAP3_CMD_REPORT_FORMATS_FIREFOX_STACKS_H
#define MMAP3_CMD_REPORT_FORMATS_FIREFOX_STACKS_H

#include "firefox-json.h"

struct firefox_stacks;

struct firefox_stacks *firefox_stacks_new(struct firefox *ff);
void firefox_stacks_free(struct firefox_stacks *stacks);
/* The row in the stack table for an index in &profile.stacks */
__u32 firefox_stack_row(const struct firefox_stacks *stacks, __u32 stack);

/* The member "categories" of the meta data */
void firefox_put_categories(const struct firefox_stacks *stacks);
/* The members "libs" and "shared". The latter has the strings, so nothing may follow that adds one. */
void firefox_put_shared(const struct firefox_stacks *stacks);

#endif /* MMAP3_CMD_REPORT_FORMATS_FIREFOX_STACKS_H */
