/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Which functions the user means by the name of a symbol or a file. */
#ifndef MMAP3_CMD_REPORT_PROFILE_MATCH_H
#define MMAP3_CMD_REPORT_PROFILE_MATCH_H

#include "profile.h"

/*
 * Set the elements of @matched, which has one for each function, for those that @name means.
 * If there is none, these say so in the name of @option, and return false.
 */
bool match_symbol(const struct profile *p, const char *option, const char *name, bool *matched);
bool match_file(const struct profile *p, const char *option, const char *name, bool *matched);

#endif /* MMAP3_CMD_REPORT_PROFILE_MATCH_H */
