// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* MMAP, MMAP2, MMAP3 and MUNMAP, applied to address spaces. */
#include "machine.h"

static __u64 range_end(__u64 addr, __u64 len)
{
	return addr + len < addr ? ~0ULL : addr + len;
}

static const struct mmap3_file *file_at(const struct tree *maps, __u64 addr)
{
	const struct mmap3_map *map = tree_find(maps, addr);

	return map ? map->file : NULL;
}

/*
 * fork, mprotect and mremap start no I/O, and may not know a build ID that the
 * mapping's first record gave. Only that same mapping may lend it: an inode
 * mapped elsewhere may have been rewritten in between. A mapping that grows in
 * place reports the part that it gained.
 */
static void keep_build_id(const struct process *p, const struct mmap3_mmap *mmap,
			  struct mmap3_file *file)
{
	const struct mmap3_file *was;

	if (mmap->origin == PERF_MMAP_ORIGIN_FORK)
		was = file_at(p->guess, mmap->addr);
	else if (mmap->origin == PERF_MMAP_ORIGIN_MPROTECT)
		was = file_at(p->now.maps, mmap->addr);
	else if (mmap->origin == PERF_MMAP_ORIGIN_MREMAP)
		was = p->moved ?: file_at(p->now.maps, mmap->addr - 1);
	else
		return;

	if (!was || was->flags != file->flags || was->maj != file->maj || was->min != file->min ||
	    was->ino != file->ino || was->ino_generation != file->ino_generation)
		return;
	memcpy(file->build_id, was->build_id, sizeof(file->build_id));
	file->build_id_size = was->build_id_size;
	file->build_id_state = was->build_id_state;
}

/* MMAP3 says what it knows of a file. The table speaks only for what is no file. */
static bool wants_id_by_path(const struct mmap3_record *rec)
{
	const struct mmap3_file *file = &rec->mmap.file;

	if (file->build_id_size)
		return false;
	/* On a 64-bit kernel, a 32-bit process has a vDSO of its own. */
	if (!strcmp(file->path, "[vdso]"))
		return sizeof(long) == 4 || rec->mmap.addr >> 32;
	return rec->type != PERF_RECORD_MMAP3 || file->flags & MMAP3_FILE_KERNEL;
}

int mmap3_machine_mmap(struct machine *m, const struct mmap3_record *rec)
{
	unsigned int mode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const struct mmap3_mmap *mmap = &rec->mmap;
	struct mmap3_file file = mmap->file;
	struct mmap3_map map = {
		.start = mmap->addr,
		.end = range_end(mmap->addr, mmap->len),
		.pgoff = mmap->pgoff,
		.time = rec->time,
		.prot = mmap->prot,
		.flags = mmap->flags,
		.origin = mmap->origin,
	};
	struct process *p;

	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return 0;
	if (wants_id_by_path(rec))
		mmap3_files_apply_id(&m->files, &file);
	if (file.flags & MMAP3_FILE_KERNEL) {
		map.file = mmap3_files_intern(&m->files, &file);
		return map.file ? mmap3_tree_replace(&m->kernel, &map, &m->random) : -ENOMEM;
	}

	if (rec->pid == PID_OUTSIDE)
		return 0;
	p = mmap3_process_get(m, rec->pid);
	if (!p)
		return -ENOMEM;
	/* A snapshot made from /proc has no origins, and one time for each process. */
	if (rec->type == PERF_RECORD_MMAP2 && m->snapshot_since && rec->pid == m->describing &&
	    rec->time == p->now.complete)
		map.origin = PERF_MMAP_ORIGIN_SNAPSHOT;
	/* The kernel's list beats our copy of the parent: MADV_DONTFORK, a racing thread. */
	if (p->forked && mmap->origin == PERF_MMAP_ORIGIN_FORK) {
		if (machine_doubts(m, p->pid, p))
			mmap3_tree_put(p->now.maps);
		else
			p->guess = p->now.maps;
		p->now.maps = NULL;
		p->now.complete = m->time;
	}
	if (file.build_id_state == PERF_BUILD_ID_UNAVAILABLE && !machine_doubts(m, p->pid, p))
		keep_build_id(p, mmap, &file);
	p->forked = false;
	p->moved = NULL;

	map.file = mmap3_files_intern(&m->files, &file);
	if (!map.file)
		return -ENOMEM;
	return mmap3_tree_replace(&p->now.maps, &map, &m->random) ?: mmap3_process_changed(m, p);
}

int mmap3_machine_munmap(struct machine *m, const struct mmap3_record *rec)
{
	struct process *p = table_get(&m->processes, rec->pid);
	struct mmap3_map gap = {
		.start = rec->munmap.addr,
		.end = range_end(rec->munmap.addr, rec->munmap.len),
	};

	if (!p || p->exited)
		return 0;
	if (rec->munmap.reason == PERF_MUNMAP_MOVED)
		p->moved = file_at(p->now.maps, gap.start);
	return mmap3_tree_replace(&p->now.maps, &gap, &m->random) ?: mmap3_process_changed(m, p);
}
