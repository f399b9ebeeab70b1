/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What kind of code a mapping holds, judging by its record alone. */
#ifndef MMAP3_FIND_KIND_H
#define MMAP3_FIND_KIND_H

#include <limits.h>

#include <mmap3/reader.h>

enum code_kind {
	CODE_FILE,
	CODE_VDSO,
	/* Anonymous memory, whose code a JIT compiler has generated */
	CODE_JIT,
	CODE_KERNEL,
	CODE_MODULE,
	/* A function that the kernel has generated, and named in a record */
	CODE_KSYMBOL,
};

enum code_kind mmap3_kind_of_code(const struct mmap3_file *file);

/* Also true for any file without a build ID: some runtimes keep their code in a file. */
bool mmap3_may_hold_jit_code(const struct mmap3_file *file);
/* True only for anonymous memory, and for a memfd without a build ID. */
bool mmap3_likely_holds_jit_code(const struct mmap3_file *file);

/* The kernel appends " (deleted)" to the path of a file that has been unlinked. */
bool mmap3_was_deleted(const struct mmap3_file *file);
void mmap3_undeleted_path(const struct mmap3_file *file, char path[PATH_MAX]);

#endif /* MMAP3_FIND_KIND_H */
