/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The names of functions in BTF, the type information that comes with a BPF program. */
#ifndef MMAP3_NAMES_BTF_H
#define MMAP3_NAMES_BTF_H

#include "util.h"

/* The name of the function with the type ID @id in the @size bytes at @btf, or NULL */
const char *mmap3_btf_function_name(const void *btf, size_t size, __u32 id);

#endif /* MMAP3_NAMES_BTF_H */
