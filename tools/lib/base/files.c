// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdio.h>
#include <sys/mman.h>

#include "files.h"

#define CHUNK	32768

int mmap3_vformat_path(char path[PATH_MAX], const char *fmt, va_list args)
{
	int len = vsnprintf(path, PATH_MAX, fmt, args);

	if (len >= 0 && len < PATH_MAX)
		return 0;
	path[0] = '\0';
	return -ENAMETOOLONG;
}

int mmap3_format_path(char path[PATH_MAX], const char *fmt, ...)
{
	va_list args;
	int err;

	va_start(args, fmt);
	err = mmap3_vformat_path(path, fmt, args);
	va_end(args);
	return err;
}

int mmap3_open_regular_at(int dir, const char *path, int flags)
{
	struct stat st;
	int fd;

	if (fstatat(dir, path, &st, flags & O_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0))
		return -errno;
	if (!S_ISREG(st.st_mode))
		return -ENOENT;
	fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
	if (fd < 0)
		return -errno;
	/* The path may have been replaced since the first check. */
	if (fstat(fd, &st) || !S_ISREG(st.st_mode)) {
		close(fd);
		return -ENOENT;
	}
	return fd;
}

bool mmap3_same_bytes(const char *path, int fd)
{
	int other = open_regular(path);
	char ours[CHUNK], theirs[CHUNK];
	off_t pos = 0;
	ssize_t got;
	bool same;

	if (other < 0)
		return false;
	do {
		got = pread(fd, ours, CHUNK, pos);
		same = got >= 0 && pread(other, theirs, CHUNK, pos) == got && !memcmp(ours, theirs, got);
		pos += got;
	} while (same && got);
	close(other);
	return same;
}

int mmap3_memory_file(const void *data, size_t size)
{
	int fd = memfd_create("mmap3", MFD_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (pwrite(fd, data, size, 0) == (ssize_t)size)
		return fd;
	close(fd);
	return -ENOMEM;
}
