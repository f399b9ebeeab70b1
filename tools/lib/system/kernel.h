/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The running kernel: its identity, modules, vDSO and perf settings. */
#ifndef MMAP3_SYSTEM_KERNEL_H
#define MMAP3_SYSTEM_KERNEL_H

#include <limits.h>
#include <sys/utsname.h>

#include "base/build-id.h"

#define BOOT_ID_SIZE	40

int mmap3_sys_uname(struct utsname *uts);
/* The random UUID of this boot. It is empty if it cannot be read. */
void mmap3_sys_boot_id(char boot_id[BOOT_ID_SIZE]);
/* On failure @id is empty. */
int mmap3_sys_kernel_build_id(struct build_id *id);
/* Sets @path and returns it. */
const char *mmap3_sys_kallsyms_path(char path[PATH_MAX]);

/* The sysctl kernel.perf_event_@name. On failure *@value is unchanged. */
int mmap3_sys_perf_setting(const char *name, long long *value);

/* The caller's own vDSO, as an ELF image in memory, or NULL */
const void *mmap3_sys_vdso(size_t *size);

/**
 * struct loaded_module - a line of /proc/modules
 * @addr: 0 if addresses are hidden from the caller
 * @addr_text: the rest of the line from the space before the address, or ""
 */
struct loaded_module {
	const char *name, *addr_text;
	__u64 addr, size;
};

/* Returns the first nonzero result of @fn. A kernel without the list has no modules. */
int mmap3_sys_for_each_module(int (*fn)(const struct loaded_module *module, void *ctx), void *ctx);
/* Only an ID of 20 bytes, which is what the kernel's build gives a module, is read. */
int mmap3_sys_module_build_id(const char *name, struct build_id *id);

#endif /* MMAP3_SYSTEM_KERNEL_H */
