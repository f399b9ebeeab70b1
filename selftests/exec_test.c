// SPDX-License-Identifier: GPL-2.0
/* The records of execve() describe the new address space, and only if there is one. */
#include <sys/ptrace.h>
#include <sys/resource.h>

#include "common/test.h"

/* Enough to make the new stack grow while the old program still runs. */
#define LONG_ARGUMENT	(100 << 10)

FIXTURE(exec) {
	struct listener l;
	char *argument;
	pid_t pid;
};

FIXTURE_VARIANT(exec) {
	unsigned int what;
};

FIXTURE_VARIANT_ADD(exec, text) { EV_TEXT };
FIXTURE_VARIANT_ADD(exec, all) { EV_ALL };

FIXTURE_SETUP(exec)
{
	const unsigned int what = EV_MUNMAP | EV_ON_FORK | EV_TASK | EV_INHERIT;

	REQUIRE_EVENT(what);
	self->argument = map_pages(NULL, LONG_ARGUMENT / pages(1) + 2, PROT_RW, -1, 0);
	ASSERT_NE(MAP_FAILED, self->argument);
	memset(self->argument, 'x', LONG_ARGUMENT);
	ASSERT_EQ(0, listener_start(&self->l, variant->what | what, 0));
}

FIXTURE_TEARDOWN(exec)
{
	kill_and_wait(self->pid);
	listener_close(&self->l);
}

#define EXPECT_DESCRIBED() do {					\
	ASSERT_LT(0, listener_read(&self->l));			\
	EXPECT_TRUE(space_described(&self->l, self->pid));	\
} while (0)

static const struct record *find_name(const struct listener *l, const char *name)
{
	for (int i = l->nr - 1; i >= 0; i--)
		if (!strcmp(l->records[i].name, name))
			return &l->records[i];
	return NULL;
}

TEST_F(exec, special_mappings)
{
	const struct record *rec;

	self->pid = run_until_stop(subject_path());
	EXPECT_DESCRIBED();

	rec = find_name(&self->l, "[vdso]");
	ASSERT_NE(NULL, rec);
	EXPECT_EQ(ORIGIN_OTHER, rec->origin);
	EXPECT_EQ(ID_NONE, rec->id_state);

	rec = find_name(&self->l, "[stack]");
	EXPECT_EQ(!!(variant->what & EV_DATA), rec && rec->origin == ORIGIN_OTHER);
}

TEST_F(exec, executable_stack)
{
	self->pid = run_until_stop(program_path("subject_execstack"));
	EXPECT_DESCRIBED();
}

TEST_F(exec, long_arguments)
{
	const char *path = subject_path();

	self->pid = fork();
	if (!self->pid)
		_exit(execl(path, path, self->argument, NULL));
	ASSERT_TRUE(wait_stop(self->pid));
	EXPECT_DESCRIBED();
}

/* The limit leaves the stack no room to be extended by during the exec. */
TEST_F(exec, stack_at_its_limit)
{
	struct rlimit limit = { pages(1), pages(1) };
	const char *path = subject_path();

	self->pid = fork();
	if (!self->pid)
		_exit(ptrace(PTRACE_TRACEME, 0, 0, 0) ?: setrlimit(RLIMIT_STACK, &limit) ?:
		      execle(path, path, NULL, (char *[]){ NULL }));
	ASSERT_TRUE(wait_stop(self->pid));
	EXPECT_DESCRIBED();
}

TEST_F(exec, failure_changes_nothing)
{
	int fd = memfd_create("not-elf", 0);

	ASSERT_EQ(4, write(fd, "text", 4));
	self->pid = fork();
	if (!self->pid) {
		fexecve(fd, (char *[]){ "not-elf", self->argument, NULL }, environ);
		_exit(errno == ENOEXEC ? raise(SIGSTOP) : 1);
	}
	ASSERT_TRUE(wait_stop(self->pid));
	EXPECT_DESCRIBED();
}

TEST_F(exec, no_munmap_for_the_old_space_or_at_exit)
{
	char *old = map_pages(NULL, 1, PROT_RX, -1, 0);
	bool mapped = false;
	pid_t pid;

	ASSERT_NE(MAP_FAILED, old);
	pid = run_until_stop(subject_path());
	ASSERT_LT(0, pid);
	EXPECT_LT(0, listener_read(&self->l));

	/* The loader may unmap, but only what it has mapped. */
	for (int i = 0; i < self->l.nr; i++) {
		const struct record *rec = &self->l.records[i];

		if (rec->pid != pid)
			continue;
		mapped |= rec->type == RECORD_MMAP3 && rec->origin == ORIGIN_MMAP;
		EXPECT_TRUE(mapped || rec->type != RECORD_MUNMAP)
			record_print(rec);
	}
	EXPECT_TRUE(mapped);

	kill_and_wait(pid);
	ASSERT_EQ(1, listener_read(&self->l));
	EXPECT_EQ(PERF_RECORD_EXIT, self->l.records[0].type);
}

/* What a profiler does to start a command. */
TEST_F(exec, enable_on_exec)
{
	struct perf_event_attr attr = self->l.attr;
	const char *path = subject_path();

	listener_close(&self->l);
	attr.enable_on_exec = 1;
	ASSERT_EQ(0, listener_open(&self->l, &attr, 0, 0, 0));

	self->pid = run_until_stop(path);
	EXPECT_DESCRIBED();
	EXPECT_EQ(PERF_RECORD_COMM, self->l.records[0].type);
}

/* A debugger's access grows its target's stack. That is the one change without a record. */
TEST_F(exec, stack_grown_from_outside)
{
	const struct mapping *stack;
	struct space proc = {};
	__u64 below;

	self->pid = fork();
	if (!self->pid)
		_exit(ptrace(PTRACE_TRACEME, 0, 0, 0) ?: raise(SIGSTOP));
	ASSERT_TRUE(wait_stop(self->pid));
	ASSERT_EQ(0, space_read(&proc, self->pid));
	stack = space_find(&proc, addr_of(&below));
	ASSERT_NE(NULL, stack);
	below = stack->start - pages(2);
	ASSERT_LT(0, listener_read(&self->l));

	ASSERT_EQ(0, ptrace(PTRACE_POKEDATA, self->pid, (unsigned long)below, 1));
	EXPECT_EQ(0, listener_read(&self->l));
	ASSERT_EQ(0, space_read(&proc, self->pid));
	EXPECT_NE(NULL, space_find(&proc, below));
	space_free(&proc);
}

TEST_HARNESS_MAIN
