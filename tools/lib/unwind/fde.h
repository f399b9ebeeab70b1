/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Handing one function's part of an unwind table to libdw.
 *
 * libdw trusts a table: a few bytes can make it allocate gigabytes. So it does not get the
 * file. It gets a small one in memory, with the instructions of one FDE that have been
 * checked. In that file the function starts at the address 0.
 */
#ifndef MMAP3_UNWIND_FDE_H
#define MMAP3_UNWIND_FDE_H

#include <elfutils/libdw.h>

#include "arch.h"
#include "base/bytes.h"
#include "names/eh-frame.h"

/* @work is the most that libdw spends on one address, in the units of a rule store. */
struct fde {
	Dwarf_CFI *cfi;
	Elf *elf;
	struct bytes file;
	__u64 work;
};

/* Returns -EBADMSG if the instructions are damaged or exceed a limit. Close it in any case. */
int mmap3_fde_open(struct fde *fde, const struct arch *arch, const struct frame_program *program,
		   __u64 function_size);
void mmap3_fde_close(struct fde *fde);

#endif /* MMAP3_UNWIND_FDE_H */
