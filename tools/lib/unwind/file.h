/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* All that it takes to unwind through one ELF file. Addresses are the linker's. */
#ifndef MMAP3_UNWIND_FILE_H
#define MMAP3_UNWIND_FILE_H

#include "names/symfile.h"
#include "rule.h"

/* Copy what is needed from a file and its debug file, of which one may be closed. NULL without memory. */
struct unwind_file *mmap3_unwind_file_new(const struct image *image, const struct image *debug);
/* Takes NULL. */
void mmap3_unwind_file_free(struct unwind_file *file);
/* Whether two files give every address the same rule. Both may be NULL. */
bool mmap3_unwind_file_equal(const struct unwind_file *a, const struct unwind_file *b);

/*
 * The rule at @addr, which lives as long as @file; or NULL without memory. With
 * @return_address, @addr is one less than that. @symfile has the file's symbols.
 */
const struct rule *mmap3_unwind_file_rule(struct unwind_file *file, const struct symfile *symfile,
					  const struct arch *arch, __u64 addr, bool return_address);

#endif /* MMAP3_UNWIND_FILE_H */
