// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* mmap3 dump: the records, as text or JSON, or their counts. */
#include <fcntl.h>
#include <unistd.h>

#include "cli/cli.h"
#include "clock.h"
#include "commands.h"

static const char usage[] =
	"usage: mmap3 dump [--json | --stats] [--file-order] [FILE]\n"
	"\n"
	"Print the records of FILE (default " DEFAULT_FILE ", - for a pipe) in time order.\n"
	"\n"
	"  --json        one JSON object per record and line\n"
	"  --stats       describe the recording and count its records by type\n"
	"  --file-order  keep the stored order; samples then have no comm or doubtful\n"
	"  -h, --help    this text\n";

#define NR_COUNTED_TYPES 128

static bool json;

static void key(const char *name)
{
	printf(json ? ",\"%s\":" : " %s=", name);
}

static void number(const char *name, __u64 value)
{
	key(name);
	printf("%llu", value);
}

static void task_id(const char *name, __u32 id)
{
	key(name);
	printf("%d", (int)id);
}

static void address(const char *name, __u64 value)
{
	key(name);
	printf(json ? "%llu" : "%#llx", value);
}

static void flag(const char *name, bool value)
{
	if (!json && !value)
		return;
	key(name);
	fputs(value ? "true" : "false", stdout);
}

static void text(const char *name, const char *value)
{
	key(name);
	(json ? put_json : put_text)(stdout, value);
}

static void addresses(const char *name, const __u64 *values, __u32 nr)
{
	if (!values)
		return;
	key(name);
	putchar('[');
	for (__u32 i = 0; i < nr; i++)
		printf(json ? "%s%llu" : "%s%#llx", i ? "," : "", values[i]);
	putchar(']');
}

static void dump_sample(const struct mmap3_record *rec)
{
	const struct mmap3_sample *sample = &rec->sample;

	text("event", rec->event->name);
	address("ip", sample->ip);
	if (rec->event->attr->sample_type & PERF_SAMPLE_ADDR)
		address("addr", sample->addr);
	number("period", sample->period);
	flag("doubtful", rec->doubtful);
	addresses("callchain", sample->callchain, sample->nr_callchain);
	addresses("regs_user", sample->regs, __builtin_popcountll(rec->event->attr->sample_regs_user));
	if (sample->stack) {
		number("stack_size", sample->stack_room);
		number("stack_dyn_size", sample->stack_size);
	}
	if (rec->comm)
		text("comm", rec->comm);
}

static void signed_number(const char *name, __s64 value)
{
	key(name);
	printf("%lld", value);
}

/* The block is a nested object, because the record has a size and flags of its own. */
static void dump_file_id(const struct perf_file_id *id)
{
	const __u8 *handle = (const __u8 *)(id + 1);
	char hex[2 * MAX_HANDLE_SZ + 1] = "";

	key("file_id");
	printf(json ? "{\"size\":%llu" : "{size=%llu", id->size);
	signed_number("ctime_sec", id->ctime_sec);
	number("ctime_nsec", id->ctime_nsec);
	address("flags", id->flags);
	number("real_ino", id->real_ino);
	address("source", id->source);
	number("handle_bytes", id->handle_bytes);
	signed_number("handle_type", id->handle_type);
	for (size_t i = 0; i < id->handle_bytes; i++)
		sprintf(hex + 2 * i, "%02x", handle[i]);
	text("handle", hex);
	putchar('}');
}

static void dump_mmap(const struct mmap3_record *rec)
{
	bool v3 = rec->type == PERF_RECORD_MMAP3, v2 = rec->type == PERF_RECORD_MMAP2;
	bool id_only = v2 && rec->misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
	const struct mmap3_file *file = &rec->mmap.file;
	char hex[BUILD_ID_HEX_SIZE];

	address("addr", rec->mmap.addr);
	address("len", rec->mmap.len);
	address("pgoff", rec->mmap.pgoff);
	if (v3 || (v2 && !id_only)) {
		number("maj", file->maj);
		number("min", file->min);
		number("ino", file->ino);
		number("ino_generation", file->ino_generation);
	}
	if (v3 || v2) {
		number("prot", rec->mmap.prot);
		address("flags", rec->mmap.flags);
	}
	if (v3 || id_only) {
		number("build_id_size", file->build_id_size);
		text("build_id", build_id_hex(file, hex));
	}
	if (v3) {
		text("build_id_state", build_id_state_name(file->build_id_state));
		text("origin", origin_name(rec->mmap.origin));
	}
	if (file->file_id) {
		number("file_id_words",
		       ((const struct perf_mmap3_record *)rec->header)->file_id_words);
		dump_file_id(file->file_id);
	}
	text("filename", file->path);
}

static void dump_munmap(const struct mmap3_munmap *munmap)
{
	static const char *const reasons[] = { "UNMAP", "REPLACED", "MOVED", "NOEXEC" };

	address("addr", munmap->addr);
	address("len", munmap->len);
	text("reason", munmap->reason < ARRAY_SIZE(reasons) ? reasons[munmap->reason] : "UNKNOWN");
}

static void dump_note(const struct mmap3_note *note)
{
	static const char *const kinds[] = {
		"UNKNOWN", "INFO", "LOSS", "SNAPSHOT_BEGIN", "SNAPSHOT_END", "END",
	};

	text("note", kinds[note->kind < ARRAY_SIZE(kinds) ? note->kind : 0]);
	switch (note->kind) {
	case MMAP3_NOTE_LOSS:
		number("until", note->until);
		number("count", note->count);
		break;
	case MMAP3_NOTE_SNAPSHOT_BEGIN:
	case MMAP3_NOTE_SNAPSHOT_END:
		task_id("pid", note->pid);
		number("out_flags", note->out_flags);
		break;
	case MMAP3_NOTE_INFO:
		if (!note->key)
			break;
		text("key", note->key);
		text("value", note->value ?: "");
		break;
	}
}

static void dump_body(const struct mmap3_record *rec)
{
	switch (rec->type) {
	case PERF_RECORD_SAMPLE:
		dump_sample(rec);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_MMAP3:
		dump_mmap(rec);
		break;
	case MMAP3_RECORD_CALLCHAIN_DEFERRED:
		address("cookie", rec->sample.cookie);
		addresses("callchain", rec->sample.callchain, rec->sample.nr_callchain);
		break;
	case PERF_RECORD_KSYMBOL:
		address("addr", rec->mmap.addr);
		address("len", rec->mmap.len);
		number("flags", rec->mmap.flags);
		text("name", rec->mmap.file.path);
		break;
	case PERF_RECORD_MUNMAP:
		dump_munmap(&rec->munmap);
		break;
	case PERF_RECORD_COMM:
		flag("exec", rec->misc & PERF_RECORD_MISC_COMM_EXEC);
		text("comm", rec->comm);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		task_id("ppid", rec->task.ppid);
		task_id("ptid", rec->task.ptid);
		if (rec->type == PERF_RECORD_FORK)
			flag("shared_vm", rec->misc & PERF_RECORD_MISC_FORK_SHARED_VM);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		number("lost", rec->lost);
		break;
	default:
		if (mmap3_record_note(rec))
			dump_note(&rec->note);
	}
}

static void dump_record(const struct mmap3_record *rec)
{
	const char *name = mmap3_record_name(rec->type);
	const char *shown = name ?: "UNKNOWN";
	bool timed = rec->event || rec->time;

	if (json) {
		printf("{\"type\":\"%s\",\"size\":%u", shown, rec->header->size);
		if (timed)
			number("time", rec->time);
	} else {
		if (timed)
			printf(SECONDS_FORMAT, SECONDS(rec->time));
		printf("%s %s", timed ? "" : "-", mmap3_record_note(rec) ? "mmap3" : shown);
	}
	if (!name)
		number("type_number", rec->type);
	if (json || rec->misc)
		address("misc", rec->misc);
	if (rec->pid != MMAP3_UNKNOWN || rec->tid != MMAP3_UNKNOWN) {
		task_id("pid", rec->pid);
		task_id("tid", rec->tid);
	}
	if (rec->cpu != MMAP3_UNKNOWN)
		number("cpu", rec->cpu);
	if (rec->id)
		number("id", rec->id);
	dump_body(rec);
	puts(json ? "}" : "");
}

static void print_fact(const char *name, const char *value)
{
	if (!value)
		return;
	printf("# %s: ", name);
	put_text(stdout, value);
	putchar('\n');
}

/* @first and @last are the times of samples, or 0. */
struct tally {
	__u64 counts[NR_COUNTED_TYPES + 1];
	__u64 first, last;
};

static void add_to_tally(struct tally *tally, const struct mmap3_record *rec)
{
	tally->counts[mmap3_record_name(rec->type) ? rec->type : NR_COUNTED_TYPES]++;
	if (rec->type != PERF_RECORD_SAMPLE || !rec->time)
		return;
	tally->first = min(tally->first ?: rec->time, rec->time);
	tally->last = max(tally->last, rec->time);
}

static void print_stats(struct mmap3_reader *reader, const struct tally *tally)
{
	static const char *const keys[] = {
		"cmdline", "hostname", "osrelease", "arch", "version", "format", "abi",
	};
	const struct mmap3_stats *stats = mmap3_reader_stats(reader);
	const __u64 *counts = tally->counts;
	const struct mmap3_event *event;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		print_fact(keys[i], mmap3_reader_info(reader, keys[i]));
	for (unsigned int i = 0; (event = mmap3_reader_event(reader, i)); i++)
		print_fact("event", event->name);
	if (tally->last)
		printf("# sampled: " SECONDS_FORMAT " to " SECONDS_FORMAT "\n", SECONDS(tally->first),
		       SECONDS(tally->last));

	for (unsigned int type = 0; type <= NR_COUNTED_TYPES; type++)
		if (counts[type])
			printf("%-20s %10llu\n", mmap3_record_name(type) ?: "UNKNOWN", counts[type]);
	printf("%-20s %10llu\n", "total", stats->records);
	printf("%-20s %10llu\n", "lost_records", stats->lost);
	printf("%-20s %10llu\n", "doubtful_samples", stats->doubtful);
	printf("%-20s %10llu\n", "late_records", stats->late);
	printf("%-20s %10llu\n", "malformed_records", stats->malformed);
}

static bool is_pipe(int fd)
{
	struct stat st;

	return fstat(fd, &st) || !S_ISREG(st.st_mode);
}

static int dump(const char *path, const struct mmap3_reader_opts *opts, bool stats)
{
	struct mmap3_reader *reader = input_open(path, opts);
	struct tally tally = {};
	const struct mmap3_record *rec;
	int ret;

	if (!reader)
		return EXIT_FAILURE;
	/* A pager may keep the records waiting. */
	if (!stats && is_pipe(STDOUT_FILENO))
		may_wait_for(NULL, NULL, WAIT_WITHOUT_DEADLINE);
	/* A progress line would only get in the way of the records. */
	while ((ret = (stats ? input_next : mmap3_reader_next)(reader, &rec)) > 0) {
		add_to_tally(&tally, rec);
		if (!stats)
			dump_record(rec);
		if (ferror_unlocked(stdout))
			break;
	}
	progress_clear();
	if (stats)
		print_stats(reader, &tally);
	may_wait_for(NULL, NULL, WAIT_WITHOUT_DEADLINE);
	fflush(stdout);
	warn_of_late_records(reader);
	ret = input_status(reader, path, ret);
	mmap3_reader_close(reader);
	return ret;
}

int cmd_dump(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "stats", no_argument, NULL, 's' },
		{ "file-order", no_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct mmap3_reader_opts opts = {};
	bool stats = false;
	const char *path;
	int c;

	while ((c = cmd_getopt(argc, argv, "h", options)) != -1) {
		if (c == 'j')
			json = true;
		else if (c == 's')
			stats = true;
		else if (c == 'f')
			opts.flags |= MMAP3_READ_FILE_ORDER;
		else
			return help_or_usage(c, usage);
	}
	if (json && stats)
		return cmd_usage_error("choose one of --json and --stats");
	if (parse_file_operand(argc, argv, &path))
		return EXIT_USAGE;
	return dump(path, &opts, stats);
}
