// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* mmap3 check */
#include <sys/utsname.h>

#include "cli/cli.h"
#include "commands.h"

static const char usage[] =
"usage: mmap3 check [--json] [--require FEATURE[,FEATURE...]]\n"
"\n"
"Say what the running kernel offers this user, and what forbids the rest.\n"
"Exits with 0 if recording is possible, on an unpatched kernel too.\n"
"\n"
"      --require LIST   exit with 1 unless these features work as well\n"
"      --json           print one JSON object\n"
"  -h, --help           show this text\n";

static const struct {
	const char *name, *meaning;
} features[] = {
	[MMAP3_FEATURE_EVENTS] = { "events", "profiling one's own processes" },
	[MMAP3_FEATURE_MMAP3] = { "mmap3", "MMAP3 records, with inode and build ID" },
	[MMAP3_FEATURE_MUNMAP] = { "munmap", "MUNMAP records" },
	[MMAP3_FEATURE_MMAP_ON_FORK] = { "mmap_on_fork", "a child's inherited mappings" },
	[MMAP3_FEATURE_ATTACH_PROCESS] = { "attach", "attaching to all threads at once" },
	[MMAP3_FEATURE_SNAPSHOT] = { "snapshot", "existing mappings without /proc" },
	[MMAP3_FEATURE_MMAP2_BUILD_ID] = { "mmap2_build_id", "build IDs in the fallback" },
	[MMAP3_FEATURE_LOST_COUNT] = { "lost_count", "noticing losses while recording" },
	[MMAP3_FEATURE_CYCLES] = { "cycles", "sampling with the PMU" },
	[MMAP3_FEATURE_KERNEL_SAMPLES] = { "kernel_samples", "sampling the kernel" },
	[MMAP3_FEATURE_KERNEL_ADDRESSES] = { "kernel_symbols", "naming kernel addresses" },
	[MMAP3_FEATURE_SYSTEM_WIDE] = { "system_wide", "record -a" },
	[MMAP3_FEATURE_CGROUP] = { "cgroup", "record -G" },
	[MMAP3_FEATURE_RINGS] = { "rings", "locked memory for rings of the default size" },
	[MMAP3_FEATURE_IO_URING] = { "io_uring", "writing through io_uring" },
	[MMAP3_FEATURE_PROC] = { "proc", "finding child processes, and the fallback" },
	[MMAP3_FEATURE_FILE_ID] = { "mmap3_file_id", "telling all versions of all files apart" },
	[MMAP3_FEATURE_EXACT_FORK] = { "exact_fork", "cheap exact forks, and shared address spaces" },
	[MMAP3_FEATURE_PERCPU_OUTPUT] = { "percpu_output", "one event per thread for all CPUs" },
};

#define NR_FEATURES	ARRAY_SIZE(features)

struct finding {
	bool required, works;
	char why[512];
};

static int parse_required(char *list, struct finding *findings)
{
	const char *name = next_item(&list);

	if (!name)
		return cmd_usage_error("--require: name a feature; 'mmap3 check' lists them");
	for (; name; name = next_item(&list)) {
		size_t i = 0;

		while (i < NR_FEATURES && strcmp(name, features[i].name))
			i++;
		if (i == NR_FEATURES)
			return cmd_usage_error("unknown feature '%s'; 'mmap3 check' lists them", name);
		findings[i].required = true;
	}
	return 0;
}

static const char *conclusion(const struct finding *findings)
{
	if (!findings[MMAP3_FEATURE_EVENTS].works)
		return "This user cannot record.";
	if (!findings[MMAP3_FEATURE_MMAP3].works)
		return "The kernel is unpatched: recording falls back to MMAP2 and /proc.";
	return "Recording uses MMAP3.";
}

static void print_text(const struct utsname *uts, const struct finding *findings)
{
	fputs("Linux ", stdout);
	put_text(stdout, uts->release);
	printf(" on %s\n\n", uts->machine);
	for (size_t i = 0; i < NR_FEATURES; i++) {
		const struct finding *f = &findings[i];

		printf("%-15s %-4s %s\n", features[i].name, f->works ? "yes" : "no",
		       features[i].meaning);
		/* A reason that several features in a row share is printed once, after the last. */
		if (!f->works && (i + 1 == NR_FEATURES || strcmp(f->why, f[1].why)))
			printf("%20s -> %s\n", "", f->why);
	}
	printf("\n%s\n", conclusion(findings));
}

static void print_json(const struct utsname *uts, const struct finding *findings)
{
	fputs("{\"kernel\":", stdout);
	put_json(stdout, uts->release);
	fputs(",\"features\":{", stdout);
	for (size_t i = 0; i < NR_FEATURES; i++) {
		printf("%s\"%s\":{\"available\":%s,\"reason\":", i ? "," : "", features[i].name,
		       findings[i].works ? "true" : "false");
		put_json(stdout, findings[i].works ? NULL : findings[i].why);
		putchar('}');
	}
	puts("}}");
}

int cmd_check(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "require", required_argument, NULL, 'r' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct finding findings[NR_FEATURES] = { [MMAP3_FEATURE_EVENTS].required = true };
	int option, status = EXIT_SUCCESS;
	struct utsname uts;
	bool json = false;

	while ((option = cmd_getopt(argc, argv, "h", options)) >= 0) {
		if (option == 'h') {
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		}
		if (option == '?' || (option == 'r' && parse_required(optarg, findings)))
			return EXIT_USAGE;
		json |= option == 'j';
	}
	if (optind < argc)
		return cmd_usage_error("unexpected argument '%s'", argv[optind]);

	for (size_t i = 0; i < NR_FEATURES; i++) {
		struct finding *f = &findings[i];

		f->works = !mmap3_probe(i, f->why, sizeof(f->why));
		if (f->required && !f->works)
			status = EXIT_FAILURE;
	}
	uname(&uts);
	if (json)
		print_json(&uts, findings);
	else
		print_text(&uts, findings);
	return status;
}
