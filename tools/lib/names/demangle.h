/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* C++ and Rust names as their programmers write them. */
#ifndef MMAP3_NAMES_DEMANGLE_H
#define MMAP3_NAMES_DEMANGLE_H

/* A string for the caller to free, or NULL if @name is not mangled or memory has run out. */
char *mmap3_demangle(const char *name);

#endif /* MMAP3_NAMES_DEMANGLE_H */
