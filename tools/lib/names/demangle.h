/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Names of C++, Rust, D, Ada and OCaml as their programmers write them. */
#ifndef MMAP3_NAMES_DEMANGLE_H
#define MMAP3_NAMES_DEMANGLE_H

#include <stdbool.h>

/*
 * A string for the caller to free, or NULL if @name is not mangled or memory has run out.
 * Ada's names look like C's, so they are demangled only with @ada.
 */
char *mmap3_demangle(const char *name, bool ada);

#endif /* MMAP3_NAMES_DEMANGLE_H */
