/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The source for the kernel and its modules: a copy of kallsyms, or a vmlinux. */
#ifndef MMAP3_SYMBOLIZE_KERNEL_SOURCE_H
#define MMAP3_SYMBOLIZE_KERNEL_SOURCE_H

#include <pthread.h>

#include "names/kallsyms.h"
#include "source.h"

/* The running kernel's list, read by a @thread. While that is @started, the rest is its own. */
struct early_list {
	pthread_t thread;
	bool considered, started;
	int fd, err;
	struct kallsyms list;
	struct symtab tab, owners;
};

/**
 * struct kernel_source
 * @owners: the module of each function that is in one
 * @status: why there is no @symfile
 * @ref_addr: the address in @symfile of the symbol whose address the recording gives
 * @same_boot: @symfile has the addresses of the recorded boot, and the modules
 * @live: it is the running kernel's list, and so may be much later than the recording
 * @archived: it is from an archive, which then knows the modules that were loaded at that time
 * @checked_module: the last module that was found to be still the recorded one
 */
struct kernel_source {
	struct symfile *symfile;
	struct symtab owners;
	const struct mmap3_file *checked_module;
	enum mmap3_symbol_status status;
	__u64 ref_addr;
	bool same_boot, live, archived, searched;
	struct early_list early;
};

/* An address in @map will be looked up later. */
void mmap3_kernel_source_prepare(struct kernel_source *source, struct finder *finder, const struct mmap3_map *map);
int mmap3_kernel_source_lookup(struct kernel_source *source, struct finder *finder,
			       const struct query *query, struct source_result *result);
void mmap3_kernel_source_release(struct kernel_source *source);

#endif /* MMAP3_SYMBOLIZE_KERNEL_SOURCE_H */
