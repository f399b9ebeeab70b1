// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>

#include "access.h"
#include "cpus.h"

#define CPU_DIR		"/sys/devices/system/cpu"

bool mmap3_cpu_list_next(const char **list, unsigned long *first, unsigned long *last)
{
	char *end;

	if (!isdigit((unsigned char)**list))
		return false;
	*first = strtoul(*list, &end, 10);
	*last = *first;
	if (end[0] == '-' && isdigit((unsigned char)end[1]))
		*last = strtoul(end + 1, &end, 10);
	if (*first > *last || *last >= MAX_CPUS || (*end && (*end != ',' || !end[1])))
		return false;
	*list = end + !!*end;
	return true;
}

bool mmap3_cpu_list_has(const char *list, unsigned long cpu)
{
	unsigned long first, last;

	while (mmap3_cpu_list_next(&list, &first, &last))
		if (first <= cpu && cpu <= last)
			return true;
	return false;
}

void mmap3_sys_present_cpus(char list[CPU_LIST_SIZE])
{
	mmap3_sys_read_string(mmap3_sys_open(CPU_DIR "/present"), list, CPU_LIST_SIZE);
}

size_t mmap3_sys_nr_possible_cpus(void)
{
	char possible[CPU_LIST_SIZE];
	const char *list = possible;
	unsigned long first, last;
	size_t nr = 0;

	mmap3_sys_read_string(mmap3_sys_open(CPU_DIR "/possible"), possible, sizeof(possible));
	while (mmap3_cpu_list_next(&list, &first, &last))
		nr += last - first + 1;
	return nr;
}

void mmap3_sys_count_cpus(__u32 *configured, __u32 *online)
{
	*configured = sysconf(_SC_NPROCESSORS_CONF);
	*online = sysconf(_SC_NPROCESSORS_ONLN);
}

/* A CPU that cannot be taken offline has no such file. */
bool mmap3_sys_cpu_is_offline(int cpu)
{
	long long online = 1;

	mmap3_sys_read_number(mmap3_sys_open(CPU_DIR "/cpu%d/online", cpu), &online);
	return !online;
}

/* The kernel creates this directory, with a new inode number, each time the CPU comes online. */
__u64 mmap3_sys_cpu_hotplug_id(int cpu)
{
	struct stat st;

	return mmap3_sys_stat(&st, CPU_DIR "/cpu%d/topology", cpu) ? 1 : st.st_ino;
}
