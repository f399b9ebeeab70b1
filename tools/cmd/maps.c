// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* mmap3 maps: address spaces at a moment. */

#include "cli/times.h"
#include "commands.h"
#include "history/history.h"

static const char usage[] =
	"usage: mmap3 maps [--history] [--pid PID] [--time NS] [--json] [FILE]\n"
	"\n"
	"Show the address spaces in FILE (default " DEFAULT_FILE ", - for a pipe).\n"
	"\n"
	"  --history   every mapping's life: its size, origin, birth, end and samples; then\n"
	"              the samples by file, and what was never unmapped\n"
	"  --pid PID   one process; -1 for the kernel\n"
	"  --time NS   as they were at this time: nanoseconds, seconds with a decimal point as\n"
	"              dump prints them, +1.5 from the start, -1s from the last sample, or\n"
	"              50%. Without it, each process as it was last.\n"
	"  --json      one JSON object per mapping and line\n"
	"  -h, --help  this text\n";

struct listing {
	struct mmap3_reader *reader;
	const struct mmap3_process *process;
	bool json, one_pid, found;
	__u32 pid;
};

static int print_json(const struct mmap3_map *map, void *arg)
{
	const struct mmap3_process *process = ((struct listing *)arg)->process;
	const struct mmap3_file *file = map->file;
	char hex[BUILD_ID_HEX_SIZE];

	printf("{\"pid\":%d,\"comm\":", (int)process->pid);
	put_json(stdout, process->comm);
	printf(",\"exited\":%s,\"doubtful\":%s", process->exited ? "true" : "false",
	       process->doubtful ? "true" : "false");
	printf(",\"addr\":%llu,\"len\":%llu,\"pgoff\":%llu,\"prot\":%u,\"flags\":%u", map->start,
	       map->end - map->start, map->pgoff, map->prot, map->flags);
	printf(",\"maj\":%u,\"min\":%u,\"ino\":%llu,\"ino_generation\":%llu", file->maj, file->min,
	       file->ino, file->ino_generation);
	printf(",\"build_id_size\":%u,\"build_id\":\"%s\",\"build_id_state\":\"%s\"",
	       file->build_id_size, build_id_hex(file, hex),
	       build_id_state_name(file->build_id_state));
	printf(",\"origin\":\"%s\",\"time\":%llu,\"filename\":", origin_name(map->origin), map->time);
	put_json(stdout, file->path);
	puts("}");
	return 0;
}

/* The columns of /proc/PID/maps, with the build ID before the path */
static int print_text(const struct mmap3_map *map, void *arg)
{
	const struct mmap3_file *file = map->file;
	char hex[BUILD_ID_HEX_SIZE], prot[PROT_TEXT_SIZE];
	const char *id = build_id_hex(file, hex);

	if (!*id && file->build_id_state == PERF_BUILD_ID_NONE)
		id = "-";
	printf("%012llx-%012llx %s %08llx %02x:%02x %-9llu %-40s ", map->start, map->end,
	       prot_text(map->prot, map->flags, prot), map->pgoff,
	       file->maj, file->min, file->ino, *id ? id : build_id_state_name(file->build_id_state));
	put_text(stdout, file->path);
	putchar('\n');
	return 0;
}

static int any_map(const struct mmap3_map *map, void *arg)
{
	return 1;
}

static int print_process(const struct mmap3_process *process, void *arg)
{
	struct listing *l = arg;

	/* A process without mappings, such as a kernel thread, is shown only if asked for. */
	if (l->one_pid ? process->pid != l->pid :
			 mmap3_reader_for_each_map(l->reader, process->pid, any_map, NULL) != 1)
		return 0;

	if (!l->json) {
		printf("%s# pid %d ", l->found ? "\n" : "", (int)process->pid);
		put_text(stdout, process->comm ?: "?");
		printf("%s%s\n", process->exited ? " (exited)" : "",
		       process->doubtful ? " (doubtful)" : "");
	}
	l->found = true;
	l->process = process;
	return mmap3_reader_for_each_map(l->reader, process->pid, l->json ? print_json : print_text, l);
}

static int list(struct listing *l, const char *path, const struct mmap3_reader_opts *opts)
{
	static const struct mmap3_process kernel = { .pid = MMAP3_KERNEL, .comm = "[kernel]" };
	const struct mmap3_record *rec;
	int ret, status;

	l->reader = input_open(path, opts);
	if (!l->reader)
		return EXIT_FAILURE;
	while ((ret = input_next(l->reader, &rec)) > 0)
		;
	status = input_status(l->reader, path, ret);
	warn_of_late_records(l->reader);
	may_wait_for(NULL, NULL, WAIT_WITHOUT_DEADLINE);

	if (status != EXIT_FAILURE) {
		ret = mmap3_reader_for_each_process(l->reader, print_process, l);
		if (!ret)
			ret = print_process(&kernel, l);
		if (ret)
			status = cmd_error("%s", strerror(-ret));
		else if (l->one_pid && !l->found)
			status = cmd_error("the recording has no process %u%s", l->pid,
					   opts->until ? " at that time" : "");
		else if (!l->found)
			cmd_warn("the recording has no mappings%s", opts->until ? " at that time" TIME_ADVICE : "");
	}
	mmap3_reader_close(l->reader);
	return status;
}

/* The reader must know its limit from the outset, so the times that @bound depends on are read beforehand. */
static int find_time(const char *path, const struct time_bound *bound, __u64 *time)
{
	struct time_range samples = {};
	const struct mmap3_record *record;
	struct mmap3_reader *reader;
	__u64 start = 0;
	struct stat st;

	if (!strcmp(path, "-") || (!input_stat(path, &st) && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode)))
		return cmd_usage_error("--time: a time within the recording needs a file, not a pipe");
	reader = input_open(path, NULL);
	if (!reader)
		return EXIT_FAILURE;
	while ((!start || bound->kind != TIME_FROM_START) && input_next(reader, &record) > 0) {
		note_start(&start, reader, record);
		if (record->type == PERF_RECORD_SAMPLE)
			extend_range(&samples, record->time);
	}
	mmap3_reader_close(reader);
	*time = time_of_bound(bound, start, samples);
	return 0;
}

/* To the reader, an @until of 0 is no limit. */
static int parse_until(char *text, const char *path, __u64 *until)
{
	struct time_bound bound = {};
	int status = *text ? parse_time_bound(text, &bound) : cmd_usage_error("--time needs a time");

	*until = bound.ns;
	if (!status && bound.kind != TIME_ABSOLUTE)
		status = find_time(path, &bound, until);
	*until = *until ?: 1;
	return status;
}

static int show(struct listing *l, const char *path, char *time, bool history)
{
	struct mmap3_reader_opts opts = { .flags = time ? 0 : MMAP3_READ_KEEP_EXITED };
	int status = time ? parse_until(time, path, &opts.until) : 0;

	if (status)
		return status;
	if (!history)
		return list(l, path, &opts);
	if (l->one_pid && l->pid == MMAP3_KERNEL)
		return cmd_usage_error("--history has the mappings of processes, and not the kernel's");
	return show_history(&(struct history_request){
		.path = path, .until = opts.until, .pid = l->pid, .one_pid = l->one_pid, .json = l->json,
	});
}

int cmd_maps(int argc, char **argv)
{
	static const struct option options[] = {
		{ "pid", required_argument, NULL, 'p' },
		{ "time", required_argument, NULL, 't' },
		{ "json", no_argument, NULL, 'j' },
		{ "history", no_argument, NULL, 'H' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct listing listing = {};
	const char *path;
	char *time = NULL;
	bool history = false;
	__u64 pid;
	int c;

	while ((c = cmd_getopt(argc, argv, "hp:", options)) != -1) {
		switch (c) {
		case 'p':
			pid = MMAP3_KERNEL;
			if (strcmp(optarg, "-1") && parse_number("--pid", optarg, INT32_MAX, &pid))
				return EXIT_USAGE;
			listing.pid = pid;
			listing.one_pid = true;
			break;
		case 't':
			time = trim(optarg);
			break;
		case 'H':
			history = true;
			break;
		case 'j':
			listing.json = true;
			break;
		default:
			return help_or_usage(c, usage);
		}
	}
	if (parse_file_operand(argc, argv, &path))
		return EXIT_USAGE;
	return show(&listing, path, time, history);
}
