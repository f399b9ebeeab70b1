// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_SNAPSHOT of processes that change meanwhile.
 *
 * MMAP3_SNAPSHOTS is the number of rounds of each variant, and MMAP3_SEED
 * chooses what happens in them.
 */
#include "common/test.h"
#include "common/actor.h"
#include "common/churn.h"
#include "common/snapshot.h"
#include "common/tally.h"

#define ROUNDS		env_number("MMAP3_SNAPSHOTS", 8)
#define PROCESSES_MAX	4
#define MOVES_MAX	40
/* Holds the longest path of a test program. */
#define SMALL_BUF	512

struct world {
	/* The first is the subject of the snapshot, the others were forked later. */
	struct actor *processes[PROCESSES_MAX];
	int nr;
	/* Of the first process, and dead after its exec. */
	struct actor *second_thread;
	struct listener live;
	struct snapshot s;
	__u64 seed;
};

static int by_time(const void *left, const void *right)
{
	const struct record *a = *(struct record **)left, *b = *(struct record **)right;

	if (a->sample_id.time != b->sample_id.time)
		return a->sample_id.time < b->sample_id.time ? -1 : 1;
	return a < b ? -1 : a > b;
}

/* What a consumer does. Like perf, it starts a process afresh at its FORK. */
static bool replay_equals_proc(const struct world *w, pid_t pid, bool data)
{
	const struct record **merged = calloc(w->live.nr + w->s.nr, sizeof(*merged));
	struct space model = {}, proc = {};
	__u64 where = 0;
	bool equal;
	int nr = 0;

	for (int i = 0; i < w->live.nr + w->s.nr; i++) {
		merged[nr] = i < w->s.nr ? &w->s.records[i] : &w->live.records[i - w->s.nr];
		nr += merged[nr]->pid == pid;
	}
	qsort(merged, nr, sizeof(*merged), by_time);

	for (int i = 0; i < nr; i++) {
		if (merged[i]->type == PERF_RECORD_FORK && merged[i]->tid == pid)
			space_free(&model);
		space_apply(&model, merged[i]);
	}

	equal = !space_read(&proc, pid) && space_equal(&model, &proc, data, &where);
	for (int i = 0; i < nr && !equal; i++)
		if (!merged[i]->len || where - merged[i]->addr < merged[i]->len)
			record_print(merged[i]);

	space_free(&model);
	space_free(&proc);
	free(merged);
	return equal;
}

/* Set something going, and return the actor to wait for. */
static struct actor *start_move(struct world *w, bool execs)
{
	struct actor *subject = w->processes[0], *mover;
	int move = random_next(&w->seed) % 16;

	if (move == 0 && execs) {
		actor_start(subject, act_exec, 0);
		w->second_thread = NULL;
		return subject;
	}
	if (move == 1 && execs && w->second_thread) {
		w->processes[0] = w->second_thread;
		w->second_thread = NULL;
		actor_start(w->processes[0], act_exec, 0);
		return w->processes[0];
	}

	if (move == 2 && w->nr < PROCESSES_MAX)
		w->processes[w->nr++] = actor_fork(subject);
	if (move == 3 && !w->second_thread)
		w->second_thread = actor_thread(subject);

	mover = move < 6 ? w->processes[random_next(&w->seed) % w->nr] :
		move < 10 && w->second_thread ? w->second_thread : subject;
	actor_start(mover, act_churn, random_next(&w->seed));
	return mover;
}

FIXTURE(merge) {
	struct world w;
};

FIXTURE_VARIANT(merge) {
	unsigned int what;
	size_t buf_size;
	bool execs;
	bool all_processes;
	__u32 flags;
};

FIXTURE_VARIANT_ADD(merge, text) { EV_TEXT, SMALL_BUF };
FIXTURE_VARIANT_ADD(merge, text_with_execs) { EV_TEXT, SMALL_BUF, true };
FIXTURE_VARIANT_ADD(merge, data_with_execs) { EV_ALL, 2 * SMALL_BUF, true };
FIXTURE_VARIANT_ADD(merge, one_call) { EV_ALL, SNAPSHOT_BUF_MAX, true, false, SNAPSHOT_READ_FILES };
FIXTURE_VARIANT_ADD(merge, all_processes) { EV_TEXT, SNAPSHOT_BUF_MIN, true, true };

FIXTURE_SETUP(merge)
{
	REQUIRE_EVENT(EV_MUNMAP | EV_ON_FORK);
	SKIP_IF(attach_missing() ?: snapshot_missing());
	self->w.seed = env_number("MMAP3_SEED", 1);
	ASSERT_EQ(0, snapshot_open(&self->w.s, variant->what));
}

FIXTURE_TEARDOWN(merge)
{
	actors_kill_all();
}

TEST_F_TIMEOUT(merge, equals_final_state, SLOW_TIMEOUT + 10 * ROUNDS)
{
	struct world *w = &self->w;
	struct perf_event_attr attr;

	event_attr(&attr, variant->what | EV_MUNMAP | EV_ON_FORK | EV_TASK | EV_INHERIT);

	for (int round = 0; round < ROUNDS; round++) {
		struct actor *subject = actor_fork(NULL);

		w->processes[0] = subject;
		w->nr = 1;
		w->second_thread = actor_thread(subject);
		for (int i = 0; i < 4; i++)
			actor_call(subject, act_churn, random_next(&w->seed));

		ASSERT_EQ(0, listener_open(&w->live, &attr, subject->pid, 0, 0));
		ASSERT_EQ(0, listener_ioctl(&w->live, IOC_ATTACH_PROCESS));
		ASSERT_EQ(0, listener_ioctl(&w->live, PERF_EVENT_IOC_ENABLE));

		snapshot_begin(&w->s, variant->all_processes ? -1 : subject->pid, variant->flags);
		for (int moves = 0; !snapshot_done(&w->s); moves++) {
			struct actor *mover = NULL;

			if (moves < MOVES_MAX) {
				mover = start_move(w, variant->execs);
				random_delay(&w->seed);
			}
			ASSERT_EQ(0, snapshot_step(&w->s, variant->buf_size));
			if (mover)
				ASSERT_EQ(0, actor_finish(mover));
			ASSERT_LE(0, listener_append(&w->live));
		}

		/* Once they answer, the actors have made their last mapping. */
		for (int i = 0; i < w->nr; i++)
			actor_call(w->processes[i], act_set_dumpable, 1);
		ASSERT_LE(0, listener_append(&w->live));
		ASSERT_EQ(0, w->live.lost);

		for (int i = 0; i < w->nr; i++) {
			ASSERT_TRUE(replay_equals_proc(w, w->processes[i]->pid,
						       variant->what & EV_DATA))
				TH_LOG("round %d, process %d", round, i);
		}
		listener_close(&w->live);
		actors_kill_all();
	}
}

/* Changes at a chosen point between two calls. */
FIXTURE(between) {
	struct actor *target;
	struct snapshot s;
};

FIXTURE_SETUP(between)
{
	SKIP_IF(snapshot_missing());
	self->target = actor_fork(NULL);
	ASSERT_EQ(0, snapshot_open(&self->s, EV_ALL));
}

FIXTURE_TEARDOWN(between)
{
	actors_kill_all();
}

/* Step until the last record is one of @pid's, of @type. */
static int step_into(struct snapshot *s, pid_t pid, __u32 type)
{
	int err;

	/* A record at a time, or nearly. */
	do {
		size_t size = 64;

		while ((err = snapshot_step(s, size)) == -ENOSPC)
			size += 32;
	} while (!err && !snapshot_done(s) && !snapshot_count(s, type, pid));
	return err ?: snapshot_done(s) ? -ENOENT : 0;
}

TEST_F(between, threads_exit)
{
	struct actor *threads[6];
	pid_t pid = self->target->pid;

	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = actor_thread(self->target);

	snapshot_begin(&self->s, pid, 0);
	while (snapshot_count(&self->s, PERF_RECORD_FORK, pid) < 3)
		ASSERT_EQ(0, step_into(&self->s, pid, PERF_RECORD_FORK));

	/* Those before the cursor, the one at it, and the one after. */
	for (int i = 0; i < 3; i++)
		actor_exit(threads[i]);
	ASSERT_EQ(0, snapshot_finish(&self->s, SNAPSHOT_BUF_MIN));

	for (int i = 3; i < ARRAY_SIZE(threads); i++) {
		EXPECT_NE(NULL, snapshot_task(&self->s, PERF_RECORD_FORK, threads[i]->tid));
		EXPECT_NE(NULL, snapshot_task(&self->s, PERF_RECORD_COMM, threads[i]->tid));
	}
	EXPECT_EQ(NULL, snapshot_task(&self->s, PERF_RECORD_FORK, threads[2]->tid));
	EXPECT_TRUE(snapshot_equals_proc(&self->s, pid, pid));
}

TEST_F(between, main_thread_exits)
{
	struct actor *worker = actor_thread(self->target);

	snapshot_begin(&self->s, worker->pid, 0);
	ASSERT_EQ(0, step_into(&self->s, worker->pid, RECORD_MMAP3));
	actor_exit(self->target);
	ASSERT_EQ(0, snapshot_finish(&self->s, SNAPSHOT_BUF_MIN));
	EXPECT_TRUE(snapshot_equals_proc(&self->s, worker->pid, worker->tid));
}

TEST_F(between, process_exits)
{
	int err, nr;

	snapshot_begin(&self->s, self->target->pid, 0);
	ASSERT_EQ(0, step_into(&self->s, self->target->pid, RECORD_MMAP3));
	nr = self->s.nr;
	actor_kill(self->target);

	err = snapshot_finish(&self->s, SNAPSHOT_BUF_MIN);
	EXPECT_TRUE(!err || err == -ESRCH);
	EXPECT_EQ(nr, self->s.nr);
}

/* The next process starts from its beginning, not from where the last one ended. */
TEST_F_TIMEOUT(between, one_of_all_exits, SLOW_TIMEOUT)
{
	struct actor *a = self->target, *b = actor_fork(NULL);
	struct snapshot *s = &self->s;

	ASSERT_EQ(0, snapshot_take(s, -1, 0));
	if (snapshot_task(s, PERF_RECORD_FORK, a->pid) >
	    snapshot_task(s, PERF_RECORD_FORK, b->pid)) {
		a = b;
		b = self->target;
	}

	snapshot_begin(s, -1, 0);
	ASSERT_EQ(0, step_into(s, a->pid, RECORD_MMAP3));
	actor_kill(a);
	ASSERT_EQ(0, snapshot_finish(s, SNAPSHOT_BUF_MAX));
	EXPECT_EQ(1, snapshot_count(s, PERF_RECORD_FORK, b->pid));
	EXPECT_TRUE(snapshot_equals_proc(s, b->pid, b->pid));
}

static long act_make_text(long addr)
{
	return mprotect((void *)addr, pages(1), PROT_RX) ? -errno : 0;
}

/* A mapping grows across the cursor by merging: its upper part is still owed. */
TEST_F(between, mappings_merge_at_the_cursor)
{
	char *area = find_hole(3);
	struct snapshot *s = &self->s;
	const struct record *rec;
	struct actor *target;

	ASSERT_EQ(area, map_pages(area, 3, PROT_RX, -1, 0));
	ASSERT_EQ(0, mprotect(area + pages(1), pages(1), PROT_NONE));
	target = actor_fork(NULL);

	snapshot_begin(s, target->pid, 0);
	while (!snapshot_mapping(s, target->pid, addr_of(area)))
		ASSERT_EQ(0, step_into(s, target->pid, RECORD_MMAP3));
	ASSERT_EQ(0, actor_call(target, act_make_text, (long)area + pages(1)));
	ASSERT_EQ(0, snapshot_finish(s, SNAPSHOT_BUF_MIN));

	rec = snapshot_mapping(s, target->pid, addr_of(area + pages(2)));
	ASSERT_NE(NULL, rec);
	EXPECT_EQ(PROT_RX, rec->prot);
}

TEST_HARNESS_MAIN
