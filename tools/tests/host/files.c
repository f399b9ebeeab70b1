// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* What the writer writes is read back, also when cut, corrupted, compressed or huge. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zstd.h>

#include "script.h"
#include "write/writer.h"

#define NR_SAMPLES	100
#define SAMPLE_SIZE	32

struct outcome {
	struct mmap3_stats stats;
	__u64 resolved, short_notes;
	int opened, ended;
	char event[32];
};

static struct outcome read_all(int fd, size_t max_queue)
{
	struct mmap3_reader_opts opts = { .sz = sizeof(opts), .max_queue = max_queue };
	const struct mmap3_record *rec;
	struct outcome o = {};
	struct mmap3_reader *r;

	lseek(fd, 0, SEEK_SET);
	o.opened = mmap3_reader_open_fd(fd, &opts, &r);
	if (o.opened)
		return o;
	while ((o.ended = mmap3_reader_next(r, &rec)) > 0) {
		if (rec->type == PERF_RECORD_SAMPLE)
			o.resolved += !!mmap3_reader_find(r, rec->pid, rec->sample.ip);
		o.short_notes += rec->type == RECORD_NOTE && rec->header->size < 80;
	}
	o.stats = *mmap3_reader_stats(r);
	snprintf(o.event, sizeof(o.event), "%s", mmap3_reader_event(r, 0)->name);
	mmap3_reader_close(r);
	return o;
}

static int new_file(void)
{
	int fd = memfd_create("recording", 0);

	tap_require(fd >= 0);
	return fd;
}

static struct mmap3_writer *begin(int fd, unsigned int flags)
{
	struct perf_event_attr attr = script_attr();
	struct mmap3_writer *w;
	struct script s = {};

	put_mmap(&s, 1, 10, 0x1000, 0x1000, 0, 1, 1, PERF_MMAP_ORIGIN_MMAP);
	tap_require(!mmap3_writer_new(fd, flags, &w));
	tap_require(!mmap3_writer_add_event(w, &attr, "ticks", (__u64[]){ 7, 8 }, 2));
	tap_require(!mmap3_writer_begin(w) && !mmap3_writer_write(w, s.data, s.size));
	free(s.data);
	return w;
}

static int write_samples(struct mmap3_writer *w, __u64 first, size_t count)
{
	struct script s = {};
	int err;

	for (size_t i = 0; i < count; i++)
		put_sample(&s, 2 + first + i, 10, 10, 0x1000);
	err = mmap3_writer_write(w, s.data, s.size);
	free(s.data);
	return err;
}

static void finish(struct mmap3_writer *w)
{
	tap_require(!mmap3_writer_finish(w));
	mmap3_writer_free(w);
}

static void test_mutations(int fd, const char *mode)
{
	off_t size = lseek(fd, 0, SEEK_END);
	char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	char *intact = malloc(size);
	int bad = 0, noticed = 0;

	tap_require(bytes != MAP_FAILED && intact);
	memcpy(intact, bytes, size);
	for (__u64 seed = first_seed(); seed < first_seed() + 2000; seed++) {
		__u64 rng = seed;
		struct outcome o;

		for (int n = 1 + random_below(&rng, 8); n; n--)
			bytes[random_below(&rng, size)] = n % 2 ? random_below(&rng, 256) : 0xff;
		o = read_all(fd, 0);
		noticed += o.opened || o.ended;
		/* No size in a file this small may lead to an allocation that fails. */
		if (o.opened == -ENOMEM || o.ended == -ENOMEM || o.opened == -EIO) {
			printf("# seed %llu: %d, %d\n", seed, o.opened, o.ended);
			bad++;
		}
		memcpy(bytes, intact, size);
	}
	tap_ok(!bad && noticed, "%s: corrupted copies are read or refused", mode);
	munmap(bytes, size);
	free(intact);
}

static void test_mode(unsigned int flags, const char *mode)
{
	int fd = new_file(), wrong = 0;
	struct mmap3_writer *w = begin(fd, flags);
	off_t first = mmap3_writer_size(w);
	struct outcome o;

	write_samples(w, 0, NR_SAMPLES);
	mmap3_writer_loss(w, 50, 60, 9);
	finish(w);
	o = read_all(fd, 0);
	tap_ok(!o.opened && !o.ended && o.resolved == NR_SAMPLES && o.stats.lost == 9 &&
	       !strcmp(o.event, "ticks"), "%s: read back", mode);
	tap_ok(!o.short_notes, "%s: no note is so short that perf would warn", mode);
	test_mutations(fd, mode);

	for (off_t size = lseek(fd, 0, SEEK_END) - 1; size >= first; size--) {
		tap_require(!ftruncate(fd, size));
		o = read_all(fd, 0);
		wrong += o.ended != -EBADMSG || strcmp(o.event, "ticks") ||
			 o.resolved != (__u64)min((size - first) / SAMPLE_SIZE, NR_SAMPLES);
	}
	tap_ok(!wrong, "%s: cut at any byte, it gives its whole records and says so", mode);
	close(fd);
}

/* Write until the process is killed, or the file may grow no more. */
static void test_interrupted(bool killed)
{
	int fd = new_file(), status;
	struct outcome o;

	if (!fork()) {
		struct mmap3_writer *w = begin(fd, 0);
		rlim_t room = mmap3_writer_size(w) + NR_SAMPLES * SAMPLE_SIZE + 5;

		signal(SIGXFSZ, SIG_IGN);
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ room, room });
		write_samples(w, 0, killed ? NR_SAMPLES : 2 * NR_SAMPLES);
		if (!mmap3_writer_flush(w))
			raise(SIGKILL);
		_exit(mmap3_writer_finish(w) == -EFBIG ? 0 : 1);
	}
	wait(&status);
	o = read_all(fd, 0);
	tap_ok(status == (killed ? SIGKILL : 0) && o.ended == -EBADMSG &&
	       o.resolved == NR_SAMPLES && !strcmp(o.event, "ticks"),
	       "a writer that %s leaves its records", killed ? "is killed" : "runs out of space");
	close(fd);
}

/* One stream, cut into records of odd sizes without regard to what it holds */
static void test_compressed(__u32 type)
{
	size_t count = 50000, size, skip = type == RECORD_COMPRESSED2 ? 8 : 0;
	int fd = new_file();
	struct mmap3_writer *w = begin(fd, 0);
	struct script s = {};
	struct outcome o;
	char *packed;

	for (size_t i = 0; i < count; i++)
		put_sample(&s, 2 + i, 10, 10, 0x1000);
	tap_require((packed = malloc(s.size)));
	size = ZSTD_compress(packed, s.size, s.data, s.size, 1);
	tap_require(!ZSTD_isError(size));

	for (size_t at = 0; at < size; at += 1001) {
		__u64 n = min(size - at, (size_t)1001), pad = skip ? -n % 8 : 0;

		mmap3_writer_write(w, &(struct perf_event_header){ type, 0, 8 + skip + n + pad }, 8);
		mmap3_writer_write(w, &n, skip);
		mmap3_writer_write(w, packed + at, n);
		mmap3_writer_write(w, "\0\0\0\0\0\0\0", pad);
		mmap3_writer_end_round(w);
	}
	finish(w);
	o = read_all(fd, 0);
	tap_ok(!o.ended && o.resolved == count, "records span %s records", mmap3_record_name(type));
	close(fd);
	free(packed);
	free(s.data);
}

static void test_memory(bool rounds)
{
	size_t batches = 400, batch = 10000;
	struct rusage usage;
	int fds[2], status;
	pid_t reader;

	tap_require(!pipe(fds));
	reader = fork();
	if (!reader) {
		close(fds[1]);
		_exit(read_all(fds[0], rounds ? 0 : 8 << 20).resolved == batches * batch ? 0 : 1);
	} else {
		struct mmap3_writer *w = begin(fds[1], 0);

		close(fds[0]);
		for (size_t i = 0; i < batches; i++)
			tap_require(!write_samples(w, i * batch, batch) &&
				    !(rounds && mmap3_writer_end_round(w)));
		finish(w);
		close(fds[1]);
	}
	wait4(reader, &status, 0, &usage);
	tap_ok(!status && usage.ru_maxrss < 40 << 10, "128 MB %s rounds are read in under 40",
	       rounds ? "in" : "without");
}

int main(void)
{
	test_memory(true);
	test_memory(false);
	test_mode(0, "file");
	test_mode(MMAP3_WRITE_PIPE, "pipe");
	test_interrupted(true);
	test_interrupted(false);
	test_compressed(RECORD_COMPRESSED);
	test_compressed(RECORD_COMPRESSED2);
	return tap_done();
}
