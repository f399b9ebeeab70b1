// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>
#include <dirent.h>
#include <pthread.h>

#include "access.h"

static char fake_root[PATH_MAX];

static void read_fake_root(void)
{
	mmap3_format_path(fake_root, "%s", secure_getenv("MMAP3_FAKE_MACHINE") ?: "");
}

/* The variable is read once, so that the keeper's thread cannot race with a setenv(). */
const char *mmap3_sys_fake_root(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_fake_root);
	return *fake_root ? fake_root : NULL;
}

static int __printf(2, 0) make_path(char path[PATH_MAX], const char *fmt, va_list args)
{
	const char *root = mmap3_sys_fake_root();
	char real[PATH_MAX];

	if (!root)
		return mmap3_vformat_path(path, fmt, args);
	*path = '\0';
	if (mmap3_vformat_path(real, fmt, args))
		return -ENAMETOOLONG;
	return mmap3_format_path(path, "%s%s", root, real);
}

int mmap3_sys_path(char path[PATH_MAX], const char *fmt, ...)
{
	va_list args;
	int err;

	va_start(args, fmt);
	err = make_path(path, fmt, args);
	va_end(args);
	return err;
}

int mmap3_sys_stat(struct stat *st, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;
	int err;

	va_start(args, fmt);
	err = make_path(path, fmt, args);
	va_end(args);
	if (err)
		return err;
	return stat(path, st) ? -errno : 0;
}

int mmap3_sys_open(const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;
	int err, fd;

	va_start(args, fmt);
	err = make_path(path, fmt, args);
	va_end(args);
	if (err)
		return err;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	return fd;
}

int mmap3_sys_read_bytes(int fd, void *buf, size_t size)
{
	int len;

	if (fd < 0)
		return fd;
	len = read(fd, buf, size);
	if (len < 0)
		len = -errno;
	close(fd);
	return len;
}

int mmap3_sys_read_string(int fd, char *buf, size_t size)
{
	int len = mmap3_sys_read_bytes(fd, buf, size - 1);

	if (len > 0 && buf[len - 1] == '\n')
		len--;
	buf[max(len, 0)] = '\0';
	return len;
}

int mmap3_sys_read_number(int fd, long long *value)
{
	char buf[32];
	int len = mmap3_sys_read_string(fd, buf, sizeof(buf));

	if (len < 0)
		return len;
	if (!len)
		return -ENODATA;
	*value = strtoll(buf, NULL, 10);
	return 0;
}

/* Files in /proc do not tell their size beforehand. */
static int read_to_end(int fd, char **text)
{
	size_t len = 0, capacity = 0;
	ssize_t got;

	do {
		if (mmap3_grow(text, &capacity, len + 8192, 1))
			return -ENOMEM;
		got = TEMP_FAILURE_RETRY(read(fd, *text + len, capacity - len - 1));
		if (got < 0)
			return -errno;
		len += got;
	} while (got);
	(*text)[len] = '\0';
	return 0;
}

int mmap3_sys_read_text(int fd, char **text)
{
	int err;

	*text = NULL;
	if (fd < 0)
		return fd;
	err = read_to_end(fd, text);
	close(fd);
	if (err) {
		free(*text);
		*text = NULL;
	}
	return err;
}

int mmap3_sys_read_lines(int fd, line_fn fn, void *ctx)
{
	int ret;

	if (fd < 0)
		return fd;
	ret = mmap3_for_each_line(fd, fn, ctx);
	close(fd);
	return ret;
}

int mmap3_sys_read_pids(int fd, struct pid_set *set)
{
	char *text, *end;
	int err = mmap3_sys_read_text(fd, &text);

	for (char *p = text; !err; p = end) {
		pid_t pid = strtol(p, &end, 10);

		if (end == p)
			break;
		/* A task of another pid namespace is listed as 0. */
		if (pid > 0)
			err = mmap3_pids_add(set, pid);
	}
	free(text);
	return err;
}

int mmap3_sys_list_pids(int fd, struct pid_set *set)
{
	const struct dirent *entry;
	int err = 0;
	DIR *dir;

	if (fd < 0)
		return fd;
	dir = fdopendir(fd);
	if (!dir) {
		err = -errno;
		close(fd);
		return err;
	}
	/* cppcheck-suppress readdirCalled ; the stream is our own */
	while (!err && (entry = readdir(dir)))
		if (isdigit((unsigned char)entry->d_name[0]))
			err = mmap3_pids_add(set, atoi(entry->d_name));
	closedir(dir);
	return err;
}
