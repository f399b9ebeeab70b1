// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The public functions. Each record arrives after the reader has applied it to its processes. */
#include "format/perf-data.h"
#include "internal.h"
#include "read/internal.h"

/* The usual RLIMIT_STACK */
#define STACK_REACH	(8 << 20)

int mmap3_lives_new(struct mmap3_reader *reader, struct mmap3_lives **lives)
{
	*lives = NULL;
	if (reader->flags & MMAP3_READ_FILE_ORDER)
		return -EINVAL;
	*lives = calloc(1, sizeof(**lives));
	if (!*lives)
		return -ENOMEM;
	(*lives)->reader = reader;
	(*lives)->machine = &reader->machine;
	(*lives)->random = reader->machine.random;
	return 0;
}

void mmap3_lives_free(struct mmap3_lives *l)
{
	if (!l)
		return;
	while (l->owners.nr)
		mmap3_owner_leave(l, l->owners.items[0].pid, MMAP3_LIFE_UNSEEN);
	table_free(&l->owners);
	free(l->extents);
	free(l->all);
	free(l);
}

static int add_fork(struct mmap3_lives *l, const struct mmap3_record *rec)
{
	const struct process *p = find_process(l->machine, rec->pid);
	struct owner *parent;

	/* A thread, or a snapshot's description of a process */
	if (!p || rec->pid != rec->tid || rec->pid == rec->task.ppid || rec->misc & MISC_FORK_EXEC)
		return 0;
	mmap3_owner_leave(l, rec->pid, MMAP3_LIFE_UNSEEN);
	parent = mmap3_owner_get(l, rec->task.ppid);
	return parent ? mmap3_owner_inherit(l, rec->pid, parent, p->sharer != p) : -ENOMEM;
}

static bool has_exited(const struct mmap3_lives *l, __u32 pid)
{
	const struct process *p = find_process(l->machine, pid);

	return !p || p->exited;
}

int mmap3_lives_add(struct mmap3_lives *l, const struct mmap3_record *rec)
{
	const struct mmap3_note *note;

	l->record = rec;
	switch (rec->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_MMAP3:
		return mmap3_lives_mmap(l, rec);
	case PERF_RECORD_MUNMAP:
		return mmap3_lives_munmap(l, rec);
	case PERF_RECORD_FORK:
		return add_fork(l, rec);
	case PERF_RECORD_COMM:
		if (rec->misc & PERF_RECORD_MISC_COMM_EXEC)
			mmap3_owner_leave(l, rec->pid, MMAP3_LIFE_EXEC);
		return 0;
	case PERF_RECORD_EXIT:
		if (has_exited(l, rec->pid))
			mmap3_owner_leave(l, rec->pid, MMAP3_LIFE_EXIT);
		return 0;
	default:
		note = mmap3_record_note(rec);
		return note && note->kind == MMAP3_NOTE_SNAPSHOT_END ? mmap3_owners_prune(l, note->pid) : 0;
	}
}

int mmap3_lives_find(struct mmap3_lives *l, __u32 pid, __u64 addr)
{
	struct owner *o = mmap3_owner_find(l, pid);
	const struct mmap3_map *range = o ? range_from(o->ranges, addr) : NULL;

	if (!range)
		return 0;
	if (addr < range->start && (range->start - addr > STACK_REACH || strcmp(range->file->path, "[stack]")))
		return 0;
	/* A child has our copy of its parent's ranges, but the reader knows if it was denied one. */
	if (life_of(l, range)->pub.space != o->serial && !mmap3_reader_find(l->reader, pid, max(addr, range->start)))
		return 0;
	return mmap3_life_adopt(l, o, pid, range->time);
}

const struct mmap3_life *mmap3_lives_get(struct mmap3_lives *l, __u32 number)
{
	struct life *life = number && number <= l->nr ? &l->all[number - 1] : NULL;

	if (!life)
		return NULL;
	if (!life->pub.end)
		mmap3_life_review(l, life);
	return &life->pub;
}

const char *mmap3_life_end_name(unsigned int end)
{
	static const char * const names[] = {
		[MMAP3_LIFE_MAPPED] = "mapped",
		[MMAP3_LIFE_UNMAPPED] = "unmapped",
		[MMAP3_LIFE_REPLACED] = "replaced",
		[MMAP3_LIFE_NOEXEC] = "noexec",
		[MMAP3_LIFE_EXEC] = "exec",
		[MMAP3_LIFE_EXIT] = "exit",
		[MMAP3_LIFE_UNSEEN] = "unseen",
	};

	return end < ARRAY_SIZE(names) ? names[end] : "unknown";
}
