// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <dirent.h>
#include <stdio.h>
#include <sys/mman.h>

#include "access.h"
#include "maps.h"

int mmap3_proc_read_maps(pid_t tid, char **text)
{
	return mmap3_sys_read_text(mmap3_sys_open("/proc/%d/maps", tid), text);
}

/* /proc writes a newline in a path as \012. */
static void unescape(char *name)
{
	while ((name = strstr(name, "\\012"))) {
		*name++ = '\n';
		memmove(name, name + 3, strlen(name + 3) + 1);
	}
}

/* Parse a hex number and step over the character after it. @text may be NULL, for a failure. */
static char *take_hex(char *text, __u64 *value)
{
	text = text ? mmap3_parse_hex(text, value) : NULL;
	return text && *text ? text + 1 : NULL;
}

/* The line reads "start-end rwxp offset major:minor inode   name". */
bool mmap3_proc_parse_mapping(char *line, bool executable_only, struct proc_mapping *mapping)
{
	char *perms = strchr(line, ' ');
	__u64 maj, min;

	if (!perms || strnlen(++perms, 5) < 5)
		return false;
	if (executable_only && perms[2] != 'x')
		return false;
	mapping->prot = (perms[0] == 'r' ? PROT_READ : 0) | (perms[1] == 'w' ? PROT_WRITE : 0) |
			(perms[2] == 'x' ? PROT_EXEC : 0);
	mapping->flags = perms[3] == 's' ? MAP_SHARED : MAP_PRIVATE;

	line = take_hex(line, &mapping->start);
	if (!take_hex(line, &mapping->end))
		return false;
	line = take_hex(perms + 5, &mapping->pgoff);
	line = take_hex(line, &maj);
	line = take_hex(line, &min);
	if (!line)
		return false;
	mapping->maj = maj;
	mapping->min = min;
	mapping->ino = strtoull(line, &line, 10);
	mapping->name = line + strspn(line, " ");
	unescape(mapping->name);
	return true;
}

struct mapping_search {
	__u64 addr;
	struct proc_mapping *mapping;
};

static int ends_above(char *line, bool whole, void *ctx)
{
	const struct mapping_search *search = ctx;

	return mmap3_proc_parse_mapping(line, false, search->mapping) &&
	       search->mapping->end > search->addr;
}

static int find_mapping(int fd, __u64 addr, struct proc_mapping *mapping)
{
	struct mapping_search search = { addr, mapping };
	int found = mmap3_sys_read_lines(fd, ends_above, &search);

	mapping->name = NULL;
	return found > 0 ? 0 : -ENOENT;
}

int mmap3_proc_find_mapping(pid_t pid, __u64 addr, struct proc_mapping *mapping)
{
	return find_mapping(mmap3_sys_open("/proc/%d/maps", pid), addr, mapping);
}

int mmap3_proc_find_own_mapping(__u64 addr, struct proc_mapping *mapping)
{
	return find_mapping(mmap3_sys_open("/proc/self/maps"), addr, mapping);
}

const char *mmap3_proc_map_file_path(char path[PATH_MAX], pid_t pid,
				     const struct proc_mapping *mapping)
{
	mmap3_sys_path(path, "/proc/%d/map_files/%llx-%llx", pid, mapping->start, mapping->end);
	return path;
}

const char *mmap3_proc_root_path(char path[PATH_MAX], pid_t pid, const char *name)
{
	mmap3_sys_path(path, "/proc/%d/root%s", pid, name);
	return path;
}

const char *mmap3_proc_exe_path(char path[PATH_MAX], pid_t pid)
{
	mmap3_sys_path(path, "/proc/%d/exe", pid);
	return path;
}

void mmap3_proc_for_each_open(pid_t pid, const char *name, bool (*fn)(const char *path, void *ctx),
			      void *ctx)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	bool done = false;
	DIR *dir;

	mmap3_sys_path(path, "/proc/%d/fd", pid);
	dir = opendir(path);
	if (!dir)
		return;
	/* cppcheck-suppress readdirCalled ; the stream is our own */
	while (!done && (entry = readdir(dir))) {
		ssize_t len = readlinkat(dirfd(dir), entry->d_name, path, sizeof(path));

		if (len > 0 && !strncmp(path, name, len) && !name[len] &&
		    !mmap3_sys_path(path, "/proc/%d/fd/%s", pid, entry->d_name))
			done = fn(path, ctx);
	}
	closedir(dir);
}
