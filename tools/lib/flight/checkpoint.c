// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * A checkpoint is a snapshot that is made from the records, and not by the kernel. It can
 * therefore describe a moment that has passed, and processes that have exited since.
 *
 * Each mapping keeps the time and the identity of its first record. The symbol cache finds
 * a copy by those, so the copy that was made for one file serves the later ones too.
 */
#include <sys/mman.h>

#include "checkpoint.h"

/* The time 0 means "none" to a reader. */
#define EARLIEST	1ULL

/* With a pid, a tid that no thread has. perf would give -1 to a single process. */
#define NO_THREAD	(1U << 30)

/* A reader follows generated code back through this many forks, and to this many jitdumps. */
#define MAX_FORKS	7
#define MAX_DUMPS	8

static const struct mmap3_file anonymous = { .path = "//anon" };

/**
 * struct checkpoint
 * @p: the process that is being described, from the time @since on
 * @main_active: when its main thread was last seen outside fork()
 * @has_jitdump: one of its mappings has told the reader of its jitdump
 */
struct checkpoint {
	struct bytes *out;
	const struct machine *m;
	struct sample_id id;
	__u32 mmap_type;

	const struct process *p;
	__u64 since, main_active;
	bool has_jitdump;
};

static void put(struct checkpoint *c, const struct mmap3_record *rec)
{
	c->id.pid = rec->pid;
	c->id.tid = rec->tid;
	c->id.time = rec->time;
	mmap3_encode(c->out, rec, &c->id);
}

static void put_fork(struct checkpoint *c, __u32 pid, __u32 tid, __u32 parent, __u16 misc, __u64 time)
{
	put(c, &(struct mmap3_record){
		.type = PERF_RECORD_FORK, .misc = misc, .pid = pid, .tid = tid, .time = time,
		.task = { .ppid = parent, .ptid = parent },
	});
}

static void put_main_thread_exit(struct checkpoint *c, __u32 pid, __u64 time)
{
	put(c, &(struct mmap3_record){ .type = PERF_RECORD_EXIT, .pid = pid, .tid = pid, .time = time });
}

static void put_comm(struct checkpoint *c, __u32 tid, const char *comm, __u64 time)
{
	if (comm)
		put(c, &(struct mmap3_record){
			.type = PERF_RECORD_COMM, .pid = c->p->pid, .tid = tid, .time = time, .comm = comm,
		});
}

static struct mmap3_record record_of(const struct mmap3_map *map, __u32 pid, __u64 time)
{
	return (struct mmap3_record){
		.pid = pid,
		.tid = pid,
		.time = time,
		.mmap = {
			.addr = map->start,
			.len = map->end - map->start,
			.pgoff = map->pgoff,
			.prot = map->prot,
			.flags = map->flags,
			.origin = map->origin,
			.file = *map->file,
		},
	};
}

/*
 * Without the series, a reader doubts the mappings that a child may have missed: those made since
 * the forking thread's last record or sample. So each thread must seem last active when it was.
 */
static bool forks_can_race(const struct checkpoint *c)
{
	return c->mmap_type == PERF_RECORD_MMAP2;
}

static bool may_be_by_main_thread(const struct checkpoint *c, __u64 time)
{
	return !forks_can_race(c) || time <= max(c->main_active, c->since);
}

static void put_mapping(struct checkpoint *c, __u32 pid, const struct mmap3_map *map, __u64 time)
{
	struct mmap3_record rec = record_of(map, pid, time);

	if (pid == c->p->pid && !may_be_by_main_thread(c, time))
		rec.tid = pid | NO_THREAD;
	rec.type = c->mmap_type;
	rec.misc = PERF_RECORD_MISC_USER | (map->prot & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA);
	put(c, &rec);
}

/* An empty mapping is enough to tell the reader which jitdumps @pid was writing at @time. */
static void put_jitdumps(struct checkpoint *c, __u32 pid, __u64 time, __u64 not_before)
{
	struct jitdump_use uses[MAX_DUMPS];
	size_t nr = mmap3_jitdumps_find(&c->m->jitdumps, pid, (struct span){ time, time }, uses, MAX_DUMPS);

	for (size_t i = 0; i < nr; i++) {
		const struct mmap3_map empty = { .file = uses[i].file, .prot = PROT_READ | PROT_EXEC };

		put_mapping(c, pid, &empty, max(uses[i].since, not_before));
	}
}

/* The mappings that a fork has left in doubt are left out, so that they give no name. */
static int describe_mapping(const struct mmap3_map *map, void *checkpoint)
{
	struct checkpoint *c = checkpoint;

	if (mmap3_space_raced(&c->p->now, map))
		return 0;
	if (jitdump_pid(map->file->path)) {
		/* A reader would take an inherited jitdump for the process's own. */
		if (!mmap3_jitdumps_in_use(&c->m->jitdumps, c->p->pid, map->file))
			return 0;
		c->has_jitdump = true;
	}
	put_mapping(c, c->p->pid, map, max(map->time, c->since));
	return 0;
}

static void put_other_thread(struct checkpoint *c, const struct thread *t)
{
	__u64 time = max(t->last_active, c->since);

	put(c, &(struct mmap3_record){
		.type = PERF_RECORD_FORK, .misc = t->last_active ? 0 : MISC_FORK_EXEC,
		.pid = t->pid, .tid = t->tid, .time = time,
		.task = { .ppid = t->pid, .ptid = may_be_by_main_thread(c, time) ? t->pid : t->tid },
	});
	put_comm(c, t->tid, t->comm, time);
}

static void describe_threads(struct checkpoint *c)
{
	const struct thread *main_thread = find_thread(c->m, c->p->pid);
	const struct mmap3_map sign_of_life = { .file = &anonymous };
	bool has_main = main_thread && main_thread->process == c->p;
	const struct process *p = c->p;
	bool has_others = false;

	c->main_active = has_main ? main_thread->last_active : 0;
	put_comm(c, p->pid, p->comm, c->since);
	for (const struct thread *t = TAILQ_FIRST(&p->threads); t; t = TAILQ_NEXT(t, link)) {
		if (t->tid != p->pid)
			put_other_thread(c, t);
		has_others |= t->tid != p->pid;
	}
	if (!has_main)
		put_main_thread_exit(c, p->pid, c->m->time);
	else if (forks_can_race(c) && c->main_active > c->since && (has_others || p->changed > c->main_active))
		put_mapping(c, p->pid, &sign_of_life, c->main_active);
}

/* As a callback of mmap3_tree_for_each(): whether @map may have code that was generated before @fork */
static int is_inherited_jit_code(const struct mmap3_map *map, void *fork)
{
	if (!(map->prot & PROT_EXEC) || map->file->build_id_size || starts_with(map->file->path, "[v"))
		return false;
	return map->origin == PERF_MMAP_ORIGIN_FORK || map->time <= ((const struct jit_fork *)fork)->time;
}

/* The fork in which @p has inherited generated code that it still has, or NULL */
static const struct jit_fork *jit_fork_of(const struct machine *m, const struct process *p)
{
	const struct jit_fork *fork = mmap3_jit_fork_find(m, p->pid, m->time);

	if (!fork || !p->now.complete_at)
		return NULL;
	return mmap3_tree_for_each(p->now.maps, is_inherited_jit_code, (void *)fork) ? fork : NULL;
}

/* A reader takes the time of a description for that at which the mappings were last all known. */
static __u64 described_since(const struct machine *m, const struct process *p)
{
	const struct jit_fork *fork = jit_fork_of(m, p);

	return max(p->now.complete_at, fork ? fork->time : EARLIEST);
}

/* The parent has exited or runs another program, so it exists just for the moment of the fork. */
static void put_fork_of_past_parent(struct checkpoint *c, const struct jit_fork *fork)
{
	const struct mmap3_map code = {
		.file = &anonymous,
		.prot = PROT_READ | PROT_EXEC,
		.origin = fork->parent_made_code ? PERF_MMAP_ORIGIN_MMAP : PERF_MMAP_ORIGIN_FORK,
	};

	put_mapping(c, fork->parent, &code, fork->time);
	put_jitdumps(c, fork->parent, fork->time, fork->time);
	put_fork(c, fork->pid, fork->pid, fork->parent, 0, fork->time);
	put_main_thread_exit(c, fork->parent, fork->time);
}

/* The names of inherited code are in an ancestor's perf map or jitdump, so repeat the forks. */
static void describe_jit_ancestors(struct checkpoint *c)
{
	const struct jit_fork *fork = jit_fork_of(c->m, c->p);

	for (int depth = 0; fork && depth < MAX_FORKS; depth++) {
		const struct process *parent = find_process(c->m, fork->parent);
		bool is_described = parent && described_since(c->m, parent) <= fork->time;

		/* Another process has the parent's pid by now. */
		if (is_described && parent->started > fork->time)
			return;
		if (is_described)
			put_fork(c, fork->pid, fork->pid, fork->parent, 0, fork->time);
		else
			put_fork_of_past_parent(c, fork);
		if (depth)
			put_main_thread_exit(c, fork->pid, fork->time);
		fork = is_described ? NULL : mmap3_jit_fork_find(c->m, fork->parent, fork->time);
	}
}

/* Of the processes that share one address space, the one that had it first */
static const struct process *first_sharer(const struct process *p)
{
	const struct process *first = p;

	for (const struct process *q = p->sharer; q != p; q = q->sharer)
		if (q->started < first->started || (q->started == first->started && q->pid < first->pid))
			first = q;
	return first;
}

static bool joins_another(const struct process *p)
{
	return !p->now.unseen_sharer && first_sharer(p) != p;
}

/* A process whose mappings were never all known gets no FORK, which would claim that they are. */
static void describe_process(struct checkpoint *c)
{
	const struct process *p = c->p;
	__u16 misc = MISC_FORK_EXEC | (p->now.unseen_sharer ? PERF_RECORD_MISC_FORK_SHARED_VM : 0);

	c->since = described_since(c->m, p);
	c->has_jitdump = false;
	describe_jit_ancestors(c);
	if (p->now.complete_at || p->now.unseen_sharer)
		put_fork(c, p->pid, p->pid, p->ppid, misc, c->since);
	describe_threads(c);
	mmap3_tree_for_each(p->now.maps, describe_mapping, c);
	if (!c->has_jitdump)
		put_jitdumps(c, p->pid, c->m->time, c->since);
}

/* Only an ordinary FORK tells with whom a process shares its address space. */
static void describe_sharer(struct checkpoint *c)
{
	const struct process *p = c->p;

	c->since = c->m->time;
	put_fork(c, p->pid, p->pid, first_sharer(p)->pid, p->shares ? PERF_RECORD_MISC_FORK_SHARED_VM : 0,
		 c->since);
	describe_threads(c);
}

static void describe_processes(struct checkpoint *c, bool sharers)
{
	table_for_each(p, &c->m->processes) {
		c->p = *p;
		if (c->p->pid == PID_OUTSIDE || joins_another(c->p) != sharers)
			continue;
		if (sharers)
			describe_sharer(c);
		else
			describe_process(c);
	}
}

static int describe_kernel_code(const struct mmap3_map *map, void *checkpoint)
{
	struct mmap3_record rec = record_of(map, MMAP3_KERNEL, map->time);

	rec.type = map->file->flags & MMAP3_FILE_KSYMBOL ? PERF_RECORD_KSYMBOL : PERF_RECORD_MMAP;
	rec.misc = PERF_RECORD_MISC_KERNEL;
	rec.tid = 0;
	put(checkpoint, &rec);
	return 0;
}

void mmap3_checkpoint(struct bytes *out, const struct machine *m, const struct perf_event_attr *attr,
		      __u64 id)
{
	struct checkpoint c = {
		.out = out,
		.m = m,
		.id = { .fields = attr->sample_type, .id = id },
		.mmap_type = perf_attr_test_bit(attr, PERF_ATTR_BIT_MMAP3) ? PERF_RECORD_MMAP3 : PERF_RECORD_MMAP2,
	};
	const struct mmap3_note begin = { .kind = MMAP3_NOTE_SNAPSHOT_BEGIN, .pid = -1 };
	const struct mmap3_note end = {
		.kind = MMAP3_NOTE_SNAPSHOT_END, .pid = -1, .out_flags = PERF_SNAPSHOT_OUT_DONE,
	};
	const struct mmap3_note loss = { .kind = MMAP3_NOTE_LOSS, .until = m->lost_until };

	mmap3_tree_for_each(m->kernel, describe_kernel_code, &c);
	if (!m->time)
		return;
	/* The processes that have not been described since the last loss stay doubtful. */
	if (m->lost_until)
		mmap3_encode_note(out, min(m->lost_until, m->time), &loss);
	mmap3_encode_note(out, CHECKPOINT_TIME, &begin);
	describe_processes(&c, false);
	mmap3_encode_note(out, m->time, &end);
	describe_processes(&c, true);
}
