/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The wording that all formats share. A result that is not const is the caller's to free. */
#ifndef MMAP3_CMD_REPORT_PROFILE_LABELS_H
#define MMAP3_CMD_REPORT_PROFILE_LABELS_H

#include "profile.h"
#include "short-names.h"


const char *object_path(const struct object *object);
/* The last part of its path */
const char *object_name(const struct object *object);
bool object_is_kernel(const struct object *object);
/* Whether its name is one of C++ or Rust, which has shorter forms */
bool has_long_name(const struct function *function);
/* The name of a function that has one, with its aliases */
char *named_label(const struct function *function, enum name_form form);
/* Give each function its short label. Overloads keep their parameters. */
void shorten_labels(struct profile *p);
char *stack_comm(const struct stack *stack);
/* An archive has these two as its recording had them: the name, and when it was last written, or 0. */
const char *recording_name(const struct profile *p);
__u64 recording_date(const struct profile *p);
/* One line on how many samples there are, and how many are doubtful, unresolved or lost */
char *profile_summary(const struct profile *p);
char *unresolved_line(const struct profile *p, const struct unresolved *unresolved);

#endif /* MMAP3_CMD_REPORT_PROFILE_LABELS_H */
