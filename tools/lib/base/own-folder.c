// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "own-folder.h"

static const char *env(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

int mmap3_own_folder(char path[PATH_MAX])
{
	const char *own = env("MMAP3_CACHE"), *xdg = env("XDG_CACHE_HOME"), *home = env("HOME");

	if (own)
		return mmap3_format_path(path, "%s", own);
	if (xdg)
		return mmap3_format_path(path, "%s/perf-mmap3", xdg);
	return home ? mmap3_format_path(path, "%s/.cache/perf-mmap3", home) : -ENOENT;
}

int mmap3_make_directories(const char *dir)
{
	char path[PATH_MAX];
	int err = mmap3_format_path(path, "%s/", dir);

	if (err)
		return err;
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(path, 0700) && errno != EEXIST)
			return -errno;
	}
	return 0;
}
