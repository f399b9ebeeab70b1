// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <unistd.h>

#include "symbol-options.h"

static void show_download(void *arg, __u64 done, __u64 total)
{
	progress_show("Asking debuginfod", done, total);
}

static void show_wait(void *arg, const char *what)
{
	cmd_warn("waiting for %s", what);
}

struct mmap3_symbolizer_opts default_symbol_options(void)
{
	return (struct mmap3_symbolizer_opts){
		.sz = sizeof(struct mmap3_symbolizer_opts), .downloading = show_download, .waiting = show_wait,
	};
}

/* The symbolizer would skip a missing path in silence, so it is checked here. */
static int parse_place(const char *option, const char *path, bool dir, const char **place)
{
	struct stat st;

	*place = path;
	may_wait_for_file(path);
	if (stat(path, &st))
		return cmd_error("%s: %s: %m", option, path);
	if (dir ? !S_ISDIR(st.st_mode) : !S_ISREG(st.st_mode))
		return cmd_error("%s: %s is not a %s", option, path,
				 dir ? "directory" : "regular file");
	return 0;
}

/* These are the places at which the library looks below the directory. */
static int parse_cache_dir(const char *dir, const char **place)
{
	static const char * const below[] = { "v1", "symbols/v1", "perf-mmap3/symbols/v1" };
	int status = parse_place("--cache-dir", dir, true, place);
	bool found = strstr(dir, "v1");

	for (size_t i = 0; !status && i < ARRAY_SIZE(below); i++) {
		char *path = format_string("%s/%s", dir, below[i]);

		found |= !access(path, F_OK);
		free(path);
	}
	if (!status && !found)
		cmd_warn("--cache-dir: %s has no symbol cache, which is a directory with 'v1' in it", dir);
	return status;
}

int parse_symbol_option(int option, struct mmap3_symbolizer_opts *opts)
{
	switch (option) {
	case OPT_SYMFS:
		return parse_place("--symfs", optarg, true, &opts->symfs);
	case 'k':
		return parse_place("--vmlinux", optarg, false, &opts->vmlinux);
	case OPT_KALLSYMS:
		return parse_place("--kallsyms", optarg, false, &opts->kallsyms);
	case OPT_CACHE_DIR:
		return parse_cache_dir(optarg, &opts->cache_dir);
	case OPT_NO_CACHE:
		opts->flags |= MMAP3_SYMBOLS_NO_CACHE;
		return 0;
	case OPT_NO_DEBUGINFOD:
		opts->flags |= MMAP3_SYMBOLS_NO_DEBUGINFOD;
		return 0;
	case OPT_TRUST_FILES:
		opts->flags |= MMAP3_SYMBOLS_TRUST_FILES;
		return 0;
	default:
		return EXIT_USAGE;
	}
}
