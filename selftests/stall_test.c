// SPDX-License-Identifier: GPL-2.0
/*
 * A file whose reads never end holds up only the task that asked for its build
 * ID, and that task can be killed. Anything else that waits runs into the timeout.
 */
#include <sched.h>

#include "common/test.h"
#include "common/churn.h"
#include "common/slowfs.h"
#include "common/snapshot.h"
#include "common/tally.h"

/* Puts the note beyond the readahead of anything else in the file. */
#define NOTE_GAP	(1 << 20)
#define PROGRAM		"fuse/program"

FIXTURE(stall) {
	struct scratch scratch;
	struct slowfs *fs;
	struct build_id id;
	/* Between the program and its note. */
	off_t gap;
	/* Two threads of one process. */
	struct actor *waiter, *bystander;
	struct listener live;
	struct snapshot s;
};

FIXTURE_VARIANT(stall) {
	bool direct_io;
};

FIXTURE_VARIANT_ADD(stall, cached) { false };
FIXTURE_VARIANT_ADD(stall, direct_io) { true };

FIXTURE_SETUP(stall)
{
	int backing = memfd_create("backing", MFD_CLOEXEC);

	REQUIRE_ROOT();
	REQUIRE_EVENT(EV_ON_FORK);
	SKIP_IF(attach_missing() ?: snapshot_missing());

	self->id = build_id_make(20, 1);
	ASSERT_EQ(0, elf_copy_program(backing, "/proc/self/exe", &self->id, NOTE_GAP));
	self->gap = lseek(backing, 0, SEEK_END) - NOTE_GAP / 2;

	SKIP_IF(scratch_enter(&self->scratch, FS_TMPFS));
	ASSERT_EQ(0, mkdir("fuse", 0755));
	self->fs = slowfs_mount("fuse", backing, variant->direct_io);
	if (!self->fs) {
		scratch_leave(&self->scratch);
		SKIP(return, "cannot mount FUSE");
	}

	self->waiter = actor_fork(NULL);
	self->bystander = actor_thread(self->waiter);
	ASSERT_EQ(0, snapshot_open(&self->s, EV_TEXT));
}

FIXTURE_TEARDOWN(stall)
{
	slowfs_stop(self->fs);
	actors_kill_all();
	scratch_leave(&self->scratch);
}

#define LISTEN() \
	ASSERT_EQ(0, listener_start(&self->live, EV_ALL | EV_ON_FORK | EV_INHERIT, \
				    self->waiter->tid))

/* Each of these takes mmap_lock or exec_update_lock of process @pid. */
static void expect_observable(struct __test_metadata *_metadata, struct snapshot *s, pid_t pid)
{
	struct tally tally;

	ASSERT_EQ(0, snapshot_take(s, pid, 0));
	EXPECT_TRUE(snapshot_equals_proc(s, pid, pid));
	ASSERT_EQ(0, tally_open(&tally, pid, sched_getcpu(), 1));
	EXPECT_EQ(0, tally_start(&tally));
	tally_close(&tally);
}

TEST_F(stall, mmap_blocks_nobody_else)
{
	const struct record *rec;
	void *addr;

	LISTEN();
	slowfs_stall(self->fs, 0);
	actor_start(self->waiter, act_map_file, (long)PROGRAM);
	await(&self->fs->stalled);

	actor_call(self->bystander, act_churn, 1);
	actor_fork(self->bystander);
	actor_thread(self->bystander);
	expect_observable(_metadata, &self->s, self->waiter->pid);

	slowfs_resume(self->fs);
	addr = (void *)actor_finish(self->waiter);
	ASSERT_LT(0, listener_read(&self->live));
	rec = listener_find(&self->live, RECORD_MMAP3, addr);
	ASSERT_NE(NULL, rec);
	EXPECT_TRUE(build_id_matches(rec, &self->id));
}

TEST_F(stall, stream_is_not_read)
{
	const struct record *rec;
	void *addr;

	LISTEN();
	self->fs->stream = true;
	addr = (void *)actor_call(self->waiter, act_map_file, (long)PROGRAM);
	EXPECT_EQ(0, self->fs->reads);

	ASSERT_LT(0, listener_read(&self->live));
	rec = listener_find(&self->live, RECORD_MMAP3, addr);
	ASSERT_NE(NULL, rec);
	EXPECT_EQ(ID_UNAVAILABLE, rec->id_state);
}

TEST_F(stall, mmap_can_be_killed)
{
	LISTEN();
	slowfs_stall(self->fs, self->gap);
	actor_start(self->waiter, act_map_file, (long)PROGRAM);
	await(&self->fs->stalled);

	ASSERT_EQ(0, kill(self->waiter->pid, SIGKILL));
	EXPECT_EQ(128 + SIGKILL, wait_exit(self->waiter->pid));
}

TEST_F(stall, exec_blocks_nobody_else_and_can_be_killed)
{
	LISTEN();
	slowfs_stall(self->fs, self->gap);
	actor_start(self->waiter, act_exec, (long)PROGRAM);
	await(&self->fs->stalled);

	expect_observable(_metadata, &self->s, self->waiter->pid);
	ASSERT_EQ(0, kill(self->waiter->pid, SIGKILL));
	EXPECT_EQ(128 + SIGKILL, wait_exit(self->waiter->pid));
}

static long act_read_files(long arg)
{
	FIXTURE_DATA(stall) * const self = (void *)arg;

	return snapshot_take(&self->s, self->waiter->pid, SNAPSHOT_READ_FILES);
}

TEST_F(stall, snapshot_blocks_nobody_else_and_can_be_killed)
{
	struct actor *observer = actor_fork(NULL);

	actor_map(self->waiter, PROGRAM);
	slowfs_stall(self->fs, self->gap);
	actor_start(observer, act_read_files, (long)self);
	await(&self->fs->stalled);

	/* Not the event, which the test shares, and not the target. */
	ASSERT_EQ(0, ioctl(self->s.fd, PERF_EVENT_IOC_ENABLE, 0));
	expect_observable(_metadata, &self->s, self->waiter->pid);
	actor_call(self->bystander, act_churn, 1);
	ASSERT_EQ(0, actor_call(self->bystander, act_exec, 0));
	actor_kill(self->waiter);

	ASSERT_EQ(0, kill(observer->pid, SIGKILL));
	EXPECT_EQ(128 + SIGKILL, wait_exit(observer->pid));
}

static long act_map_without_reading(long unused)
{
	int fd = open(PROGRAM, O_RDONLY);
	char *addr = map_pages(NULL, 1, PROT_READ, fd, 0);

	return addr == MAP_FAILED || mprotect(addr, pages(1), PROT_RX) ||
	       mremap(addr, pages(1), pages(64), MREMAP_MAYMOVE) == MAP_FAILED;
}

TEST_F(stall, other_paths_do_not_read)
{
	LISTEN();
	slowfs_stall(self->fs, 0);
	ASSERT_EQ(0, actor_call(self->waiter, act_map_without_reading, 0));
	actor_fork(self->waiter);
	ASSERT_EQ(0, snapshot_take(&self->s, -1, 0));

	EXPECT_LT(3, listener_read(&self->live));
	EXPECT_EQ(0, self->fs->reads);
}

TEST_F(stall, read_errors_are_not_absence)
{
	const struct record *rec;
	__u64 addr;

	LISTEN();
	self->fs->fail_reads = true;
	addr = actor_map(self->waiter, PROGRAM);
	ASSERT_EQ(1, listener_read(&self->live));
	EXPECT_EQ(ID_UNAVAILABLE, self->live.records[0].id_state);

	for (int failing = 1; failing >= 0; failing--) {
		self->fs->fail_reads = failing;
		ASSERT_EQ(0, snapshot_take(&self->s, self->waiter->pid, SNAPSHOT_READ_FILES));
		rec = snapshot_mapping(&self->s, self->waiter->pid, addr);
		ASSERT_NE(NULL, rec);
		EXPECT_TRUE(failing ? rec->id_state == ID_UNAVAILABLE :
				      build_id_matches(rec, &self->id));
	}
}

TEST_HARNESS_MAIN
