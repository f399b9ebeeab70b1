// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * A snapshot of one process from /proc, in the order of the kernel's own.
 *
 * Every record bears the time from before the first read. A change that races
 * with the reading has a later live record, which therefore has the last word.
 */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <search.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "internal.h"
#include "symbols/identity.h"

#define COMM_SIZE	16

struct fork_record {
	struct perf_event_header header;
	__u32 pid, ppid, tid, ptid;
	__u64 time;
};

struct comm_record {
	struct perf_event_header header;
	__u32 pid, tid;
};

struct inode_id {
	__u32 maj, min;
	__u64 ino, generation;
};

struct mmap2_id {
	__u8 size, reserved[3], bytes[20];
};

struct mmap2_record {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 addr, len, pgoff;
	union {
		struct inode_id inode;
		struct mmap2_id build_id;
	};
	__u32 prot, flags;
};

/* @inode has the numbers that stat() gives. */
struct identity {
	struct inode_id inode;
	struct mmap2_id build_id;
};

struct process {
	struct mmap3_session *s;
	void **files;
	__u64 time, event_id;
	pid_t pid;
	/* A live thread, through which the address space can be read. */
	pid_t tid;
};

/* Write @header's @size bytes, the padded @name if any, and sample_id. */
static int emit(const struct process *p, pid_t tid, const struct perf_event_header *header,
		size_t size, const char *name)
{
	__u64 buf[(sizeof(struct mmap2_record) + PATH_MAX) / 8 + 5], *end = buf + size / 8;
	__u64 sample_type = p->s->tracker.sample_type;
	const __u32 task[2] = { p->pid, tid };
	struct perf_event_header sized = *header;

	memcpy(buf, header, size);
	if (name) {
		size_t len = strnlen(name, PATH_MAX - 1);

		end[len / 8] = 0;
		memcpy(end, name, len);
		end += len / 8 + 1;
	}
	memcpy(end++, task, sizeof(task));
	*end++ = p->time;
	if (sample_type & PERF_SAMPLE_CPU)
		*end++ = 0;
	if (sample_type & PERF_SAMPLE_IDENTIFIER)
		*end++ = p->event_id;

	sized.size = (end - buf) * 8;
	memcpy(buf, &sized, sizeof(sized));
	return mmap3_writer_write(p->s->writer, buf, sized.size);
}

static int emit_thread(const struct process *p, pid_t tid, pid_t parent)
{
	const struct fork_record fork = {
		.header = { .type = PERF_RECORD_FORK, .misc = PERF_RECORD_MISC_FORK_EXEC },
		.pid = p->pid, .ppid = parent, .tid = tid, .ptid = parent, .time = p->time,
	};
	const struct comm_record comm = {
		.header.type = PERF_RECORD_COMM, .pid = p->pid, .tid = tid,
	};
	char name[COMM_SIZE];
	int err = mmap3_read_short(name, sizeof(name), "/proc/%d/task/%d/comm", p->pid, tid);

	if (err < 0)
		return err;
	return emit(p, tid, &fork.header, sizeof(fork), NULL) ?:
	       emit(p, tid, &comm.header, sizeof(comm), name);
}

static bool is_inode(const struct stat *st, const struct inode_id *inode, bool check_device)
{
	return S_ISREG(st->st_mode) && st->st_ino == inode->ino &&
	       (!check_device || st->st_dev == makedev(inode->maj, inode->min));
}

/* Look before opening: the path may by now be a device's, or a pipe's. */
static int open_inode(const char *path, const struct inode_id *inode, bool check_device)
{
	struct stat st;
	int fd;

	if (stat(path, &st) || !is_inode(&st, inode, check_device))
		return -1;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0 && (fstat(fd, &st) || !is_inode(&st, inode, check_device)))
		close_fd(&fd);
	return fd;
}

/* At the process's own path, it is enough that the file maps as the same inode. */
static int open_in_root(const char *path, const struct inode_id *inode)
{
	const struct mmap3_file file = {
		.flags = MMAP3_FILE_INODE, .maj = inode->maj, .min = inode->min, .ino = inode->ino,
	};
	int fd = open_inode(path, inode, false);
	bool checked;

	if (fd >= 0 && !mmap3_is_recorded_inode(fd, &file, &checked))
		close_fd(&fd);
	return fd;
}

/*
 * map_files reaches deleted files, and those whose device stat() reports
 * differently (btrfs, overlayfs), but needs privilege. exe needs none.
 */
static int open_mapped(const struct process *p, const struct mmap2_record *map, const char *name)
{
	char path[PATH_MAX + 32];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/map_files/%llx-%llx", p->tid, map->addr,
		 map->addr + map->len);
	fd = open_inode(path, &map->inode, false);
	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/%d/root%s", p->tid, name);
	fd = open_in_root(path, &map->inode);
	if (fd < 0)
		fd = open_inode(name, &map->inode, true);
	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/%d/exe", p->tid);
	return open_inode(path, &map->inode, true);
}

static void read_identity(int fd, struct identity *id)
{
	/* The ioctl is declared with a long, and most file systems store an int. */
	union {
		long room;
		__u32 value;
	} generation = {};
	const void *bytes;
	ssize_t size;
	Elf *elf;

	if (!ioctl(fd, FS_IOC_GETVERSION, &generation))
		id->inode.generation = generation.value;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	if (size > 0 && size <= (ssize_t)sizeof(id->build_id.bytes)) {
		id->build_id.size = size;
		memcpy(id->build_id.bytes, bytes, size);
	}
	elf_end(elf);
}

static int compare_inodes(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct inode_id, generation));
}

static struct identity *known_identity(const struct process *p, const struct inode_id *inode)
{
	struct identity **known = tfind(inode, p->files, compare_inodes);

	return known ? *known : NULL;
}

/*
 * /proc gives all subvolumes of a Btrfs, and all layers of an overlay, one device,
 * on which inode numbers repeat. So files are remembered by what stat() says.
 */
static int learn_identity(const struct process *p, int fd, struct identity **id)
{
	struct inode_id inode;
	struct stat st;

	if (fstat(fd, &st))
		return 0;
	inode = (struct inode_id){ major(st.st_dev), minor(st.st_dev), st.st_ino, 0 };
	*id = known_identity(p, &inode);
	if (*id)
		return 0;

	*id = calloc(1, sizeof(**id));
	if (!*id)
		return -ENOMEM;
	(*id)->inode = inode;
	read_identity(fd, *id);
	if (tsearch(*id, p->files, compare_inodes))
		return 0;
	free(*id);
	return -ENOMEM;
}

/* MMAP2 has room for the build ID or the inode. As in the kernel, the ID wins. */
static int identify(const struct process *p, struct mmap2_record *map, const char *name)
{
	struct identity *id = known_identity(p, &map->inode);

	if (!id) {
		int fd = open_mapped(p, map, name);
		int err = fd < 0 ? 0 : learn_identity(p, fd, &id);

		close_fd(&fd);
		if (err || !id)
			return err;
	}

	if (id->build_id.size) {
		map->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		map->build_id = id->build_id;
	} else {
		map->inode.generation = id->inode.generation;
	}
	return 0;
}

void mmap3_snapshot_proc_forget(void *files)
{
	tdestroy(files, free);
}

/* /proc writes a newline in a path as \012. */
static void unescape(char *name)
{
	while ((name = strstr(name, "\\012"))) {
		*name++ = '\n';
		memmove(name, name + 3, strlen(name + 3) + 1);
	}
}

/* "start-end rwxp offset major:minor inode   name" */
static int emit_mapping(const struct process *p, char *line)
{
	struct mmap2_record map = {
		.header = { .type = PERF_RECORD_MMAP2, .misc = PERF_RECORD_MISC_USER },
		.pid = p->pid, .tid = p->pid,
	};
	const char *perms = strchr(line, ' ');
	int err;

	if (!perms || strnlen(++perms, 5) < 5)
		return 0;
	if (perms[2] != 'x') {
		if (!p->s->tracker.mmap_data)
			return 0;
		map.header.misc |= PERF_RECORD_MISC_MMAP_DATA;
	}
	map.prot = (perms[0] == 'r' ? PROT_READ : 0) | (perms[1] == 'w' ? PROT_WRITE : 0) |
		   (perms[2] == 'x' ? PROT_EXEC : 0);
	map.flags = perms[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	map.addr = strtoull(line, &line, 16);
	map.len = strtoull(line + 1, NULL, 16) - map.addr;
	map.pgoff = strtoull(perms + 4, &line, 16);
	map.inode.maj = strtoul(line, &line, 16);
	map.inode.min = strtoul(line + !!*line, &line, 16);
	map.inode.ino = strtoull(line, &line, 10);
	line += strspn(line, " ");

	if (!*line || !strncmp(line, "[anon:", 6))
		return emit(p, p->pid, &map.header, sizeof(map), "//anon");
	unescape(line);
	err = map.inode.ino && (map.prot & PROT_EXEC) ? identify(p, &map, line) : 0;
	return err ?: emit(p, p->pid, &map.header, sizeof(map), line);
}

/* A thread that has exited, the main one too, shows no mappings. Nor does a kernel thread. */
static int read_maps(struct process *p, const struct pid_set *tids, char **maps)
{
	for (size_t i = 0; i <= tids->nr; i++) {
		int err;

		p->tid = i ? tids->pids[tids->nr - i] : p->pid;
		if (i && p->tid == p->pid)
			continue;
		err = mmap3_read_whole(maps, "/proc/%d/maps", p->tid);
		if (err && err != -ENOENT && err != -ESRCH)
			return err;
		if (!err && **maps)
			return 0;
		free(*maps);
		*maps = NULL;
	}
	return 0;
}

static int emit_process(const struct process *p, const struct pid_set *tids, char *maps)
{
	pid_t parent = mmap3_proc_parent(p->pid);
	int err = parent < 0 ? parent : emit_thread(p, p->pid, parent);

	for (size_t i = 0; i < tids->nr && !err; i++) {
		if (tids->pids[i] != p->pid)
			err = emit_thread(p, tids->pids[i], p->pid);
		if (mmap3_out_of_reach(err))
			err = 0;
	}
	while (maps && !err)
		err = emit_mapping(p, strsep(&maps, "\n"));
	return err;
}

int mmap3_snapshot_proc(struct mmap3_session *s, pid_t pid, void **files)
{
	struct process p = { .s = s, .files = files, .time = session_now(), .pid = pid };
	struct pid_set tids __free_pids = {};
	char *maps = NULL;
	int err;

	if (ioctl(s->rings[0].fd, PERF_EVENT_IOC_ID, &p.event_id))
		return -errno;
	err = mmap3_pids_list(&tids, "/proc/%d/task", pid) ?: read_maps(&p, &tids, &maps) ?:
	      emit_process(&p, &tids, maps);
	free(maps);
	return err;
}
