// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* MMAP, MMAP2, MMAP3, MUNMAP and KSYMBOL, applied to address spaces. */
#include <sys/mman.h>

#include "format/file-id.h"
#include "format/perf-data.h"
#include "machine.h"

#define MAX_ANCESTORS	16

static __u64 range_end(__u64 addr, __u64 len)
{
	return addr + len < addr ? ~0ULL : addr + len;
}

static const struct mmap3_file *file_at(const struct tree *maps, __u64 addr)
{
	const struct mmap3_map *map = tree_find(maps, addr);

	return map ? map->file : NULL;
}

/* The file that the same mapping had before this record, if we know of one */
static const struct mmap3_file *earlier_file(const struct process *p, const struct mmap3_mmap *mmap)
{
	const struct mmap3_map *map;

	switch (mmap->origin) {
	case PERF_MMAP_ORIGIN_FORK:
		map = tree_find(p->parent_maps, mmap->addr);
		if (!map)
			return NULL;
		/* What the parent mapped during the fork may have replaced what the child got. */
		if (map->time > p->fork_began &&
		    !file_id_same_version(map->file->file_id, mmap->file.file_id))
			return NULL;
		return map->file;
	case PERF_MMAP_ORIGIN_MPROTECT:
		return file_at(p->now.maps, mmap->addr);
	case PERF_MMAP_ORIGIN_MREMAP:
		/* A mapping that grows in place reports the part that it gained. */
		return p->moved ?: file_at(p->now.maps, mmap->addr - 1);
	default:
		return NULL;
	}
}

static bool same_inode(const struct mmap3_file *a, const struct mmap3_file *b)
{
	return a->flags == b->flags && a->maj == b->maj && a->min == b->min && a->ino == b->ino &&
	       a->ino_generation == b->ino_generation && file_id_same_inode(a->file_id, b->file_id);
}

static bool same_build_id(const struct mmap3_file *a, const struct mmap3_file *b)
{
	return a->build_id_size == b->build_id_size &&
	       !memcmp(a->build_id, b->build_id, sizeof(a->build_id));
}

/*
 * fork, mprotect and mremap start no I/O, so their records may lack a build ID that
 * the mapping's first record had. Copy it from there. It is never taken from another
 * mapping of the inode, because the file may have been rewritten in between.
 *
 * Copy the file block too. A chmod or an unlink changes the block, and the file would
 * then no longer match its copy in the symbol cache. After mprotect and mremap this
 * needs a build ID, since a file may be mapped, written, and only then made executable.
 */
static void keep_identity(const struct process *p, const struct mmap3_mmap *mmap,
			  struct mmap3_file *file)
{
	const struct mmap3_file *was = earlier_file(p, mmap);
	bool blocks = was && was->file_id && file->file_id;

	if (!was || !same_inode(was, file) || (blocks && was->file_id->size != file->file_id->size))
		return;
	if (file->build_id_state == PERF_BUILD_ID_UNAVAILABLE) {
		memcpy(file->build_id, was->build_id, sizeof(file->build_id));
		file->build_id_size = was->build_id_size;
		file->build_id_state = was->build_id_state;
	}
	if (blocks && same_build_id(was, file) &&
	    (file->build_id_size || mmap->origin == PERF_MMAP_ORIGIN_FORK))
		file->file_id = was->file_id;
}

/*
 * The kernel lists a child's mappings. Its list replaces our copy of the parent's,
 * which MADV_DONTFORK or a change by another thread may have made wrong.
 */
static void begin_listing(struct machine *m, struct process *p)
{
	mmap3_process_unshare(p);
	if (is_doubtful_now(m, p->pid, p))
		mmap3_tree_put(p->now.maps);
	else
		p->parent_maps = p->now.maps;
	p->now = (struct space){ .complete_at = m->time };
	p->listing = true;
}

/* A mapping was made or removed. That affects every process that shares the address space. */
static int change(struct machine *m, struct process *p, struct mmap3_record *rec,
		  const struct mmap3_map *range)
{
	struct thread *t = find_thread(m, rec->tid);

	if (t && t->pid == rec->pid)
		note_activity(m, t);
	rec->shared_vm = p->sharer != p;
	return mmap3_sharing_replace(m, p, range);
}

/*
 * Whether to look in perf's table of build IDs by path. For an ordinary file MMAP3
 * is authoritative, so with MMAP3 the table serves only the kernel and the vDSO.
 */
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

/*
 * "perf inject --jit" makes an ELF file of each generated function, long after its code was
 * mapped, and makes up the generation. The inode number serves where there is no build ID.
 */
static bool is_injected(const struct mmap3_record *rec)
{
	const struct mmap3_file *file = &rec->mmap.file;

	return rec->type == PERF_RECORD_MMAP2 && file->ino_generation == 1 &&
	       strstr(file->path, "/jitted-");
}

static void mark_injected(struct mmap3_file *file)
{
	file->flags |= MMAP3_FILE_INJECTED;
	file->ino_generation = 0;
	if (file->build_id_size)
		file->flags &= ~MMAP3_FILE_INODE;
}

static bool is_module(const struct mmap3_file *file)
{
	return !(file->flags & MMAP3_FILE_KSYMBOL) && !starts_with(file->path, KERNEL_NAME);
}

/*
 * The length of a module includes its data, which lies elsewhere since Linux 6.4. So of those
 * that were loaded when the recording began, each ends where the next begins. None reaches
 * over generated code.
 */
static int map_in_kernel(struct machine *m, struct mmap3_map *map, const struct mmap3_file *file)
{
	const struct mmap3_map *next = tree_next(m->kernel, map->start);

	map->file = mmap3_files_intern(&m->files, file);
	if (!map->file)
		return -ENOMEM;
	if (next && is_module(file) &&
	    (next->file->flags & MMAP3_FILE_KSYMBOL || (is_module(next->file) && next->time == map->time)))
		map->end = min(map->end, next->start);
	return mmap3_tree_replace(&m->kernel, map, &m->random);
}

int mmap3_machine_ksymbol(struct machine *m, const struct mmap3_record *rec)
{
	struct mmap3_map map = {
		.start = rec->mmap.addr,
		.end = range_end(rec->mmap.addr, rec->mmap.len),
		.time = rec->time,
		.prot = rec->mmap.prot,
	};

	if (rec->mmap.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return mmap3_tree_replace(&m->kernel, &map, &m->random);
	return map_in_kernel(m, &map, &rec->mmap.file);
}

/*
 * A child inherits the mapping of its parent's jitdump, and gets those names as for any inherited
 * code. The pid in the file's name does not always tell, since a container has its own pids.
 */
static bool is_own_jitdump(const struct machine *m, const struct process *p, const struct mmap3_map *map)
{
	__u32 named = jitdump_pid(map->file->path);

	if (!named || map->origin == PERF_MMAP_ORIGIN_FORK)
		return false;
	if (named == p->pid || named == p->ppid)
		return named == p->pid;
	for (int n = 0; n < MAX_ANCESTORS && (p = find_process(m, p->ppid)); n++)
		if (mmap3_jitdumps_in_use(&m->jitdumps, p->pid, map->file))
			return false;
	return true;
}

static int note_jitdump(struct machine *m, const struct process *p, const struct mmap3_map *map)
{
	const struct jitdump_use use = { map->file, p->started, m->time, STILL_USED, p->pid };

	return is_own_jitdump(m, p, map) ? mmap3_jitdumps_add(&m->jitdumps, &use) : 0;
}

static int note_jit_code(struct machine *m, struct process *p, const struct mmap3_map *map)
{
	if (!(map->prot & PROT_EXEC) || map->file->build_id_size || starts_with(map->file->path, "[v"))
		return 0;
	p->now.has_jit_code = true;
	p->made_jit_code |= map->origin != PERF_MMAP_ORIGIN_FORK;
	return mmap3_pid_uses_add(&m->pid_uses, p->pid, p->born);
}

int mmap3_machine_mmap(struct machine *m, struct mmap3_record *rec)
{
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

	if (is_guest_mode(cpu_mode(rec->misc)))
		return 0;
	if (wants_id_by_path(rec))
		mmap3_files_apply_id(&m->files, &file);
	if (file.flags & MMAP3_FILE_KERNEL)
		return map_in_kernel(m, &map, &file);
	if (is_injected(rec))
		mark_injected(&file);

	if (rec->pid == PID_OUTSIDE)
		return 0;
	p = mmap3_process_get(m, rec->pid);
	if (!p)
		return -ENOMEM;
	/* MMAP2 has no origin. A snapshot from /proc gives all records of a process one time. */
	if (rec->type == PERF_RECORD_MMAP2 && m->snapshot_since && rec->pid == m->snapshot_pid &&
	    rec->time == p->now.complete_at)
		map.origin = PERF_MMAP_ORIGIN_SNAPSHOT;
	if (p->forked && mmap->origin == PERF_MMAP_ORIGIN_FORK)
		begin_listing(m, p);
	if (!is_doubtful_now(m, p->pid, p))
		keep_identity(p, mmap, &file);
	p->forked = false;
	p->moved = NULL;

	map.file = mmap3_files_intern(&m->files, &file);
	if (!map.file || note_jitdump(m, p, &map))
		return -ENOMEM;
	if (note_jit_code(m, p, &map))
		return -ENOMEM;
	if (map.origin != PERF_MMAP_ORIGIN_FORK && map.origin != PERF_MMAP_ORIGIN_SNAPSHOT)
		return change(m, p, rec, &map);
	if (mmap3_tree_replace(&p->now.maps, &map, &m->random))
		return -ENOMEM;
	return mmap3_process_changed(m, p);
}

int mmap3_machine_munmap(struct machine *m, struct mmap3_record *rec)
{
	struct process *p = find_process(m, rec->pid);
	struct mmap3_map gap = {
		.start = rec->munmap.addr,
		.end = range_end(rec->munmap.addr, rec->munmap.len),
	};

	if (!p || p->exited)
		return 0;
	if (rec->munmap.reason == PERF_MUNMAP_MOVED)
		p->moved = file_at(p->now.maps, gap.start);
	return change(m, p, rec, &gap);
}
