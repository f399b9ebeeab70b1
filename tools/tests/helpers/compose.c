// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Composes a recording from its arguments, so that tests of symbols and reports
 * need no kernel and know every count. Usage: compose OUT STEP...
 *
 *	pid PID			the process of the following steps
 *	comm NAME
 *	id HEX			the next mapping has this build ID
 *	as PATH			the next mapping is recorded under this path
 *	file PATH ADDR LEN OFFSET	map a file, with its true inode and no more
 *	anon ADDR LEN
 *	no-inode		the next mapping has its build ID alone, as in an MMAP2
 *	existing		the next mapping is from a snapshot
 *	kernel ADDR		map a kernel whose _text is at ADDR
 *	module NAME ADDR LEN
 *	bpf NAME ADDR LEN
 *	fork PID		a child of the present process, which the following steps are of
 *	throttle
 *	info KEY VALUE
 *	sample COUNT ADDR[,CALLER...]
 *	cookie N		the following samples defer their chain in user space; 0 ends that
 *	deferred ADDR[,CALLER...]	that chain
 *	dumps			as the first step: the samples are those of "dump"
 *	dump PC SP FP LR WORD[,WORD...]	a sample with those registers, and that stack
 *	filled N		the next dump claims to have so many bytes
 *	in-kernel		the next dump is of a sample in the kernel
 *	period N		of the following samples
 *	time NS			of the following records, or 0 for the clock's
 *	lost COUNT
 *	run COMMAND		with the shell, to change files between steps
 *	keep			as the last step: fill the symbol cache
 *
 * Numbers are as in C. By default each record is stamped when its step is taken.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <mmap3/mmap3.h>

#include "base/files.h"
#include "clock.h"
#include "write/writer.h"

#define KERNEL_START	(1ULL << 63)
#define MAX_CHAIN	256

/* bp, sp and ip of x86-64, and then x29, x30, sp and pc of arm64, so that a sample serves both */
#define DUMPED_REGS	(7ULL << 6 | 15ULL << 29)

#define SAMPLE_TYPE	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
			 PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

static struct mmap3_writer *writer;
static const char *next_id, *next_path;
static bool next_without_inode, next_existing;
static __u64 period = 1000, fixed_time, cookie, next_ip;
static __s64 next_filled = -1;
static __u32 pid = 100;
static char **args;

static union {
	struct perf_event_header header;
	struct perf_mmap3_record mmap;
	char bytes[2 * PATH_MAX];
} record;

static void check(int ret, const char *what)
{
	if (ret < 0)
		errx(1, "%s: %s", what, strerror(-ret));
}

static __u64 stamp(void)
{
	return fixed_time ?: clock_ns(CLOCK_MONOTONIC);
}

static const char *word(void)
{
	if (!*args)
		errx(2, "a step lacks an argument");
	return *args++;
}

static __u64 number(void)
{
	return strtoull(word(), NULL, 0);
}

static void begin(__u32 type, __u16 misc, size_t size)
{
	memset(&record, 0, sizeof(record));
	record.header = (struct perf_event_header){ type, misc, size };
}

static void put(const void *data, size_t size)
{
	memcpy(record.bytes + record.header.size, data, size);
	record.header.size += ALIGN(size, 8);
}

static void put_u64(__u64 value)
{
	put(&value, sizeof(value));
}

static void put_task(void)
{
	put((__u32[]){ pid, pid }, 8);
}

static void emit(void)
{
	if (record.header.type != PERF_RECORD_SAMPLE) {
		put_task();
		put_u64(stamp());
	}
	check(mmap3_writer_write(writer, &record, record.header.size), "write");
}

static void step_comm(void)
{
	const char *name = word();

	begin(PERF_RECORD_COMM, 0, sizeof(record.header));
	put_task();
	put(name, strlen(name) + 1);
	emit();
}

static size_t take_id(__u8 id[20])
{
	size_t size = next_id ? strlen(next_id) / 2 : 0;

	for (size_t i = 0; i < min(size, (size_t)20); i++) {
		if (sscanf(next_id + 2 * i, "%2hhx", &id[i]) != 1)
			errx(2, "'%s' is not hex", next_id);
	}
	next_id = NULL;
	return size;
}

static void identify(const char *path)
{
	int fd = open(path, O_RDONLY);
	__u32 generation[2] = {};
	struct stat st;

	if (fd < 0 || fstat(fd, &st))
		err(1, "%s", path);
	ioctl(fd, FS_IOC_GETVERSION, generation);
	close(fd);
	if (!next_without_inode) {
		record.mmap.maj = major(st.st_dev);
		record.mmap.min = minor(st.st_dev);
		record.mmap.ino = st.st_ino;
		record.mmap.ino_generation = generation[0];
	}
	next_without_inode = false;
	record.mmap.build_id_size = take_id(record.mmap.build_id);
	record.mmap.build_id_state = !record.mmap.build_id_size ? PERF_BUILD_ID_ABSENT :
				     record.mmap.build_id_size > 20 ? PERF_BUILD_ID_TRUNCATED :
								      PERF_BUILD_ID_OK;
}

static void step_map(const char *file)
{
	const char *path = next_path ?: file ?: "//anon";

	begin(PERF_RECORD_MMAP3, PERF_RECORD_MISC_USER, sizeof(record.mmap));
	record.mmap.pid = pid;
	record.mmap.tid = pid;
	record.mmap.addr = number();
	record.mmap.len = number();
	record.mmap.prot = PROT_READ | PROT_EXEC;
	record.mmap.origin = next_existing ? PERF_MMAP_ORIGIN_SNAPSHOT : PERF_MMAP_ORIGIN_MMAP;
	next_existing = false;
	if (file) {
		record.mmap.pgoff = number();
		identify(file);
	}
	put(path, strlen(path) + 1);
	next_path = NULL;
	emit();
}

static void step_kernel(void)
{
	__u64 text = number();
	__u8 id[20];
	size_t size = take_id(id);

	check(mmap3_writer_build_id(writer, "[kernel.kallsyms]", true, id, size), "kernel");
	check(mmap3_writer_kernel_map(writer, PERF_RECORD_MMAP, 0, &(struct mmap3_mmap){
		.addr = text, .len = ~text, .pgoff = text, .file.path = "[kernel.kallsyms]_text",
	}), "kernel");
}

/* A module or a BPF program */
static void step_kernel_part(__u32 type, __u64 time)
{
	struct mmap3_mmap part = { .file.path = word() };

	part.addr = number();
	part.len = number();
	check(mmap3_writer_kernel_map(writer, type, time, &part), part.file.path);
}

static void step_fork(void)
{
	__u32 child = number();

	begin(PERF_RECORD_FORK, 0, sizeof(record.header));
	put((__u32[]){ child, pid, child, pid }, 16);
	put_u64(stamp());
	emit();
	pid = child;
}

static void step_throttle(void)
{
	begin(PERF_RECORD_THROTTLE, 0, sizeof(record.header));
	put_u64(stamp());
	put_u64(0);
	put_u64(0);
	emit();
}

static void step_info(void)
{
	const char *key = word();

	check(mmap3_writer_add_info(writer, key, word()), key);
}

/* Returns the length of @list. With @markers, it is a call chain. */
static __u64 take_list(__u64 list[MAX_CHAIN], bool markers)
{
	char *text = (char *)word();
	__u64 context = 0, nr = 0;

	while (text && nr + 4 <= MAX_CHAIN) {
		__u64 addr = strtoull(strsep(&text, ","), NULL, 0);
		__u64 now = addr >= KERNEL_START ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

		if (markers && now != context)
			list[nr++] = now;
		context = now;
		list[nr++] = addr;
	}
	return nr;
}

static void put_list(const __u64 *list, __u64 nr)
{
	put_u64(nr);
	put(list, nr * sizeof(*list));
}

static void begin_sample(__u64 ip)
{
	begin(PERF_RECORD_SAMPLE, ip >= KERNEL_START ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
	      sizeof(record.header));
	put_u64(ip);
	put_task();
	put_u64(stamp());
	put_u64(period);
}

static void step_sample(void)
{
	__u64 count = number(), chain[MAX_CHAIN] = {}, nr = take_list(chain, true), ip = chain[1];

	if (cookie) {
		nr = ip >= KERNEL_START ? nr : 0;
		chain[nr++] = CONTEXT_USER_DEFERRED;
		chain[nr++] = cookie;
	}
	while (count--) {
		begin_sample(ip);
		put_list(chain, nr);
		emit();
	}
}

static void step_deferred(void)
{
	__u64 chain[MAX_CHAIN], nr = take_list(chain, false);

	begin(MMAP3_RECORD_CALLCHAIN_DEFERRED, PERF_RECORD_MISC_USER, sizeof(record.header));
	put_u64(cookie);
	put_list(chain, nr);
	emit();
}

static void step_dump(void)
{
	__u64 pc = number(), sp = number(), fp = number(), lr = number(), stack[MAX_CHAIN];
	const __u64 regs[] = { PERF_SAMPLE_REGS_ABI_64, fp, sp, pc, fp, lr, sp, pc };
	__u64 size = take_list(stack, false) * sizeof(*stack);

	begin_sample(next_ip ?: pc);
	put_u64(0);
	put(regs, sizeof(regs));
	put_u64(size);
	put(stack, size);
	put_u64(next_filled < 0 ? size : (__u64)next_filled);
	next_filled = -1;
	next_ip = 0;
	emit();
}

static void step_lost(void)
{
	__u64 now = stamp();

	check(mmap3_writer_loss(writer, now, now, number()), "lost");
}

/* File times are as coarse as the timer tick. */
static void step_run(void)
{
	__u64 now = clock_ns(CLOCK_REALTIME);

	while (clock_ns(CLOCK_REALTIME_COARSE) <= now)
		usleep(1000);
	if (system(word()))
		errx(1, "failed: %s", args[-1]);
}

static void take_step(const char *name)
{
	if (!strcmp(name, "pid"))
		pid = number();
	else if (!strcmp(name, "period"))
		period = number();
	else if (!strcmp(name, "time"))
		fixed_time = number();
	else if (!strcmp(name, "id"))
		next_id = word();
	else if (!strcmp(name, "as"))
		next_path = word();
	else if (!strcmp(name, "comm"))
		step_comm();
	else if (!strcmp(name, "file"))
		step_map(word());
	else if (!strcmp(name, "anon"))
		step_map(NULL);
	else if (!strcmp(name, "kernel"))
		step_kernel();
	else if (!strcmp(name, "module"))
		step_kernel_part(PERF_RECORD_MMAP, 0);
	else if (!strcmp(name, "bpf"))
		step_kernel_part(PERF_RECORD_KSYMBOL, stamp());
	else if (!strcmp(name, "fork"))
		step_fork();
	else if (!strcmp(name, "throttle"))
		step_throttle();
	else if (!strcmp(name, "info"))
		step_info();
	else if (!strcmp(name, "no-inode"))
		next_without_inode = true;
	else if (!strcmp(name, "existing"))
		next_existing = true;
	else if (!strcmp(name, "sample"))
		step_sample();
	else if (!strcmp(name, "cookie"))
		cookie = number();
	else if (!strcmp(name, "deferred"))
		step_deferred();
	else if (!strcmp(name, "dump"))
		step_dump();
	else if (!strcmp(name, "in-kernel"))
		next_ip = KERNEL_START;
	else if (!strcmp(name, "filled"))
		next_filled = number();
	else if (!strcmp(name, "lost"))
		step_lost();
	else if (!strcmp(name, "run"))
		step_run();
	else
		errx(2, "unknown step '%s'", name);
}

static void start(const char *path)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period,
		.sample_type = SAMPLE_TYPE,
		.mmap = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd < 0)
		err(1, "%s", path);
	if (*args && !strcmp(*args, "dumps")) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = DUMPED_REGS;
		attr.exclude_callchain_user = 1;
		args++;
	}
	perf_attr_set_bit(&attr, PERF_ATTR_BIT_MMAP3);
	check(mmap3_writer_new(fd, 0, &writer), path);
	check(mmap3_writer_add_event(writer, &attr, "cpu-clock", NULL, 0), path);
	check(mmap3_writer_begin(writer), path);
}

static void print_unkept(void *arg, const struct mmap3_unkept_file *file)
{
	fprintf(stderr, "%s%s: %s\n", file->path, file->in_place ? " (in place)" : "", file->reason);
}

int main(int argc, char **argv)
{
	struct mmap3_keeper_opts opts = {
		.sz = sizeof(opts), .clockid = CLOCK_MONOTONIC, .unkept = print_unkept,
	};
	struct mmap3_keeper_stats stats = { .sz = sizeof(stats) };
	struct mmap3_keeper *keeper = NULL;

	args = argv + 1;
	opts.recording = word();
	start(opts.recording);
	if (argc > 2 && !strcmp(argv[argc - 1], "keep")) {
		argv[argc - 1] = NULL;
		check(mmap3_keeper_start(&opts, &keeper), "symbol cache");
	}
	while (*args)
		take_step(word());
	check(mmap3_writer_finish(writer), opts.recording);
	mmap3_writer_free(writer);

	check(mmap3_keeper_finish(keeper, &stats), "symbol cache");
	if (keeper)
		printf("%llu kept, %llu missed, %llu bytes\n", stats.kept, stats.missed, stats.bytes);
	return 0;
}
