// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdio.h>

#include "access.h"
#include "process.h"

/* With more threads, one scan of all processes is faster than a children file for each. */
#define MAX_CHILDREN_FILES	32

/* The kernel gives the initial pid namespace this fixed inode number. */
#define INIT_PID_NS_INODE	0xeffffffcU

/* Read /proc/@pid/status into @buf, and return what follows @key there, or NULL. */
static const char *status_field(const char *pid, const char *key, char *buf, size_t size)
{
	const char *field;

	mmap3_sys_read_string(mmap3_sys_open("/proc/%s/status", pid), buf, size);
	field = strstr(buf, key);
	return field ? field + strlen(key) : NULL;
}

bool mmap3_proc_usable(void)
{
	char path[PATH_MAX], buf[4096] = "", *end;
	const char *pids;

	mmap3_sys_path(path, "/proc/self");
	if (readlink(path, buf, 16) < 0 || atoi(buf) != getpid())
		return false;
	/* An outer namespace's /proc may agree by chance, but lists a pid for each level. */
	pids = status_field("self", "\nNSpid:", buf, sizeof(buf));
	return !pids || (strtol(pids, &end, 10) && *end != '\t');
}

bool mmap3_proc_in_nested_namespace(void)
{
	struct stat st;

	return !mmap3_sys_stat(&st, "/proc/self/ns/pid") && st.st_ino != INIT_PID_NS_INODE;
}

int mmap3_proc_list_processes(struct pid_set *set)
{
	return mmap3_sys_list_pids(mmap3_sys_open("/proc"), set);
}

int mmap3_proc_list_threads(pid_t pid, struct pid_set *set)
{
	return mmap3_sys_list_pids(mmap3_sys_open("/proc/%d/task", pid), set);
}

/* The directory has a link for each thread, plus the usual two. */
int mmap3_proc_nr_threads(pid_t pid)
{
	struct stat st;
	int err = mmap3_sys_stat(&st, "/proc/%d/task", pid);

	if (err)
		return err;
	return st.st_nlink - 2;
}

pid_t mmap3_proc_parent(pid_t pid)
{
	/* The thread's file is cheaper than the process's, which sums the times of all threads. */
	int fd = mmap3_sys_open("/proc/%d/task/%d/stat", pid, pid);
	char buf[160], *end;
	int len = mmap3_sys_read_string(fd, buf, sizeof(buf));

	if (len < 0)
		return len;
	/* The line starts with "pid (name) S ppid", and the name may hold any character. */
	end = strrchr(buf, ')');
	return end && strlen(end) > 4 ? atoi(end + 4) : -ESRCH;
}

bool mmap3_proc_is_runnable(pid_t pid, pid_t tid)
{
	char buf[64];
	const char *end;

	mmap3_sys_read_string(mmap3_sys_open("/proc/%d/task/%d/stat", pid, tid), buf, sizeof(buf));
	end = strrchr(buf, ')');
	return end && starts_with(end, ") R");
}

pid_t mmap3_proc_tgid(pid_t tid)
{
	char name[16], buf[512];
	const char *field;

	snprintf(name, sizeof(name), "%d", tid);
	field = status_field(name, "\nTgid:", buf, sizeof(buf));
	return field ? atoi(field) : -ESRCH;
}

int mmap3_proc_thread_name(pid_t pid, pid_t tid, char *name, size_t size)
{
	int len = mmap3_sys_read_string(mmap3_sys_open("/proc/%d/task/%d/comm", pid, tid), name, size);

	return min(len, 0);
}

/* Only the processes that are new since the last scan have their parent read. */
static int scan_processes(struct process_tree *tree)
{
	struct pid_set all __free_pids = {};
	int err = mmap3_proc_list_processes(&all);
	struct parent_link *links;
	size_t old = 0;

	if (err)
		return err;
	links = calloc(all.nr + 1, sizeof(*links));
	if (!links)
		return -ENOMEM;
	for (size_t i = 0; i < all.nr; i++) {
		pid_t pid = all.pids[i];

		while (old < tree->nr && tree->links[old].pid < pid)
			old++;
		if (old < tree->nr && tree->links[old].pid == pid)
			links[i] = tree->links[old];
		else
			links[i] = (struct parent_link){ pid, mmap3_proc_parent(pid) };
	}
	free(tree->links);
	tree->links = links;
	tree->nr = all.nr;
	return 0;
}

/* They need CONFIG_PROC_CHILDREN. */
static bool has_children_files(void)
{
	struct stat st;

	return !mmap3_sys_stat(&st, "/proc/thread-self/children");
}

static int read_children_files(pid_t pid, struct pid_set *children)
{
	struct pid_set threads __free_pids = {};
	int err = mmap3_proc_list_threads(pid, &threads);

	for (size_t i = 0; i < threads.nr && (!err || task_out_of_reach(err)); i++) {
		int fd = mmap3_sys_open("/proc/%d/task/%d/children", pid, threads.pids[i]);

		err = mmap3_sys_read_pids(fd, children);
	}
	return task_out_of_reach(err) ? 0 : err;
}

int mmap3_proc_list_children(struct process_tree *tree, pid_t pid, bool rescan,
			     struct pid_set *children)
{
	int err = 0;

	if (has_children_files() && mmap3_proc_nr_threads(pid) <= MAX_CHILDREN_FILES)
		return read_children_files(pid, children);

	if (rescan || !tree->links)
		err = scan_processes(tree);
	for (size_t i = 0; i < tree->nr && !err; i++)
		if (tree->links[i].parent == pid)
			err = mmap3_pids_add(children, tree->links[i].pid);
	return err;
}

void mmap3_process_tree_free(struct process_tree *tree)
{
	free(tree->links);
	*tree = (struct process_tree){};
}
