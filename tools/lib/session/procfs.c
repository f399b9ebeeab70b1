// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "procfs.h"

/* With more threads, one scan of all processes beats a children file for each. */
#define MAX_CHILDREN_FILES	32

static size_t pids_position(const struct pid_set *set, pid_t pid)
{
	size_t low = 0, high = set->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (set->pids[middle] < pid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int mmap3_pids_add(struct pid_set *set, pid_t pid)
{
	size_t i = pids_position(set, pid);

	if (i < set->nr && set->pids[i] == pid)
		return 0;
	if (mmap3_grow(&set->pids, &set->capacity, set->nr + 1, sizeof(pid)))
		return -ENOMEM;
	memmove(&set->pids[i + 1], &set->pids[i], (set->nr++ - i) * sizeof(pid));
	set->pids[i] = pid;
	return 0;
}

bool mmap3_pids_has(const struct pid_set *set, pid_t pid)
{
	size_t i = pids_position(set, pid);

	return i < set->nr && set->pids[i] == pid;
}

bool mmap3_pids_within(const struct pid_set *part, const struct pid_set *whole)
{
	for (size_t i = 0; i < part->nr; i++)
		if (!mmap3_pids_has(whole, part->pids[i]))
			return false;
	return true;
}

void mmap3_pids_free(struct pid_set *set)
{
	free(set->pids);
	*set = (struct pid_set){};
}

static int __printf(1, 0) open_va(const char *fmt, va_list args)
{
	char path[PATH_MAX];
	int fd;

	if (vsnprintf(path, sizeof(path), fmt, args) >= (int)sizeof(path))
		return -ENAMETOOLONG;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	return fd;
}

/* Open the file that the calling function's format and arguments name. */
#define open_named(fmt) ({		\
	va_list args;			\
	int fd_;			\
					\
	va_start(args, fmt);		\
	fd_ = open_va(fmt, args);	\
	va_end(args);			\
	fd_;				\
})

/* This and read_whole() close @fd, and pass it on if it is an error. */
static int read_short(int fd, char *buf, size_t size)
{
	int len;

	if (fd < 0)
		return fd;
	len = read(fd, buf, size - 1);
	if (len < 0)
		len = -errno;
	close(fd);
	if (len > 0 && buf[len - 1] == '\n')
		len--;
	buf[max(len, 0)] = '\0';
	return len;
}

static int read_whole(int fd, char **text)
{
	size_t len = 0, capacity = 0;
	ssize_t n;

	*text = NULL;
	if (fd < 0)
		return fd;
	do {
		n = mmap3_grow(text, &capacity, len + 8192, 1);
		if (n)
			break;
		n = TEMP_FAILURE_RETRY(read(fd, *text + len, capacity - len - 1));
		if (n < 0)
			n = -errno;
		else
			len += n;
	} while (n > 0);
	close(fd);

	if (n) {
		free(*text);
		*text = NULL;
		return n;
	}
	(*text)[len] = '\0';
	return 0;
}

int mmap3_read_short(char *buf, size_t size, const char *fmt, ...)
{
	return read_short(open_named(fmt), buf, size);
}

int mmap3_read_number(long long *value, const char *fmt, ...)
{
	char buf[32];
	int len = read_short(open_named(fmt), buf, sizeof(buf));

	if (len <= 0)
		return len ?: -ENODATA;
	*value = strtoll(buf, NULL, 10);
	return 0;
}

int mmap3_read_whole(char **text, const char *fmt, ...)
{
	return read_whole(open_named(fmt), text);
}

int mmap3_pids_read(struct pid_set *set, const char *fmt, ...)
{
	char *text, *end;
	int err = read_whole(open_named(fmt), &text);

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

int mmap3_pids_list(struct pid_set *set, const char *fmt, ...)
{
	int fd = open_named(fmt), err = 0;
	const struct dirent *entry;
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

/* The rest of the line of /proc/PID/status that starts with @key, in @buf. */
static const char *status_field(const char *pid, const char *key, char *buf, size_t size)
{
	const char *field;

	if (mmap3_read_short(buf, size, "/proc/%s/status", pid) < 0)
		return NULL;
	field = strstr(buf, key);
	return field ? field + strlen(key) : NULL;
}

bool mmap3_proc_usable(void)
{
	char buf[4096] = "", *end;
	const char *pids;

	if (readlink("/proc/self", buf, 16) < 0 || atoi(buf) != getpid())
		return false;
	/* An outer namespace's /proc may agree by chance, but lists a pid for each level. */
	pids = status_field("self", "\nNSpid:", buf, sizeof(buf));
	return !pids || (strtol(pids, &end, 10) && *end != '\t');
}

int mmap3_proc_nr_threads(pid_t pid)
{
	struct stat st;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return stat(path, &st) ? -errno : (int)st.st_nlink - 2;
}

pid_t mmap3_proc_parent(pid_t pid)
{
	/* The thread's file does not add up the times of all its siblings. */
	char buf[160], *end;
	int len = mmap3_read_short(buf, sizeof(buf), "/proc/%d/task/%d/stat", pid, pid);

	if (len < 0)
		return len;
	/* "pid (name) S ppid", where the name may hold anything */
	end = strrchr(buf, ')');
	return end && strlen(end) > 4 ? atoi(end + 4) : -ESRCH;
}

pid_t mmap3_proc_tgid(pid_t tid)
{
	char name[16], buf[512];
	const char *field;

	snprintf(name, sizeof(name), "%d", tid);
	field = status_field(name, "\nTgid:", buf, sizeof(buf));
	return field ? atoi(field) : -ESRCH;
}

/* Reads the parents of only those processes that are new since the last scan. */
static int family_scan(struct family *family)
{
	struct pid_set all __free_pids = {};
	int err = mmap3_pids_list(&all, "/proc");
	struct kinship *members;
	size_t old = 0;

	if (err)
		return err;
	members = calloc(all.nr + 1, sizeof(*members));
	if (!members)
		return -ENOMEM;
	for (size_t i = 0; i < all.nr; i++) {
		pid_t pid = all.pids[i];

		while (old < family->nr && family->members[old].pid < pid)
			old++;
		if (old < family->nr && family->members[old].pid == pid)
			members[i] = family->members[old];
		else
			members[i] = (struct kinship){ pid, mmap3_proc_parent(pid) };
	}
	free(family->members);
	family->members = members;
	family->nr = all.nr;
	return 0;
}

static int read_children_files(pid_t pid, struct pid_set *children)
{
	struct pid_set threads __free_pids = {};
	int err = mmap3_pids_list(&threads, "/proc/%d/task", pid);

	for (size_t i = 0; i < threads.nr && (!err || mmap3_out_of_reach(err)); i++)
		err = mmap3_pids_read(children, "/proc/%d/task/%d/children", pid, threads.pids[i]);
	return mmap3_out_of_reach(err) ? 0 : err;
}

int mmap3_family_children(struct family *family, pid_t pid, bool fresh, struct pid_set *children)
{
	int err = 0;

	if (!access("/proc/thread-self/children", R_OK) &&
	    mmap3_proc_nr_threads(pid) <= MAX_CHILDREN_FILES)
		return read_children_files(pid, children);

	if (fresh || !family->members)
		err = family_scan(family);
	for (size_t i = 0; i < family->nr && !err; i++)
		if (family->members[i].parent == pid)
			err = mmap3_pids_add(children, family->members[i].pid);
	return err;
}

void mmap3_family_free(struct family *family)
{
	free(family->members);
	*family = (struct family){};
}
