// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <fcntl.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "files.h"

#define NATIVE_EHDR	ElfW(Ehdr)

/* A path that does not fit becomes empty, which names no file. */
int mmap3_format_path(char path[PATH_MAX], const char *fmt, ...)
{
	va_list args;
	int len;

	va_start(args, fmt);
	len = vsnprintf(path, PATH_MAX, fmt, args);
	va_end(args);
	if (len >= 0 && len < PATH_MAX)
		return 0;
	path[0] = '\0';
	return -ENAMETOOLONG;
}

/* Opening a device or a FIFO has effects, so look first. @flags may be O_NOFOLLOW. */
int mmap3_open_regular(int dir, const char *path, int flags)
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
	if (fstat(fd, &st) || !S_ISREG(st.st_mode)) {
		close(fd);
		return -ENOENT;
	}
	return fd;
}

/* One read of a /proc or /sys file, terminated with NUL. */
ssize_t mmap3_read_small_file(const char *path, char *buf, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : read(fd, buf, size - 1);

	if (got < 0)
		got = -errno;
	buf[got < 0 ? 0 : got] = '\0';
	if (fd >= 0)
		close(fd);
	return got;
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

/* The kernel maps the whole image, and its section headers come last. */
int mmap3_open_own_vdso(void)
{
	const NATIVE_EHDR *ehdr = (void *)getauxval(AT_SYSINFO_EHDR);

	if (!ehdr)
		return -ENOENT;
	return mmap3_memory_file(ehdr, ehdr->e_shoff + ehdr->e_shnum * ehdr->e_shentsize);
}

__u64 mmap3_clock_ns(clockid_t clock)
{
	struct timespec ts = {};

	clock_gettime(clock, &ts);
	return timespec_ns(ts);
}
