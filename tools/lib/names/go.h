/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The table of functions that Go's runtime needs, and that its programs keep when stripped. */
#ifndef MMAP3_NAMES_GO_H
#define MMAP3_NAMES_GO_H

#include "elf-symbols.h"

/* Add the functions of a Go program, and nothing for another. Fails only with -ENOMEM. */
int mmap3_go_read_functions(const struct image *image, struct elf_names *names);

#endif /* MMAP3_NAMES_GO_H */
