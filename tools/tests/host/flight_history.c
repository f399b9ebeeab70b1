// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Wherever a recording is cut, the file after the cut must tell of a sample what the whole does.
 * These are moments that a test of the recorder cannot choose.
 */
#include <sys/mman.h>

#include "clock.h"
#include "flight/history.h"
#include "format/encode.h"
#include "format/walk.h"
#include "tap.h"

/* Each record is this much later than the last, which is more than a file repeats as it is. */
#define STEP	(30 * NSEC_PER_MSEC)
#define CODE	0x10000
#define OTHER	0x20000

/* Above any real pid */
enum { PARENT = 5000000, THREAD, CHILD };

static const struct perf_event_attr attr = {
	.size = sizeof(attr),
	.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
	.sample_id_all = 1,
	.mmap2 = 1,
	.clockid = CLOCK_MONOTONIC,
};

static struct bytes records;
static __u64 now;

static void add(struct mmap3_record rec)
{
	now += STEP;
	rec.time = now;
	mmap3_encode(&records, &rec,
		     &(struct sample_id){ .fields = attr.sample_type, .time = now, .pid = rec.pid, .tid = rec.tid });
}

static void add_sample(struct bytes *out, __u32 pid, __u32 tid, __u64 ip, __u64 time)
{
	const struct {
		struct perf_event_header header;
		__u64 ip;
		__u32 pid, tid;
		__u64 time;
	} sample = { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(sample) }, ip, pid, tid, time };

	bytes_add(out, &sample, sizeof(sample));
}

static void run(__u32 tid)
{
	now += STEP;
	add_sample(&records, PARENT, tid, CODE, now);
}

static void map(__u32 tid, __u64 addr, const char *path)
{
	add((struct mmap3_record){
		.type = PERF_RECORD_MMAP2, .misc = PERF_RECORD_MISC_USER, .pid = PARENT, .tid = tid,
		.mmap = { .addr = addr, .len = 4096, .prot = PROT_EXEC, .file = { .path = path, .build_id_size = 1 } },
	});
}

static void clone_task(__u32 pid, __u32 tid, __u32 creator)
{
	add((struct mmap3_record){ .type = PERF_RECORD_FORK, .pid = pid, .tid = tid, .task = { PARENT, creator } });
}

static void exec(void)
{
	add((struct mmap3_record){
		.type = PERF_RECORD_COMM, .misc = PERF_RECORD_MISC_COMM_EXEC, .pid = PARENT, .tid = PARENT, .comm = "test",
	});
	map(PARENT, CODE, "/code");
}

static void lose(void)
{
	now += STEP;
	mmap3_encode_note(&records, now, &(struct mmap3_note){ .kind = MMAP3_NOTE_LOSS, .until = now + 1 });
}

static void begin(void)
{
	records.size = 0;
	now = 0;
	exec();
}

/* Whether the file that begins at the offset @cut of the records is sure of a name for @addr */
static bool is_sure_after(size_t cut, __u32 pid, __u64 addr)
{
	const struct bytes before = { .data = records.data, .size = cut };
	const struct mmap3_record *rec;
	struct mmap3_reader *reader;
	struct history history;
	struct bytes file = {};
	bool sure = false;

	mmap3_history_init(&history, &attr, 0);
	mmap3_history_add(&history, &before, 0);
	mmap3_history_write(&history, ~0ULL, &file);
	mmap3_history_free(&history);
	bytes_add(&file, records.data + cut, records.size - cut);
	add_sample(&file, pid, pid, addr, now + STEP);

	tap_require(!mmap3_reader_new(NULL, &reader));
	tap_require(!mmap3_reader_add_event(reader, &attr, "test", NULL, 0));
	tap_require(!mmap3_reader_feed(reader, file.data, file.size) && !mmap3_reader_flush(reader));
	while (mmap3_reader_next(reader, &rec) > 0)
		if (rec->type == PERF_RECORD_SAMPLE)
			sure = !rec->doubtful && mmap3_reader_find(reader, pid, addr);
	mmap3_reader_close(reader);
	free(file.data);
	return sure;
}

static bool at_every_cut(__u32 pid, __u64 addr, bool sure)
{
	for_each_record(header, records.data, records.size)
		if (is_sure_after(end_of_record(records.data, header), pid, addr) != sure)
			return false;
	return is_sure_after(0, pid, addr) == sure;
}

static void test_fork(__u32 forker, __u32 mapper, const char *who)
{
	begin();
	clone_task(PARENT, THREAD, PARENT);
	run(forker);
	map(mapper, OTHER, "/racing");
	run(mapper);
	clone_task(CHILD, CHILD, forker);
	tap_ok(at_every_cut(CHILD, OTHER, false), "%s forks: a mapping that raced with that gives no sure name", who);
	tap_ok(at_every_cut(CHILD, CODE, true), "%s forks: the others do", who);

	begin();
	clone_task(PARENT, THREAD, PARENT);
	map(mapper, OTHER, "/earlier");
	run(forker);
	clone_task(CHILD, CHILD, forker);
	tap_ok(at_every_cut(CHILD, OTHER, true), "%s forks: so does one from before its last sample", who);
}

int main(void)
{
	test_fork(PARENT, THREAD, "the first thread");
	test_fork(THREAD, PARENT, "another thread");

	begin();
	lose();
	clone_task(CHILD, CHILD, PARENT);
	tap_ok(at_every_cut(PARENT, CODE, false), "a loss leaves a process doubtful in later files");
	exec();
	tap_ok(at_every_cut(PARENT, CODE, true), "until it execs");
	tap_ok(at_every_cut(CHILD, CODE, false), "which does not help its child");
	free(records.data);
	return tap_done();
}
