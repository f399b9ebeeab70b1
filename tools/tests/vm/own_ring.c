// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* A profiler with an event and a ring of its own, and a reader to make sense of them. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "script.h"

#define NR_FILES	2
#define NR_SWAPS	500
#define RING_PAGES	2

static struct mmap3_reader *reader;
static __u64 inodes[NR_FILES];
static size_t page, seen, right;
static char *slot;

static void consume(void)
{
	const struct mmap3_record *rec;

	while (mmap3_reader_next(reader, &rec) > 0) {
		struct mmap3_location at = { .sz = sizeof(at) };

		if (rec->type != PERF_RECORD_SAMPLE || rec->sample.addr != (uintptr_t)slot)
			continue;
		right += !mmap3_reader_resolve(reader, rec->pid, rec->time, rec->sample.addr, &at) &&
			 at.file->ino == inodes[seen % NR_FILES] && at.offset == seen % 3 * page;
		seen++;
	}
}

static int open_event(void)
{
	struct perf_event_attr attr = script_attr();
	int fd;

	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	attr.sample_period = 1;
	attr.sample_type |= PERF_SAMPLE_ADDR;
	attr.exclude_kernel = 1;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	perf_attr_set_bit(&attr, PERF_ATTR_BIT_MUNMAP);
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	tap_require(fd >= 0 && !mmap3_reader_new(NULL, &reader));
	tap_require(!mmap3_reader_add_event(reader, &attr, NULL, NULL, 0));
	return fd;
}

static void feed_snapshot(int fd)
{
	static __u64 buf[1024];
	struct perf_event_snapshot snapshot = {
		.size = sizeof(snapshot),
		.flags = PERF_SNAPSHOT_READ_FILES,
		.pid = getpid(),
		.buf = (uintptr_t)buf,
		.buf_size = sizeof(buf),
	};

	while (!(snapshot.out_flags & PERF_SNAPSHOT_OUT_DONE))
		tap_require(!ioctl(fd, PERF_EVENT_IOC_SNAPSHOT, &snapshot) &&
			    !mmap3_reader_feed(reader, buf, snapshot.bytes));
}

int main(void)
{
	int fd = open_event(), files[NR_FILES];
	const struct mmap3_map *map;
	struct stat st;
	void *ring;

	page = sysconf(_SC_PAGESIZE);
	ring = mmap(NULL, (1 + RING_PAGES) * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	slot = mmap(NULL, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	tap_require(ring != MAP_FAILED && slot != MAP_FAILED);
	for (int i = 0; i < NR_FILES; i++) {
		files[i] = memfd_create("plugin", 0);
		tap_require(!ftruncate(files[i], 3 * page) && !fstat(files[i], &st));
		inodes[i] = st.st_ino;
	}
	feed_snapshot(fd);

	for (size_t i = 0; i < NR_SWAPS; i++) {
		tap_require(mmap(slot, page, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED,
				 files[i % NR_FILES], i % 3 * page) == slot);
		(void)*(volatile char *)slot;
		tap_require(!mmap3_reader_feed_ring(reader, ring, (1 + RING_PAGES) * page));
		mmap3_reader_end_round(reader);
		consume();
	}
	munmap(slot, page);
	mmap3_reader_feed_ring(reader, ring, (1 + RING_PAGES) * page);
	mmap3_reader_flush(reader);
	consume();

	tap_is(right, NR_SWAPS, "each fault is in the file and page that were there at the time");
	tap_ok(!mmap3_reader_find(reader, getpid(), (uintptr_t)slot), "the range is gone at the end");
	map = mmap3_reader_find(reader, getpid(), (uintptr_t)consume);
	tap_require(!stat("/proc/self/exe", &st));
	tap_ok(map && map->origin == PERF_MMAP_ORIGIN_SNAPSHOT && map->file->ino == st.st_ino,
	       "the snapshot supplies what was mapped before");
	mmap3_reader_close(reader);
	return tap_done();
}
