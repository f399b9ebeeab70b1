// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Any bytes as a JIT compiler's map. */
#include "names/perf-map.h"
#include "lookups.h"

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	int fd = file_of(data, size);
	struct symtab tab = {};

	if (!mmap3_perf_map_read(&tab, fd))
		check_lookups(&tab);
	mmap3_symtab_release(&tab);
	close(fd);
	return 0;
}
