// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Address spaces through the lives of processes, and what casts doubt on them. */
#include "script.h"

#define A 0x10000
#define B 0x20000
#define PAGE 0x1000

static struct script script, *s = &script;
static struct perf_event_attr attr;

/* The following scripts are of an event that has @bit as well. */
static void use_bit(unsigned int bit)
{
	attr = script_attr();
	perf_attr_set_bit(&attr, bit);
}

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
	struct mmap3_reader *r = script_reader_for(attr, 0);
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
	put_note(s, time, MMAP3_NOTE_SNAPSHOT_END, pair(pid, PERF_SNAPSHOT_OUT_DONE), 0);
}

static void test_doubt(void)
{
	put_exec(s, 1, 10, "x");
	map(2, 10, A, 'a');
	map(2, 10, B, 'b');
	sample(3, 10, A);
	sample(5, 10, A);
	put_note(s, 4, MMAP3_NOTE_LOSS, 6, 100);
	sample(7, 10, A);
	put_note(s, 8, MMAP3_NOTE_SNAPSHOT_BEGIN, pair(10, 0), 0);
	put_fork(s, 9, 10, 10, 1, MISC_FORK_EXEC);
	sample(10, 10, A);
	put_mmap(s, 11, 10, A, PAGE, 0, 'c', 'c', PERF_MMAP_ORIGIN_SNAPSHOT);
	snapshot_end(12, 10);
	script_record(s, PERF_RECORD_LOST, 0, 0, 100, pair(10, 10), 13);
	sample(14, 10, A);
	sample(15, 10, B);
	expect("doubt lasts from a loss to the snapshot that replaces the picture", "aa!a!a!c-");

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

	put_note(s, 1, MMAP3_NOTE_LOSS, 5, 1);
	put_exec(s, 2, 10, "x");
	sample(6, 10, A);
	expect("an exec during a loss ends no doubt", "-!");

	map(1, 10, A, 'a');
	map(1, 20, A, 'b');
	put_note(s, 2, MMAP3_NOTE_LOSS, 3, 1);
	put_note(s, 4, MMAP3_NOTE_SNAPSHOT_BEGIN, pair(-1, 0), 0);
	put_fork(s, 5, 10, 10, 1, MISC_FORK_EXEC);
	snapshot_end(6, -1);
	sample(7, 20, A);
	expect("a snapshot of everything ends the processes that it did not meet", "-!");
}

#define SHARED	PERF_RECORD_MISC_FORK_SHARED_VM

static void describe(__u64 time, __u32 pid, __u32 ppid, __u16 misc)
{
	put_note(s, time, MMAP3_NOTE_SNAPSHOT_BEGIN, pair(pid, 0), 0);
	put_fork(s, time, pid, pid, ppid, MISC_FORK_EXEC | misc);
	put_mmap(s, time, pid, A, PAGE, 0, 'a', 'a', PERF_MMAP_ORIGIN_SNAPSHOT);
	snapshot_end(time, pid);
}

static void test_sharing(void)
{
	use_bit(PERF_ATTR_BIT_EXACT_FORK);
	map(1, 10, A, 'a');
	put_fork(s, 2, 20, 20, 10, SHARED);
	put_fork(s, 3, 30, 30, 20, SHARED);
	map(4, 30, A, 'b');
	sample(5, 10, A);
	put_munmap(s, 6, 10, A, PAGE, PERF_MUNMAP_UNMAP);
	sample(7, 20, A);
	put_exec(s, 8, 20, "x");
	map(9, 20, A, 'c');
	sample(10, 10, A);
	map(11, 10, A, 'd');
	put_exit(s, 12, 10, 10);
	map(13, 10, A, 'e');
	sample(14, 20, A);
	sample(15, 30, A);
	expect("processes that share see each other's changes, until exec or exit", "b--cd");

	describe(1, 10, 1, SHARED);
	sample(2, 10, A);
	put_fork(s, 3, 20, 20, 10, 0);
	put_mmap(s, 4, 20, A, PAGE, 0, 'a', 'a', PERF_MMAP_ORIGIN_FORK);
	sample(5, 20, A);
	put_fork(s, 6, 30, 30, 10, 0);
	sample(7, 30, A);
	describe(8, 10, 1, 0);
	sample(9, 10, A);
	expect("an unnamed sharer casts doubt, also on copies, until a snapshot or list", "a!aa!a");

	describe(1, 10, 1, 0);
	put_fork(s, 2, 20, 20, 10, SHARED);
	describe(3, 20, 10, SHARED);
	map(4, 20, A, 'b');
	sample(5, 10, A);
	sample(6, 20, A);
	expect("a sharer whose birth was seen explains a snapshot's flag", "bb");

	describe(1, 10, 1, 0);
	describe(2, 20, 10, SHARED);
	sample(3, 10, A);
	map(4, 20, A, 'b');
	sample(5, 10, A);
	expect("a change by a flagged child puts its unflagged parent in doubt", "aa!");

	put_exec(s, 1, 10, "x");
	map(1, 10, B, 'b');
	describe(2, 20, 10, SHARED);
	map(3, 20, A, 'c');
	sample(4, 10, B);
	expect("but not a parent that has other mappings", "b");

	map(1, 10, A, 'a');
	for (__u32 pid = 1000; pid < 1255; pid++)
		put_fork(s, 2, pid, pid, 10, SHARED);
	sample(3, 10, A);
	put_fork(s, 4, 20, 20, 10, SHARED);
	sample(5, 10, A);
	sample(6, 20, A);
	expect("more than 256 sharers are doubtful", "aa!a!");

	attr.inherit_thread = 1;
	map(1, 10, A, 'a');
	put_fork(s, 2, 20, 20, 10, 0);
	sample(3, 10, A);
	put_fork(s, 4, 30, 30, 10, SHARED);
	sample(5, 10, A);
	expect("so is the parent of one that inherits no event", "aa!");

	use_bit(PERF_ATTR_BIT_MMAP_ON_FORK);
	map(1, 10, A, 'a');
	put_fork(s, 2, 20, 20, 10, 0);
	put_mmap(s, 3, 20, A, PAGE, 0, 'a', 'a', PERF_MMAP_ORIGIN_FORK);
	map(4, 20, A, 'b');
	sample(5, 10, A);
	put_fork(s, 6, 30, 30, 10, 0);
	map(7, 30, A, 'c');
	sample(8, 10, A);
	expect("with mmap_on_fork alone, a child that lists nothing shares", "ac");
}

/* The main thread maps at times 1 and 4, and thread 11, born at 2, forks at 6. */
static void race(bool forker_seen)
{
	map(1, 10, A, 'a');
	put_fork(s, 2, 10, 11, 10, 0);
	map(4, 10, B, 'b');
	if (forker_seen)
		put_sample(s, 5, 10, 11, A);
	script_record(s, PERF_RECORD_FORK, 0, pair(20, 10), pair(20, 11), 6, pair(10, 11), 6);
}

/* A sample in the kernel, whose caller in user space is @addr */
static void call(__u64 time, __u32 pid, __u64 addr)
{
	script_record(s, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, ~0ULL, pair(pid, pid), time, 2,
		      PERF_CONTEXT_USER, addr);
}

static void test_fork_races(void)
{
	attr = script_attr();
	race(false);
	sample(7, 20, A);
	sample(7, 20, B);
	sample(7, 10, B);
	put_fork(s, 8, 30, 30, 20, 0);
	map(9, 20, B, 'c');
	sample(10, 20, B);
	sample(10, 30, B);
	expect("what another thread may have mapped during a fork is doubtful in the child", "ab!bcb!");

	race(true);
	sample(7, 20, B);
	expect("unless the forking thread has run since", "ab");

	use_bit(PERF_ATTR_BIT_EXACT_FORK);
	race(false);
	sample(7, 20, B);
	expect("or exact_fork would have told", "b");

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	race(false);
	put_mmap(s, 7, 20, A, PAGE, 0, 'a', 'a', PERF_MMAP_ORIGIN_FORK);
	call(8, 20, A);
	call(9, 20, B);
	put_mmap(s, 10, 20, B, PAGE, 0, 'c', 'c', PERF_MMAP_ORIGIN_FORK);
	call(11, 20, B);
	expect("a caller that the child has yet to list is doubtful", "--!-");
}

struct block {
	struct perf_file_id id;
	__u64 handle, future;
};

static void map_version(__u64 time, __u32 pid, __u8 origin, struct block block)
{
	put_mmap(s, time, pid, A, PAGE, 0, 1, 0, origin);
	put_file_id(s, &block, sizeof(block));
}

/* Reads the script. Returns the change time of what @pid has at A, or -1. */
static long long read_versions(__u32 pid, unsigned int *nr_files, __u64 *malformed)
{
	struct mmap3_reader *r = script_reader(0);
	const struct mmap3_record *rec;
	const struct mmap3_map *m;
	long long ctime;

	script_feed(s, r);
	mmap3_reader_flush(r);
	while (mmap3_reader_next(r, &rec) > 0)
		;
	for (*nr_files = 0; mmap3_reader_file(r, *nr_files); )
		++*nr_files;
	*malformed = mmap3_reader_stats(r)->malformed;
	m = mmap3_reader_find(r, pid, A);
	ctime = m && m->file->file_id ? m->file->file_id->ctime_sec : -1;
	mmap3_reader_close(r);
	return ctime;
}

static void test_file_ids(void)
{
	const struct block first = { .id = { .ctime_sec = 100, .handle_bytes = 8 }, .handle = 1 };
	struct block later = first, other = first, longer = first, bad = first;
	unsigned int files;
	__u64 malformed;

	later.id.ctime_sec = 200;
	other.handle = 2;
	longer.future = 1;
	map_version(1, 10, PERF_MMAP_ORIGIN_MMAP, first);
	map_version(2, 10, PERF_MMAP_ORIGIN_MMAP, longer);
	map_version(3, 10, PERF_MMAP_ORIGIN_MMAP, other);
	map_version(4, 10, PERF_MMAP_ORIGIN_MMAP, later);
	tap_is(read_versions(10, &files, &malformed), 200, "a file has its block");
	tap_is(files, 3, "its handle and change time make it another file, and unknown words do not");

	map_version(1, 10, PERF_MMAP_ORIGIN_MMAP, first);
	put_fork(s, 2, 20, 20, 10, 0);
	map_version(3, 20, PERF_MMAP_ORIGIN_FORK, later);
	tap_is(read_versions(20, &files, &malformed), 100, "a child has its parent's version");
	map_version(1, 10, PERF_MMAP_ORIGIN_MMAP, first);
	map_version(2, 10, PERF_MMAP_ORIGIN_MPROTECT, later);
	tap_is(read_versions(10, &files, &malformed), 200, "mprotect may show a new one");

	/* The first handle overruns its block, and the second block is too short for its fields. */
	bad.id.handle_bytes = 17;
	map_version(1, 10, PERF_MMAP_ORIGIN_MMAP, bad);
	put_mmap(s, 2, 10, A, PAGE, 0, 1, 0, PERF_MMAP_ORIGIN_MMAP);
	put_file_id(s, &first, sizeof(first.id) - 8);
	/* This one claims a word of sample_id. */
	map_version(3, 10, PERF_MMAP_ORIGIN_MMAP, first);
	((struct perf_mmap3_record *)(s->data + s->size - 24 - sizeof(first)) - 1)->file_id_words++;
	tap_is(read_versions(10, &files, &malformed), -1, "a malformed block maps nothing");
	tap_is(malformed, 3, "and is counted");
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
	attr = script_attr();
	test_lives();
	test_ids();
	test_doubt();
	test_sharing();
	test_fork_races();
	test_file_ids();
	test_resolve();
	test_opts();
	free(script.data);
	return tap_done();
}
