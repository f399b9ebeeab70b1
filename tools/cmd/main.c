// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The mmap3 command: choosing a subcommand. */
#include <stdio_ext.h>

#include "cli/cli.h"
#include "commands.h"
#include "report/report.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "record", cmd_record, "profile a command, a process, a cgroup or the machine" },
	{ "report", cmd_report, "show where the time went: table, flame graph, pprof, JSON" },
	{ "script", cmd_script, "print each sample with its symbols, as perf script does" },
	{ "maps", cmd_maps, "show address spaces at a moment, or every mapping's life" },
	{ "dump", cmd_dump, "print or count the records" },
	{ "convert", cmd_convert, "rewrite a recording for unpatched perf and other tools" },
	{ "archive", cmd_archive, "pack a recording and the files that its report needs" },
	{ "check", cmd_check, "say what the running kernel offers" },
};

static void list_commands(FILE *out)
{
	fputs("usage: mmap3 COMMAND [OPTION...]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-9s%s\n", commands[i].name, commands[i].summary);
	fputs("\n'mmap3 COMMAND --help' lists a command's options.\n", out);
}

static int dispatch(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[0], commands[i].name))
			continue;
		cmd_name = commands[i].name;
		return commands[i].run(argc, argv);
	}
	return cmd_usage_error("unknown command '%s'", argv[0]);
}

static int run(int argc, char **argv)
{
	if (!argc) {
		list_commands(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "version")) {
		printf("mmap3 %s (ABI revision %d)\n", MMAP3_VERSION, PERF_MMAP3_ABI_REVISION);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[0], "help") && argc > 1)
		return dispatch(2, (char *[]){ argv[1], "--help", NULL });
	if (!strcmp(argv[0], "help") || !strcmp(argv[0], "--help") || !strcmp(argv[0], "-h")) {
		list_commands(stdout);
		return EXIT_SUCCESS;
	}
	return dispatch(argc, argv);
}

int main(int argc, char **argv)
{
	int status;

	/* The watchdog's thread would otherwise make every putc() take a lock. */
	__fsetlocking(stdout, FSETLOCKING_BYCALLER);
	status = run(argc - 1, argv + 1);
	may_wait_for(NULL, NULL, WAIT_WITHOUT_DEADLINE);
	progress_clear();
	if (fflush(stdout))
		return cmd_error("cannot write to standard output: %m");
	if (ferror(stdout))
		return cmd_error("cannot write to standard output");
	return status;
}
