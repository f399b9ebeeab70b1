// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Address spaces through the lives of processes, and doubt after lost records. */
#include "script.h"

#define A 0x10000
#define B 0x20000
#define PAGE 0x1000

static struct script script, *s = &script;

static void map(__u64 time, __u32 pid, __u64 addr, __u8 file)
{
	put_mmap(s, time, pid, addr, PAGE, 0, file, file, PERF_MMAP_ORIGIN_MMAP);
}

static void sample(__u64 time, __u32 pid, __u64 addr)
{
	put_sample(s, time, pid, pid, addr);
}

/* Each sample reads as its file's build ID, "?" without one, "-" if unmapped; "!" if doubtful. */
static void expect(const char *name, const char *want)
{
	struct mmap3_reader *r = script_reader(0);
	const struct mmap3_record *rec;
	char got[64] = "", *end = got;

	script_feed(s, r);
	mmap3_reader_flush(r);
	while (mmap3_reader_next(r, &rec) > 0) {
		const struct mmap3_map *m;

		if (rec->type != PERF_RECORD_SAMPLE)
			continue;
		m = mmap3_reader_find(r, rec->pid, rec->sample.ip);
		*end++ = m ? m->file->build_id[0] ?: '?' : '-';
		if (rec->doubtful)
			*end++ = '!';
	}
	if (!tap_ok(!strcmp(got, want), "%s", name))
		printf("# got %s, want %s\n", got, want);
	mmap3_reader_close(r);
}

static void test_lives(void)
{
	map(1, 10, A, 'a');
	sample(2, 10, A);
	put_munmap(s, 3, 10, A, PAGE, PERF_MUNMAP_REPLACED);
	map(3, 10, A, 'b');
	sample(4, 10, A);
	expect("records of equal time keep their order", "ab");

	map(1, 10, A, 'a');
	put_fork(s, 2, 20, 20, 10, 0);
	map(3, 10, A, 'b');
	sample(4, 20, A);
	sample(5, 10, A);
	put_exec(s, 6, 20, "new");
	sample(7, 20, A);
	expect("a child has a copy of its parent, until it execs", "ab-");

	map(1, 10, A, 'a');
	put_fork(s, 2, 20, 20, 10, MISC_FORK_EXEC);
	sample(3, 20, A);
	expect("FORK_EXEC copies nothing", "-");

	map(1, 10, A, 'a');
	map(1, 10, B, 'b');
	put_fork(s, 2, 20, 20, 10, 0);
	put_mmap(s, 3, 20, A, PAGE, 0, 'a', 0, PERF_MMAP_ORIGIN_FORK);
	sample(4, 20, A);
	sample(5, 20, B);
	expect("the kernel's list at fork replaces the copy and keeps its IDs", "a-");

	map(1, 10, A, 'a');
	put_fork(s, 2, 10, 11, 10, 0);
	put_exit(s, 3, 10, 10);
	map(4, 10, B, 'b');
	put_sample(s, 5, 10, 11, A);
	put_sample(s, 5, 10, 11, B);
	put_exit(s, 6, 10, 11);
	put_sample(s, 7, 10, 11, A);
	expect("a process outlives its main thread, and ends with its last", "ab-");

	map(1, 10, A, 'a');
	put_exit(s, 2, 10, 12);
	put_sample(s, 3, 10, 11, A);
	put_exit(s, 4, 10, 11);
	sample(5, 10, A);
	expect("the exit of a thread that was never announced ends nothing", "aa");

	put_fork(s, 1, 10, 11, 10, 0);
	put_exit(s, 2, 10, 10);
	put_exec(s, 3, 10, "new");
	map(4, 10, A, 'a');
	sample(5, 10, A);
	put_exit(s, 6, 10, 10);
	sample(7, 10, A);
	expect("a thread that execs becomes the main thread", "a-");

	map(1, 10, A, 'a');
	map(1, 5, B, 'b');
	put_fork(s, 2, 10, 10, 5, 0);
	sample(3, 10, A);
	sample(4, 10, B);
	expect("a reused pid keeps nothing, even without an EXIT", "-b");

	map(1, 0, A, 'a');
	sample(2, 0, A);
	expect("tasks outside the pid namespace share no address space", "-");
}

static void test_ids(void)
{
	map(1, 10, A, 'a');
	put_mmap(s, 2, 10, A, PAGE, 0, 'a', 0, PERF_MMAP_ORIGIN_MPROTECT);
	sample(3, 10, A);
	put_munmap(s, 4, 10, A, PAGE, PERF_MUNMAP_MOVED);
	put_mmap(s, 4, 10, B, PAGE, 0, 'a', 0, PERF_MMAP_ORIGIN_MREMAP);
	put_mmap(s, 5, 10, B + PAGE, PAGE, PAGE, 'a', 0, PERF_MMAP_ORIGIN_MREMAP);
	sample(6, 10, B);
	sample(6, 10, B + PAGE);
	expect("a mapping keeps its ID through mprotect and mremap", "aaa");

	map(1, 10, A, 'a');
	put_mmap(s, 2, 10, B, PAGE, 0, 'a', 0, PERF_MMAP_ORIGIN_MPROTECT);
	put_mmap(s, 3, 10, A, PAGE, 0, 'a', 0, PERF_MMAP_ORIGIN_MMAP);
	sample(4, 10, A);
	sample(4, 10, B);
	expect("another mapping of the inode lends no ID", "??");
}

static void snapshot_end(__u64 time, int pid)
{
	put_note(s, time, NOTE_SNAPSHOT_END, pair(pid, PERF_SNAPSHOT_OUT_DONE), 0);
}

static void test_doubt(void)
{
	put_exec(s, 1, 10, "x");
	map(2, 10, A, 'a');
	map(2, 10, B, 'b');
	sample(3, 10, A);
	sample(5, 10, A);
	put_note(s, 4, NOTE_LOSS, 6, 100);
	sample(7, 10, A);
	put_note(s, 8, NOTE_SNAPSHOT_BEGIN, pair(10, 0), 0);
	put_fork(s, 9, 10, 10, 1, MISC_FORK_EXEC);
	sample(10, 10, A);
	put_mmap(s, 11, 10, A, PAGE, 0, 'c', 'c', PERF_MMAP_ORIGIN_SNAPSHOT);
	snapshot_end(12, 10);
	script_record(s, PERF_RECORD_LOST, 0, 0, 100, pair(10, 10), 13);
	sample(14, 10, A);
	sample(15, 10, B);
	expect("doubt lasts from a loss to the snapshot that replaces the picture", "aa!a!-!c-");

	map(1, 10, A, 'a');
	sample(2, 10, A);
	script_record(s, PERF_RECORD_LOST, 0, 0, 100, pair(10, 10), 6);
	sample(4, 10, A);
	put_fork(s, 7, 20, 20, 10, 0);
	sample(8, 20, A);
	put_exec(s, 9, 20, "x");
	sample(10, 20, A);
	sample(11, 10, A);
	expect("a LOST record casts doubt backwards; fork passes it on, exec ends it", "aa!a!-a!");

	put_note(s, 1, NOTE_LOSS, 5, 1);
	put_exec(s, 2, 10, "x");
	sample(6, 10, A);
	expect("an exec during a loss ends no doubt", "-!");

	map(1, 10, A, 'a');
	map(1, 20, A, 'b');
	put_note(s, 2, NOTE_LOSS, 3, 1);
	put_note(s, 4, NOTE_SNAPSHOT_BEGIN, pair(-1, 0), 0);
	put_fork(s, 5, 10, 10, 1, MISC_FORK_EXEC);
	snapshot_end(6, -1);
	sample(7, 20, A);
	expect("a snapshot of everything ends the processes that it did not meet", "-!");
}

static void test_resolve(void)
{
	struct mmap3_location at = { .sz = sizeof(at) };
	struct mmap3_reader *r = script_reader(0);
	const struct mmap3_record *rec;

	put_exec(s, 1, 10, "prog");
	put_mmap(s, 5, 10, A, 2 * PAGE, 7 * PAGE, 1, 1, PERF_MMAP_ORIGIN_MMAP);
	put_fork(s, 6, 10, 11, 10, 0);
	put_sample(s, 9, 10, 11, A);
	script_feed(s, r);
	mmap3_reader_end_round(r);
	tap_is(mmap3_reader_next(r, &rec), 0, "records wait for the next round");
	mmap3_reader_end_round(r);
	while (mmap3_reader_next(r, &rec) > 0 && rec->type != PERF_RECORD_SAMPLE)
		;
	tap_ok(!strcmp(rec->comm, "prog") && rec->started == 1, "a thread has its creator's name");
	tap_ok(!mmap3_reader_resolve(r, 10, 6, A + PAGE, &at) && at.offset == 8 * PAGE,
	       "a time since the last change resolves");
	tap_is(mmap3_reader_resolve(r, 10, 4, A, &at), -ERANGE, "an earlier one needs history");
	tap_is(mmap3_reader_resolve(r, 10, MMAP3_NOW, B, &at), -ENOENT, "a hole is ENOENT");
	mmap3_reader_close(r);
}

static void test_opts(void)
{
	struct {
		struct mmap3_reader_opts opts;
		size_t future;
	} newer = { .opts.sz = sizeof(newer) };
	struct mmap3_reader *r;

	tap_is(mmap3_reader_new(&newer.opts, &r), 0, "larger options pass if the rest is zero");
	mmap3_reader_close(r);
	newer.future = 1;
	tap_is(mmap3_reader_new(&newer.opts, &r), -E2BIG, "an unknown option is refused");
}

int main(void)
{
	test_lives();
	test_ids();
	test_doubt();
	test_resolve();
	test_opts();
	free(script.data);
	return tap_done();
}
