// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Which records begin, continue and end the life of a mapping. */
#include <mmap3/lives.h>

#include "script.h"

#define PAGE		0x1000ULL
#define A		(16 * PAGE)
#define B		(32 * PAGE)
#define RANDOM_PAGES	48
#define RANDOM_PIDS	3
#define RANDOM_STEPS	20000

static struct script script, *s = &script;
static struct mmap3_reader *reader;
static struct mmap3_lives *lives;

static void begin(bool exact_fork)
{
	struct perf_event_attr attr = script_attr();

	perf_attr_set_bit(&attr, PERF_ATTR_BIT_MUNMAP);
	perf_attr_set_bit(&attr, exact_fork ? PERF_ATTR_BIT_EXACT_FORK : PERF_ATTR_BIT_MMAP_ON_FORK);
	mmap3_lives_free(lives);
	mmap3_reader_close(reader);
	reader = script_reader_for(attr, 0);
	tap_require(!mmap3_lives_new(reader, &lives));
}

/* A sample looks up its own address. */
static void play(void)
{
	const struct mmap3_record *rec;

	script_feed(s, reader);
	tap_require(!mmap3_reader_flush(reader));
	while (mmap3_reader_next(reader, &rec) > 0) {
		tap_require(!mmap3_lives_add(lives, rec));
		if (rec->type == PERF_RECORD_SAMPLE)
			tap_require(mmap3_lives_find(lives, rec->pid, rec->sample.ip) >= 0);
	}
}

/* Each life reads as PID:SIZE/LEFT in pages, BORN-ENDED, and how it ended; "!" if doubtful. */
static void expect(const char *name, const char *want)
{
	const struct mmap3_life *life;
	char got[512] = "", *at = got;

	play();
	for (__u32 number = 1; (life = mmap3_lives_get(lives, number)); number++)
		at += sprintf(at, "%s%u:%llu/%llu %llu-%llu %s%s", number > 1 ? ", " : "", life->pid, life->size / PAGE,
			      life->left / PAGE, life->born, life->ended, mmap3_life_end_name(life->end),
			      life->doubtful ? "!" : "");
	if (!tap_ok(!strcmp(got, want), "%s", name))
		printf("# got:  %s\n# want: %s\n", got, want);
	begin(true);
}

/* Of file 1, at the offset that equals @addr */
static void map(__u64 time, __u32 pid, __u64 addr, __u64 pages, __u8 origin)
{
	put_mmap(s, time, pid, addr, pages * PAGE, addr, 1, 1, origin);
}

static void unmap(__u64 time, __u32 pid, __u64 addr, __u64 pages, __u32 reason)
{
	put_munmap(s, time, pid, addr, pages * PAGE, reason);
}

static void test_one_process(void)
{
	map(1, 7, A, 4, PERF_MMAP_ORIGIN_MMAP);
	map(2, 7, A + PAGE, 1, PERF_MMAP_ORIGIN_MPROTECT);
	unmap(3, 7, A + PAGE, 2, PERF_MUNMAP_UNMAP);
	expect("mprotect and a hole leave one life", "7:4/2 1-0 mapped");

	map(1, 7, A, 2, PERF_MMAP_ORIGIN_MMAP);
	map(2, 7, A + 2 * PAGE, 2, PERF_MMAP_ORIGIN_MMAP);
	unmap(3, 7, A, 3, PERF_MUNMAP_REPLACED);
	map(4, 7, A, 3, PERF_MMAP_ORIGIN_MMAP);
	put_exec(s, 5, 7, "next");
	expect("neighbours stay apart, and exec takes what is left",
	       "7:2/0 1-3 replaced, 7:2/1 2-5 exec, 7:3/3 4-5 exec");

	map(1, 7, A, 1, PERF_MMAP_ORIGIN_MMAP);
	map(2, 7, A + PAGE, 2, PERF_MMAP_ORIGIN_MMAP);
	unmap(3, 7, A, 3, PERF_MUNMAP_MOVED);
	map(4, 7, B, 8, PERF_MMAP_ORIGIN_MREMAP);
	unmap(5, 7, B, 1, PERF_MUNMAP_UNMAP);
	expect("two that move as one VMA stay two, and the last gets the growth", "7:1/0 1-5 unmapped, 7:7/7 2-0 mapped");

	map(1, 7, A, 2, PERF_MMAP_ORIGIN_MMAP);
	map(2, 7, A + 2 * PAGE, 3, PERF_MMAP_ORIGIN_MREMAP);
	put_mmap(s, 3, 7, A + 5 * PAGE, PAGE, A, 1, 1, PERF_MMAP_ORIGIN_MREMAP);
	expect("growth in place continues a life, and a copy beside it does not", "7:5/5 1-0 mapped, 7:1/1 3-0 mapped");

	map(1, 7, A, 2, PERF_MMAP_ORIGIN_MMAP);
	unmap(2, 7, A, 2, PERF_MUNMAP_MOVED);
	map(3, 7, B, 2, PERF_MMAP_ORIGIN_MMAP);
	expect("a move whose second record is missing", "7:2/0 1-3 unseen, 7:2/2 3-0 mapped");
}

static void test_children(void)
{
	map(1, 7, A, 2, PERF_MMAP_ORIGIN_MMAP);
	map(2, 7, B, 3, PERF_MMAP_ORIGIN_MMAP);
	put_fork(s, 3, 8, 8, 7, 0);
	unmap(4, 7, A, 2, PERF_MUNMAP_UNMAP);
	put_sample(s, 5, 8, 8, A);
	unmap(6, 8, B, 3, PERF_MUNMAP_UNMAP);
	put_exit(s, 7, 8, 8);
	expect("a child has its own life for what it samples, and leaves its parent's alone",
	       "7:2/0 1-4 unmapped, 7:3/3 2-0 mapped, 8:2/2 3-7 exit");

	map(1, 7, A, 2, PERF_MMAP_ORIGIN_MMAP);
	put_fork(s, 2, 8, 8, 7, PERF_RECORD_MISC_FORK_SHARED_VM);
	unmap(3, 8, A, 2, PERF_MUNMAP_UNMAP);
	map(4, 8, B, 1, PERF_MMAP_ORIGIN_MMAP);
	put_exec(s, 5, 8, "next");
	expect("what a child of vfork() maps outlives its exec", "7:2/0 1-3 unmapped, 8:1/1 4-0 mapped");

	begin(false);
	map(1, 7, A, 2, PERF_MMAP_ORIGIN_MMAP);
	map(2, 7, B, 1, PERF_MMAP_ORIGIN_MMAP);
	put_fork(s, 3, 8, 8, 7, 0);
	map(4, 8, A, 2, PERF_MMAP_ORIGIN_FORK);
	put_sample(s, 5, 8, 8, B);
	unmap(6, 8, A, 2, PERF_MUNMAP_UNMAP);
	expect("a child that lists its mappings shares none, and lacks the others", "7:2/2 1-0 mapped, 7:1/1 2-0 mapped");

	map(1, 7, A, 1, PERF_MMAP_ORIGIN_MMAP);
	put_fork(s, 2, 7, 9, 7, 0);
	put_exit(s, 3, 7, 7);
	put_exit(s, 4, 7, 9);
	expect("a life ends with the last thread", "7:1/1 1-4 exit");
}

static void test_loss(void)
{
	map(1, 7, A, 1, PERF_MMAP_ORIGIN_MMAP);
	unmap(2, 7, A, 1, PERF_MUNMAP_UNMAP);
	map(3, 7, A, 2, PERF_MMAP_ORIGIN_MMAP);
	map(4, 7, B, 1, PERF_MMAP_ORIGIN_MMAP);
	map(4, 8, B, 1, PERF_MMAP_ORIGIN_MMAP);
	put_note(s, 5, MMAP3_NOTE_LOSS, 6, 10);
	put_note(s, 7, MMAP3_NOTE_SNAPSHOT_BEGIN, pair(-1, 0), 0);
	put_fork(s, 8, 7, 7, 1, PERF_RECORD_MISC_COMM_EXEC);
	map(8, 7, A, 5, PERF_MMAP_ORIGIN_SNAPSHOT);
	put_note(s, 9, MMAP3_NOTE_SNAPSHOT_END, pair(-1, PERF_SNAPSHOT_OUT_DONE), 0);
	expect("after a loss, a snapshot continues what it lists and ends the rest",
	       "7:1/0 1-2 unmapped, 7:2/2 3-0 mapped!, 7:1/0 4-9 unseen!, 8:1/1 4-9 unseen!, 7:3/3 8-0 mapped");
}

static void random_step(__u64 *seed, __u64 time)
{
	__u64 addr = A + random_below(seed, RANDOM_PAGES - 8) * PAGE, pages = 1 + random_below(seed, 8);
	__u64 other = A + random_below(seed, RANDOM_PAGES - 8) * PAGE, choice = random_below(seed, 40);
	__u32 pid = 7 + random_below(seed, RANDOM_PIDS);

	if (!choice && pid != 7)
		put_fork(s, time, pid, pid, 7, random_below(seed, 2) ? PERF_RECORD_MISC_FORK_SHARED_VM : 0);
	else if (choice < 2)
		put_exec(s, time, pid, "next");
	else if (choice < 12)
		unmap(time, pid, addr, pages, choice < 6 ? PERF_MUNMAP_MOVED : PERF_MUNMAP_UNMAP);
	else
		put_mmap(s, time, pid, addr, pages * PAGE, addr, choice % 3 + 1, 0, choice % 4);
	if (choice > 1 && choice < 6)
		map(time, pid, other, pages, PERF_MMAP_ORIGIN_MREMAP);
}

/* The bytes that the lives have left are exactly those that the reader has mapped. */
static bool agrees_with_reader(__u32 pid)
{
	int numbers[RANDOM_PAGES];

	for (int page = 0; page < RANDOM_PAGES; page++) {
		numbers[page] = mmap3_lives_find(lives, pid, A + page * PAGE);
		if (!numbers[page] != !mmap3_reader_find(reader, pid, A + page * PAGE))
			return false;
	}
	for (int page = 0; page < RANDOM_PAGES; page++) {
		const struct mmap3_life *life = mmap3_lives_get(lives, numbers[page]);
		__u64 bytes = 0;

		for (int other = 0; other < RANDOM_PAGES; other++)
			bytes += numbers[other] == numbers[page] ? PAGE : 0;
		if (life && (life->end || life->left != bytes || life->size < bytes))
			return false;
	}
	return true;
}

static void test_random(void)
{
	__u64 seed = first_seed(), time = 1;

	for (; time <= RANDOM_STEPS; time++) {
		random_step(&seed, time);
		play();
		if (!(time % 7) && !agrees_with_reader(7 + random_below(&seed, RANDOM_PIDS)))
			break;
	}
	tap_is(time, RANDOM_STEPS + 1, "through random changes, lives have the bytes that are mapped");
}

int main(void)
{
	begin(true);
	test_one_process();
	test_children();
	test_loss();
	test_random();
	mmap3_lives_free(lives);
	mmap3_reader_close(reader);
	free(script.data);
	return tap_done();
}
