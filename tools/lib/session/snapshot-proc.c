// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * The records come in the order of the kernel's own snapshot. All have the time from before
 * the first read. A change that races with the reading has a record with a later time, and
 * so overrides whatever /proc showed.
 */
#include <sys/mman.h>

#include "snapshot-proc.h"
#include "system/process.h"

#define COMM_SIZE	16

/**
 * struct description - of one process
 * @id: the sample_id of all its records, but for the tid
 * @live_tid: a thread through which the address space can be read
 */
struct description {
	struct mmap3_session *s;
	struct known_inodes *known;
	struct sample_id id;
	pid_t pid, live_tid;
};

static int write_record(struct description *d, const struct mmap3_record *rec)
{
	d->id.tid = rec->tid;
	return mmap3_writer_add_record(d->s->writer, rec, &d->id);
}

static int describe_thread(struct description *d, pid_t tid, pid_t parent)
{
	char name[COMM_SIZE];
	const struct mmap3_record fork = {
		.type = PERF_RECORD_FORK,
		.misc = MISC_FORK_EXEC,
		.pid = d->pid,
		.tid = tid,
		.time = d->id.time,
		.task = { .ppid = parent, .ptid = parent },
	};
	const struct mmap3_record comm = {
		.type = PERF_RECORD_COMM, .pid = d->pid, .tid = tid, .comm = name,
	};
	int err = mmap3_proc_thread_name(d->pid, tid, name, sizeof(name));

	if (err)
		return err;
	err = write_record(d, &fork);
	if (err)
		return err;
	return write_record(d, &comm);
}

static int describe_mapping(struct description *d, const struct proc_mapping *mapping)
{
	bool executable = mapping->prot & PROT_EXEC;
	struct mmap3_record rec = {
		.type = PERF_RECORD_MMAP2,
		.misc = PERF_RECORD_MISC_USER | (executable ? 0 : PERF_RECORD_MISC_MMAP_DATA),
		.pid = d->pid,
		.tid = d->pid,
		.mmap = {
			.addr = mapping->start,
			.len = mapping->end - mapping->start,
			.pgoff = mapping->pgoff,
			.prot = mapping->prot,
			.flags = mapping->flags,
			.file = {
				.path = mapping->name,
				.flags = MMAP3_FILE_INODE,
				.maj = mapping->maj,
				.min = mapping->min,
				.ino = mapping->ino,
			},
		},
	};

	/* The kernel's records have no longer paths either. */
	mapping->name[strnlen(mapping->name, PATH_MAX - 1)] = '\0';
	if (!*mapping->name || starts_with(mapping->name, "[anon:")) {
		rec.mmap.file.path = "//anon";
	} else if (mapping->ino && executable) {
		int err = mmap3_identify_mapped(d->known, d->live_tid, mapping, &rec.mmap.file);

		if (err)
			return err;
	}
	return write_record(d, &rec);
}

/* Returns 1 with the mappings as seen by @tid, 0 if it shows none, or an error. */
static int try_thread(struct description *d, pid_t tid, char **maps)
{
	int err = mmap3_proc_read_maps(tid, maps);

	d->live_tid = tid;
	if (err)
		return err == -ENOENT || err == -ESRCH ? 0 : err;
	if (**maps)
		return 1;
	free(*maps);
	*maps = NULL;
	return 0;
}

/* A thread that has exited shows no mappings, even the main one. A kernel thread has none. */
static int read_maps(struct description *d, const struct pid_set *tids, char **maps)
{
	int ret = try_thread(d, d->pid, maps);

	for (size_t i = tids->nr; !ret && i--;)
		if (tids->pids[i] != d->pid)
			ret = try_thread(d, tids->pids[i], maps);
	return min(ret, 0);
}

static int describe_process(struct description *d, const struct pid_set *tids, char *maps)
{
	pid_t parent = mmap3_proc_parent(d->pid);
	int err;

	if (parent < 0)
		return parent;
	err = describe_thread(d, d->pid, parent);
	for (size_t i = 0; i < tids->nr && !err; i++) {
		if (tids->pids[i] != d->pid)
			err = describe_thread(d, tids->pids[i], d->pid);
		if (task_out_of_reach(err))
			err = 0;
	}
	while (maps && !err) {
		struct proc_mapping mapping;

		if (mmap3_proc_parse_mapping(strsep(&maps, "\n"), !d->s->tracker.mmap_data, &mapping))
			err = describe_mapping(d, &mapping);
	}
	return err;
}

int mmap3_snapshot_proc(struct mmap3_session *s, pid_t pid, struct known_inodes *known)
{
	struct description d = {
		.s = s,
		.known = known,
		.id = { .fields = s->tracker.sample_type, .time = session_now(), .pid = pid },
		.pid = pid,
	};
	struct pid_set tids __free_pids = {};
	char *maps = NULL;
	int err;

	if (ioctl(s->rings[0].fd, PERF_EVENT_IOC_ID, &d.id.id))
		return -errno;
	err = mmap3_proc_list_threads(pid, &tids);
	if (!err)
		err = read_maps(&d, &tids, &maps);
	if (!err)
		err = describe_process(&d, &tids, maps);
	free(maps);
	return err;
}
