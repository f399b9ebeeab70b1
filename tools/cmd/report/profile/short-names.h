/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* C++ and Rust names without their template arguments and parameters. */
#ifndef MMAP3_CMD_REPORT_PROFILE_SHORT_NAMES_H
#define MMAP3_CMD_REPORT_PROFILE_SHORT_NAMES_H

#include "cli/cli.h"

/* For "std::vector<int>::push_back(std::pair<int, int>&)" */
enum name_form {
	NAME_FULL,
	/* "std::vector<...>::push_back(std::pair<...>&)" */
	NAME_WITH_PARAMETERS,
	/* "std::vector<...>::push_back(...)" */
	NAME_SHORT,
	/* "std::vector::push_back", which is what people type */
	NAME_BARE,
};

/* For the caller to free */
char *name_in_form(const char *name, enum name_form form);
/* The length of @list up to the first comma or line break that is no part of a name */
size_t first_name_length(const char *list);

#endif /* MMAP3_CMD_REPORT_PROFILE_SHORT_NAMES_H */
