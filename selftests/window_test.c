// SPDX-License-Identifier: GPL-2.0
/*
 * Changes at the worst moment: between two steps that the kernel takes to make
 * one record. A read that FUSE withholds stops it where the test wants.
 */
#include <sched.h>
#include <sys/mount.h>

#include "common/test.h"
#include "common/actor.h"
#include "common/slowfs.h"
#include "common/snapshot.h"

#define SLOW_FILE	"fuse/file"
#define ROUNDS		5

FIXTURE(window) {
	struct scratch scratch;
	struct slowfs *fs;
	struct elf_spec old, new;
	/* "file", which starts as @old, like SLOW_FILE. */
	int fd;
	struct actor *target, *observer;
	/* Holds the target's mmap_lock. */
	struct actor *holder;
	struct listener live;
	struct snapshot s;
};

FIXTURE_SETUP(window)
{
	int backing = memfd_create("backing", MFD_CLOEXEC);

	REQUIRE_ROOT();
	REQUIRE_EVENT(EV_MUNMAP);
	SKIP_IF(snapshot_missing());
	SKIP_IF(scratch_enter(&self->scratch, FS_TMPFS));

	self->old.id = build_id_make(20, 1);
	self->new.id = build_id_make(20, 2);
	self->fd = open("file", O_RDWR | O_CREAT, 0755);
	ASSERT_EQ(0, elf_write(self->fd, &self->old));
	ASSERT_EQ(0, elf_write(backing, &self->old));

	ASSERT_EQ(0, mkdir("fuse", 0755));
	self->fs = slowfs_mount("fuse", backing, true);
	if (!self->fs) {
		scratch_leave(&self->scratch);
		SKIP(return, "cannot mount FUSE");
	}

	self->target = actor_fork(NULL);
	self->holder = actor_fork(NULL);
	/* A thread, so that the test can read the records that it takes. */
	self->observer = actor_thread(NULL);
	ASSERT_EQ(0, snapshot_open(&self->s, EV_TEXT));
}

FIXTURE_TEARDOWN(window)
{
	slowfs_stop(self->fs);
	actors_kill_all();
	scratch_leave(&self->scratch);
}

/* Keeps the size. Repeats until the file's clock has ticked. */
static int rewrite(int fd, const struct elf_spec *spec)
{
	struct stat before, after;

	if (fstat(fd, &before))
		return -1;
	do {
		if (elf_write(fd, spec) || fstat(fd, &after))
			return -1;
	} while (!memcmp(&before.st_ctim, &after.st_ctim, sizeof(after.st_ctim)));
	return 0;
}

struct peek {
	pid_t pid;
	__u64 addr;
};

static long act_peek(long arg)
{
	const struct peek *peek = (void *)arg;
	char path[64], byte;
	long ret;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/mem", peek->pid);
	fd = open(path, O_RDONLY);
	ret = pread(fd, &byte, 1, peek->addr);
	close(fd);
	return ret;
}

/*
 * A fault through /proc/PID/mem keeps mmap_lock for reading while it waits.
 * Mapping a direct_io file drops its pages, so there is a fault each time.
 */
static void hold_mmap_lock(FIXTURE_DATA(window) * const self)
{
	struct peek *peek = shared_alloc(sizeof(*peek));

	peek->pid = self->target->pid;
	peek->addr = actor_map(self->target, SLOW_FILE);
	slowfs_stall(self->fs, 0);
	actor_start(self->holder, act_peek, (long)peek);
	await(&self->fs->stalled);
}

static long release_mmap_lock(FIXTURE_DATA(window) * const self)
{
	slowfs_resume(self->fs);
	return actor_finish(self->holder);
}

/* Start @fn and wait until it sleeps in the kernel. False if it returns instead. */
static bool start_and_block(struct actor *actor, actor_fn fn, long arg)
{
	int replies = 0;

	actor_start(actor, fn, arg);
	while (!replies && actor_state(actor) != 'D') {
		usleep(1000);
		sem_getvalue(&actor->reply, &replies);
	}
	return !replies;
}

static const struct record *live_at(struct listener *l, __u32 type, __u64 addr)
{
	return listener_read(l) < 0 ? NULL : listener_find(l, type, (void *)(uintptr_t)addr);
}

TEST_F(window, rewritten_while_mmap_waits_for_the_lock)
{
	const struct record *rec;

	ASSERT_EQ(0, listener_start(&self->live, EV_TEXT, self->target->pid));
	hold_mmap_lock(self);
	ASSERT_TRUE(start_and_block(self->target, act_map_file, (long)"file"));
	ASSERT_EQ(0, rewrite(self->fd, &self->new));
	ASSERT_EQ(1, release_mmap_lock(self));

	rec = live_at(&self->live, RECORD_MMAP3, (unsigned long)actor_finish(self->target));
	ASSERT_NE(NULL, rec);
	EXPECT_TRUE(build_id_matches(rec, &self->new.id));
}

/* The pages that the first mapping leaves in the cache are not what the second shows. */
TEST_F(window, rewritten_behind_the_page_cache)
{
	int fd = open(SLOW_FILE, O_RDONLY);
	const struct record *rec;
	char *addr;

	ASSERT_EQ(0, listener_start(&self->live, EV_TEXT, 0));
	for (int i = 0; i < 2; i++) {
		const struct elf_spec *spec = i ? &self->new : &self->old;

		ASSERT_EQ(0, elf_write(self->fs->backing_fd, spec));
		addr = map_pages(NULL, 1, PROT_RX, fd, 0);
		rec = live_at(&self->live, RECORD_MMAP3, addr_of(addr));
		ASSERT_NE(NULL, rec);
		ASSERT_NE(NULL, memmem(addr, pages(1), spec->id.bytes, spec->id.size));
		EXPECT_TRUE(build_id_matches(rec, &spec->id));
		ASSERT_EQ(0, munmap(addr, pages(1)));
	}
}

static long act_map_two_pages(long fd)
{
	return (long)map_pages(NULL, 2, PROT_RX, fd, 0);
}

/* The header is read from the lower file and the note from the upper. */
TEST_F(window, copied_up_while_mmap_reads)
{
	const struct record *rec;
	char *addr;
	bool stale;
	int fd;

	self->old.note_offset = pages(1);
	self->new.note_offset = pages(1);
	ASSERT_EQ(0, elf_write(self->fs->backing_fd, &self->old));
	ASSERT_EQ(0, mkdir("upper", 0755) || mkdir("work", 0755) || mkdir("both", 0755));
	SKIP_IF(mount("none", "both", "overlay", 0, "lowerdir=fuse,upperdir=upper,workdir=work") ?
		"cannot mount overlayfs" : NULL);
	fd = open("both/file", O_RDONLY);
	ASSERT_LE(0, fd);
	ASSERT_EQ(0, listener_start(&self->live, EV_TEXT, self->observer->tid));

	slowfs_stall(self->fs, 0);
	actor_start(self->observer, act_map_two_pages, fd);
	await(&self->fs->stalled);
	/* O_TRUNC spares the copy-up from reading. */
	ASSERT_EQ(0, elf_write(open("both/file", O_WRONLY | O_TRUNC), &self->new));
	slowfs_resume(self->fs);
	addr = (char *)actor_finish(self->observer);

	rec = live_at(&self->live, RECORD_MMAP3, addr_of(addr));
	ASSERT_NE(NULL, rec);
	stale = memmem(addr, pages(2), self->old.id.bytes, self->old.id.size);
	EXPECT_TRUE(build_id_not_wrong(rec, stale ? &self->old.id : &self->new.id));
}

static long act_snapshot(long arg)
{
	return snapshot_finish((struct snapshot *)arg, SNAPSHOT_BUF_MAX);
}

/* A record has the time of its batch, when the file was still the old one. */
TEST_F(window, rewritten_while_a_snapshot_reads_another_file)
{
	char *area = find_hole(2);
	const struct record *rec;
	struct actor *target;
	__u64 changed;

	ASSERT_EQ(area, map_pages(area, 1, PROT_RX, open(SLOW_FILE, O_RDONLY), 0));
	ASSERT_NE(MAP_FAILED, map_pages(area + pages(1), 1, PROT_RX, self->fd, 0));
	target = actor_fork(NULL);

	slowfs_stall(self->fs, 0);
	snapshot_begin(&self->s, target->pid, SNAPSHOT_READ_FILES);
	actor_start(self->observer, act_snapshot, (long)&self->s);
	await(&self->fs->stalled);
	changed = now_ns();
	ASSERT_EQ(0, rewrite(self->fd, &self->new));
	slowfs_resume(self->fs);
	ASSERT_EQ(0, actor_finish(self->observer));

	rec = snapshot_mapping(&self->s, target->pid, addr_of(area + pages(1)));
	ASSERT_NE(NULL, rec);
	EXPECT_TRUE(build_id_not_wrong(rec, rec->sample_id.time < changed ? &self->old.id :
									    &self->new.id));
}

static long act_unmap(long addr)
{
	return munmap((void *)addr, pages(1));
}

static long act_yield_to_all(long unused)
{
	return sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){});
}

/*
 * Queue a writer, the snapshot and an munmap() for the lock, in that order. The
 * munmap() preempts the snapshot as soon as that lets go. Were the snapshot to
 * read the clock only then, its record would bring the mapping back.
 */
TEST_F(window, unmapped_as_a_snapshot_unlocks)
{
	struct actor *unmapper = actor_thread(self->target);
	pid_t pid = self->target->pid;
	int cpu, raced = 0;

	ASSERT_EQ(1, allowed_cpus(&cpu, 1));
	ASSERT_EQ(0, actor_call(unmapper, act_pin, cpu));
	ASSERT_EQ(0, actor_call(self->observer, act_pin, cpu));
	ASSERT_EQ(0, actor_call(self->observer, act_yield_to_all, 0));
	ASSERT_EQ(0, listener_start(&self->live, EV_TEXT | EV_MUNMAP, unmapper->tid));

	for (int i = 0; i < ROUNDS || !raced; i++) {
		__u64 first = actor_map(self->target, "file");
		__u64 addr = actor_map(self->target, "file");
		const struct record *gone, *rec;
		bool queued;

		hold_mmap_lock(self);
		snapshot_begin(&self->s, pid, 0);
		queued = start_and_block(self->target, act_unmap, first);
		queued &= start_and_block(self->observer, act_snapshot, (long)&self->s);
		queued &= start_and_block(unmapper, act_unmap, addr);
		ASSERT_EQ(1, release_mmap_lock(self));
		ASSERT_EQ(0, actor_finish(self->target));
		ASSERT_EQ(0, actor_finish(self->observer));
		ASSERT_EQ(0, actor_finish(unmapper));

		gone = live_at(&self->live, RECORD_MUNMAP, addr);
		ASSERT_NE(NULL, gone);
		rec = snapshot_mapping(&self->s, pid, addr);
		if (rec)
			EXPECT_LE(rec->sample_id.time, gone->sample_id.time);
		raced += queued && rec;
	}
}

TEST_HARNESS_MAIN
