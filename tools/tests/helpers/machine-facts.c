// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Prints what system/ reads of the machine that a recording would not show. */
#include <stdio.h>

#include "system/cpus.h"
#include "system/memory.h"
#include "system/pmus.h"

int main(void)
{
	__u32 *types;
	int nr = mmap3_sys_core_pmus(&types);

	fputs("core PMUs:", stdout);
	for (int i = 0; i < nr; i++)
		printf(" %u", types[i]);
	free(types);

	fputs("\noffline:", stdout);
	for (size_t cpu = 0; cpu < mmap3_sys_nr_possible_cpus(); cpu++)
		if (mmap3_sys_cpu_is_offline(cpu))
			printf(" %zu", cpu);
	printf("\navailable: %llu\n", mmap3_sys_memory_available());
	return 0;
}
