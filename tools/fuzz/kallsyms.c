// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Any bytes as /proc/kallsyms, with or without its modules. */
#include "names/kallsyms.h"
#include "lookups.h"

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	struct symtab tab = {}, owners = {};
	struct kallsyms list = { .tab = &tab, .owners = size % 2 ? &owners : NULL, .ref = "_text" };
	int fd = file_of(data, size);

	if (!mmap3_kallsyms_read(&list, fd)) {
		check_lookups(&tab);
		check_lookups(&owners);
	}
	mmap3_symtab_release(&tab);
	mmap3_symtab_release(&owners);
	close(fd);
	return 0;
}
