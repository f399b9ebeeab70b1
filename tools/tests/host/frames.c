// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The walker: contexts, return addresses, and mappings as of the sample's time. */
#include <mmap3/frames.h>

#include "script.h"

#define PID		10
#define KERNEL		((__u64)PERF_CONTEXT_KERNEL)
#define USER		((__u64)PERF_CONTEXT_USER)
#define GUEST		((__u64)PERF_CONTEXT_GUEST_KERNEL)
#define DEFERRED	((__u64)-640)

static struct mmap3_reader *reader;
static struct mmap3_walker *walker;
static struct script s;

/* Begin with inode 1 mapped at 0x1000, from time 1 on. */
static void start(__u32 flags)
{
	struct perf_event_attr attr = script_attr();

	mmap3_walker_free(walker);
	mmap3_reader_close(reader);
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	reader = script_reader_for(attr, flags);
	tap_require(!mmap3_walker_new(reader, NULL, &walker));
	put_mmap(&s, 1, PID, 0x1000, 0x1000, 0, 1, 0, PERF_MMAP_ORIGIN_MMAP);
}

#define put_chain(time, mode, ip, ...)							\
	script_record(&s, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_##mode, ip, pair(PID, PID), time, \
		      ARRAY_SIZE(((__u64[]){ __VA_ARGS__ })), __VA_ARGS__)

/* Hand out all the records so far, and return the last. */
static const struct mmap3_record *last_record(void)
{
	const struct mmap3_record *rec, *last = NULL;

	script_feed(&s, reader);
	tap_require(!mmap3_reader_flush(reader));
	while (mmap3_reader_next(reader, &rec) > 0)
		last = rec;
	return last;
}

static char space_letter(__u32 pid)
{
	if (pid == MMAP3_KERNEL)
		return 'k';
	return pid == MMAP3_FOREIGN ? 'g' : 'u';
}

/*
 * Each frame is its space and address, "r" for a return address, and "@INODE" if it is mapped.
 * One that ends the stack early is the name of the reason.
 */
static void expect_frames(const char *name, const char *want)
{
	const struct mmap3_frame *frame;
	char got[256] = "", *end = got;
	int ret;

	while ((ret = mmap3_walker_next(walker, &frame)) > 0) {
		if (frame->end) {
			end += sprintf(end, " %s", mmap3_stack_end_name(frame->end));
			continue;
		}
		end += sprintf(end, "%s%c%llx%s", end == got ? "" : " ", space_letter(frame->pid),
			       frame->addr, frame->return_address ? "r" : "");
		if (frame->map)
			end += sprintf(end, "@%llu", frame->map->file->ino);
	}
	if (ret)
		sprintf(end, "%s", ret == -ERANGE ? "ERANGE" : "error");
	if (!tap_ok(!strcmp(got, want), "%s", name))
		printf("# got '%s', want '%s'\n", got, want);
}

static void expect_last(const char *name, const char *want)
{
	tap_require(!mmap3_walker_start(walker, last_record(), 0));
	expect_frames(name, want);
}

static void test_chains(void)
{
	start(0);
	script_record(&s, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 0x1010, pair(PID, PID), 2, 0);
	expect_last("a sample without a chain has one frame", "u1010@1");

	put_chain(3, USER, 0x1010, USER, 0x1010, 0x1020, 0x2000, 0x2001);
	expect_last("a return address belongs to the mapping of its call",
		    "u1010@1 u101fr@1 u1fffr@1 bad_frame_pointer");

	put_chain(4, USER, 0x1010, USER, 0x1014, 0x1020);
	expect_last("a precise sample's address replaces the chain's first", "u1010@1 u101fr@1");

	put_chain(5, KERNEL, 0x1100, KERNEL, 0x1100, 0x1200, USER, 0x1000, 0x1020);
	expect_last("the first user address is where the kernel was entered",
		    "k1100 k11ffr u1000@1 u101fr@1");

	put_chain(6, KERNEL, 0x1100, USER, 0x1000);
	expect_last("a chain without the kernel's part loses no user frame", "k1100 u1000@1");

	put_chain(6, USER, 0x1010, KERNEL, USER, 0x1010, 0x1020);
	expect_last("an empty context does not double the sample's address", "u1010@1 u101fr@1");

	put_chain(7, KERNEL, 0x1100, KERNEL, 0x1100, DEFERRED, 0x1010);
	expect_last("the cookie of a deferred chain is no address", "k1100 deferred");

	put_chain(8, GUEST_KERNEL, 0x1010, GUEST, 0x1010, 0x1020);
	expect_last("a guest's addresses are not looked up in the host", "g1010 g101fr");
}

static void test_two_steps(void)
{
	const struct mmap3_record *rec;
	struct mmap3_map map;

	start(0);
	tap_is(mmap3_walker_start(walker, last_record(), 0), -EINVAL, "only a sample has frames");
	expect_frames("and nothing is yielded then", "");

	put_chain(2, USER, 0x1010, USER, 0x1010, 0x1020);
	rec = last_record();
	tap_is(mmap3_walker_start(walker, rec, 2), -EINVAL, "an unknown flag is refused");
	tap_require(!mmap3_walker_start(walker, rec, MMAP3_WALK_ADDRESSES));
	expect_frames("a walk of addresses finds no mappings", "u1010 u101fr");

	map = *mmap3_reader_find(reader, PID, 0x101f);
	put_munmap(&s, 3, PID, 0x1000, 0x1000, PERF_MUNMAP_UNMAP);
	last_record();
	mmap3_walker_start_at(walker, &(struct mmap3_frame){ .addr = 0x101f, .map = &map, .pid = PID }, 0);
	expect_frames("one address is walked with a copy of its mapping", "u101f@1");
}

static void test_earlier_sample(__u32 flags, const char *name, const char *want)
{
	struct mmap3_record copy;
	__u64 chain[3];

	start(flags);
	put_chain(2, USER, 0x1010, USER, 0x1010, 0x1020);
	copy = *last_record();
	copy.sample.callchain = memcpy(chain, copy.sample.callchain, sizeof(chain));
	put_mmap(&s, 3, PID, 0x1000, 0x1000, 0, 2, 0, PERF_MMAP_ORIGIN_MMAP);
	last_record();
	tap_require(!mmap3_walker_start(walker, &copy, 0));
	expect_frames(name, want);
}

int main(void)
{
	test_chains();
	test_two_steps();
	test_earlier_sample(MMAP3_READ_HISTORY, "an earlier sample has the mappings of its time",
			    "u1010@1 u101fr@1");
	test_earlier_sample(0, "without the history it is refused, and not misplaced", "ERANGE");
	return tap_done();
}
