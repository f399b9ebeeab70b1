// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <dirent.h>

#include "access.h"
#include "cpus.h"
#include "pmus.h"

int mmap3_sys_pmu_type(const char *pmu, __u32 *type)
{
	long long value;
	int err = mmap3_sys_read_number(mmap3_sys_open(PMU_DIR "/%s/type", pmu), &value);

	if (!err)
		*type = value;
	return err;
}

bool mmap3_sys_pmu_format(const char *pmu, const char *term, char *buf, size_t size)
{
	int fd = mmap3_sys_open(PMU_DIR "/%s/format/%s", pmu, term);

	return mmap3_sys_read_string(fd, buf, size) > 0;
}

bool mmap3_sys_pmu_alias(const char *pmu, const char *name, char *buf, size_t size)
{
	int fd = mmap3_sys_open(PMU_DIR "/%s/events/%s", pmu, name);

	return mmap3_sys_read_string(fd, buf, size) > 0;
}

bool mmap3_sys_pmu_has_cpus(const char *pmu)
{
	struct stat st;

	return !mmap3_sys_stat(&st, PMU_DIR "/%s/cpus", pmu);
}

bool mmap3_sys_pmu_covers(const char *pmu, int cpu)
{
	char list[CPU_LIST_SIZE];

	return mmap3_sys_read_string(mmap3_sys_open(PMU_DIR "/%s/cpus", pmu), list, sizeof(list)) < 0 ||
	       mmap3_cpu_list_has(list, cpu);
}

static int is_core_pmu(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && mmap3_sys_pmu_has_cpus(entry->d_name);
}

int mmap3_sys_core_pmus(__u32 **types)
{
	struct dirent **entries;
	char path[PATH_MAX];
	int nr, err;

	*types = NULL;
	mmap3_sys_path(path, PMU_DIR);
	nr = scandir(path, &entries, is_core_pmu, alphasort);
	if (nr < 0)
		return -errno;

	*types = calloc(nr + 1, sizeof(**types));
	err = *types ? 0 : -ENOMEM;
	for (int i = 0; i < nr; i++) {
		if (!err && nr > 1)
			err = mmap3_sys_pmu_type(entries[i]->d_name, &(*types)[i]);
		free(entries[i]);
	}
	free(entries);
	return err ? err : nr;
}

int mmap3_sys_tracepoint_id(const char *system, const char *name, __u64 *id)
{
	int fd = mmap3_sys_open(TRACING_DIR "/events/%s/%s/id", system, name);
	long long value;
	int err = mmap3_sys_read_number(fd, &value);

	if (!err)
		*id = value;
	return err;
}
