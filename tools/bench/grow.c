// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Workloads that have COUNT of something. Each causes exactly COUNT page faults in the
 * resolver library's ns_get16(), which needs no relocation and so runs wherever it is mapped.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "probe.h"

#define FUNCTION	"ns_get16"
#define FUNCTION_SIZE	64

/* Lists the files that a run has made, for the next run to remove. */
#define MADE		"grown"

static const char *library_path;
static char *library;
static size_t library_size, function_offset;
static FILE *made;

static void load_library(void)
{
	struct stat st;
	void *function;
	Dl_info info;
	int fd;

	library_path = getenv("BENCH_SMALL_LIBRARY");
	function = library_path ? dlsym(dlopen(library_path, RTLD_NOW), FUNCTION) : NULL;
	if (!function || !dladdr(function, &info))
		errx(2, "BENCH_SMALL_LIBRARY names no library with " FUNCTION "()");
	function_offset = (char *)function - (char *)info.dli_fbase;

	fd = open(library_path, O_RDONLY);
	must(fd >= 0 && !fstat(fd, &st));
	library_size = st.st_size;
	library = malloc(library_size);
	must(library && read(fd, library, library_size) == st.st_size);
	close(fd);
}

static FILE *make_file(const char *path)
{
	FILE *file = fopen(path, "w");

	must(file && fprintf(made, "%s\n", path) > 0 && !fflush(made));
	return file;
}

static void remove_made(void)
{
	char path[PATH_MAX];

	made = fopen(MADE, "a+");
	must(made);
	while (fscanf(made, "%4095s", path) == 1)
		unlink(path);
	must(!ftruncate(fileno(made), 0));
}

/* The fault is that of fetching the function's first instruction. */
static void *map_and_call(const char *path)
{
	int fd = open(path, O_RDONLY);
	char *code = mmap(NULL, library_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

	must(code != MAP_FAILED);
	close(fd);
	((void (*)(const void *))(code + function_offset))(library);
	return code;
}

static void mappings(void)
{
	/* cppcheck-suppress leakReturnValNotUsed ; the mappings are meant to pile up */
	map_and_call(library_path);
}

static void reloads(void)
{
	must(!munmap(map_and_call(library_path), library_size));
}

static void copies(void)
{
	static int serial;
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "lib-%d-%d.so", getpid(), serial++);
	file = make_file(path);
	must(fwrite(library, library_size, 1, file) == 1 && !fclose(file));
	must(!munmap(map_and_call(path), library_size));
}

static void files(void)
{
	/* The end of a note's header: the type of a build ID, and the name "GNU" */
	static const struct {
		__u32 type;
		char name[4];
	} note = { 3, "GNU" };
	char *id = memmem(library, library_size, &note, sizeof(note));

	must(id && getrandom(id + sizeof(note), 8, 0) == 8);
	copies();
}

/* The fault is that of the function's argument. */
static void jit(void)
{
	char *code = mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *file;

	must(code != MAP_FAILED);
	memcpy(code, library + function_offset, FUNCTION_SIZE);
	__builtin___clear_cache(code, code + FUNCTION_SIZE);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	file = make_file(path);
	must(fprintf(file, "%p %x " FUNCTION "\n", code, FUNCTION_SIZE) > 0 && !fclose(file));
	((void (*)(const void *))code)(code + page_size);
}

static const struct workload {
	const char *name;
	void (*step)(void);
	bool forks;
} workloads[] = {
	{ "none", NULL, false },
	{ "processes", mappings, true },
	{ "mappings", mappings, false },
	{ "reloads", reloads, false },
	{ "copies", copies, false },
	{ "files", files, false },
	{ "jit", jit, true },
};

static void step_in_child(const struct workload *workload)
{
	pid_t child = fork_helper();

	if (!child) {
		workload->step();
		_exit(0);
	}
	reap(child);
}

int probe_grow(char **argv)
{
	const struct workload *workload = workloads;

	while (strcmp(workload->name, argv[0]))
		if (++workload == workloads + ARRAY_SIZE(workloads))
			errx(2, "no workload '%s'", argv[0]);
	remove_made();
	load_library();
	for (int left = workload->step ? atoi(argv[1]) : 0; left > 0; left--) {
		if (workload->forks)
			step_in_child(workload);
		else
			workload->step();
	}
	return 0;
}
