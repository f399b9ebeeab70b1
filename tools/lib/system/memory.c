// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdio.h>

#include "access.h"
#include "cgroup.h"
#include "memory.h"

/* The files of one version of the memory controller, and its page cache keys in memory.stat */
struct controller {
	const char *limit, *usage, *active, *inactive;
};

static const struct controller controllers[] = {
	{ "memory.max", "memory.current", "\nactive_file ", "\ninactive_file " },
	{ "memory.limit_in_bytes", "memory.usage_in_bytes", "\ntotal_active_file ",
	  "\ntotal_inactive_file " },
};

/* @text may be NULL. */
static __u64 number_after(const char *text, const char *key, __u64 otherwise)
{
	const char *at = text ? strstr(text, key) : NULL;

	return at ? strtoull(at + strlen(key), NULL, 10) : otherwise;
}

static __u64 available_on_machine(void)
{
	char *text;
	__u64 kib;

	mmap3_sys_read_text(mmap3_sys_open("/proc/meminfo"), &text);
	kib = number_after(text, "\nMemAvailable:", ~0ULL / 1024);
	free(text);
	return kib * 1024;
}

/* The page cache counts as available, since the kernel reclaims it. */
static __u64 available_in(const char *dir, const struct controller *files)
{
	long long limit, usage;
	char *stat;

	/* A limit of "max" reads as 0. A real limit of 0 would not let us run. */
	if (mmap3_sys_read_number(mmap3_sys_open("%s/%s", dir, files->limit), &limit) || limit <= 0)
		return ~0ULL;
	if (mmap3_sys_read_number(mmap3_sys_open("%s/%s", dir, files->usage), &usage))
		return ~0ULL;
	mmap3_sys_read_text(mmap3_sys_open("%s/memory.stat", dir), &stat);
	usage -= number_after(stat, files->active, 0);
	usage -= number_after(stat, files->inactive, 0);
	free(stat);
	usage = max(usage, 0LL);
	return max(limit - usage, 0LL);
}

/* Lines of /proc/self/cgroup are "ID:CONTROLLER,...:PATH". That of cgroup2 has no controllers. */
static const char *memory_cgroup(char *lines)
{
	const char *unified = NULL;

	while (lines) {
		char *path = strchr(strsep(&lines, "\n"), ':'), *names;

		if (!path)
			continue;
		path++;
		names = strsep(&path, ":");
		if (path && !*names)
			unified = path;
		while (path && names)
			if (!strcmp(strsep(&names, ","), "memory"))
				return path;
	}
	return unified;
}

static __u64 available_in_cgroups(void)
{
	char root[PATH_MAX], dir[2 * PATH_MAX], *lines, *end;
	__u64 least = ~0ULL;

	if (!mmap3_cgroup_hierarchy("memory", root) ||
	    mmap3_sys_read_text(mmap3_sys_open("/proc/self/cgroup"), &lines))
		return least;
	snprintf(dir, sizeof(dir), "%s%s/", root, memory_cgroup(lines) ?: "");
	free(lines);

	/* Go up from the caller's cgroup to the root. */
	while ((end = strrchr(dir + strlen(root), '/'))) {
		*end = '\0';
		for (size_t i = 0; i < ARRAY_SIZE(controllers); i++)
			least = min(least, available_in(dir, &controllers[i]));
	}
	return least;
}

__u64 mmap3_sys_memory_available(void)
{
	return min(available_on_machine(), available_in_cgroups());
}
