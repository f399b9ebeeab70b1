// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Any bytes as every file of /proc and /sys that is parsed, on a made-up machine. */
#include <stdio.h>
#include <sys/stat.h>

#include "session/internal.h"
#include "system/cgroup.h"
#include "system/cpus.h"
#include "system/kernel.h"
#include "system/maps.h"
#include "system/memory.h"
#include "system/mounts.h"
#include "system/perf-map.h"
#include "system/pmus.h"
#include "system/process.h"
#include "target.h"

static const char * const paths[] = {
	"proc/1/root/tmp/perf-1.map", "proc/self/timens_offsets",
	"proc/1/maps", "proc/1/status", "proc/1/task/1/stat", "proc/1/task/1/comm",
	"proc/1/task/1/children", "proc/thread-self/children", "proc/self/cgroup",
	"proc/self/mounts", "proc/meminfo", "proc/modules", "proc/sys/kernel/random/boot_id",
	"sys/kernel/notes", "sys/module/m/notes/.note.gnu.build-id",
	"sys/devices/system/cpu/possible", "sys/fs/cgroup/cgroup.procs",
	"sys/fs/cgroup/memory.max", "sys/fs/cgroup/memory.current", "sys/fs/cgroup/memory.stat",
	"sys/bus/event_source/devices/p/type", "sys/bus/event_source/devices/p/cpus",
	"sys/bus/event_source/devices/p/format/term", "sys/bus/event_source/devices/p/events/name",
};

static int content = -1;

static void make_parents(const char *path)
{
	char dir[PATH_MAX];

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		snprintf(dir, sizeof(dir), "%.*s", (int)(slash - path), path);
		mkdir(dir, 0700);
	}
}

/* Each path is a link to one file in memory. The machine is made in the current directory. */
static void make_machine(void)
{
	char target[32], path[PATH_MAX];

	content = file_of("", 0);
	snprintf(target, sizeof(target), "/proc/self/fd/%d", content);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		snprintf(path, sizeof(path), "machine/%s", paths[i]);
		make_parents(path);
		unlink(path);
		if (symlink(target, path))
			abort();
	}
	setenv("MMAP3_FAKE_MACHINE", "machine", 1);
}

static int check_module(const struct loaded_module *module, void *ctx)
{
	sink = strlen(module->name) + strlen(module->addr_text);
	return 0;
}

static void read_process(void)
{
	struct pid_set pids __free_pids = {};
	struct process_tree tree = {};
	struct proc_mapping mapping;
	static struct reach reach;
	struct perf_map_place place;
	char name[16];

	mmap3_proc_find_mapping(1, ~0ULL, &mapping);
	mmap3_proc_thread_name(1, 1, name, sizeof(name));
	sink = mmap3_proc_parent(1) ^ mmap3_proc_tgid(1) ^ mmap3_proc_is_runnable(1, 1);
	mmap3_proc_list_children(&tree, 1, true, &pids);
	mmap3_cgroup_list("/sys/fs/cgroup", &pids);
	mmap3_process_tree_free(&tree);

	/* All inputs share one scout, since it takes long to fork under the sanitizers. */
	mmap3_find_perf_map_place(&reach, 1, &place);
	close_fd(&place.dir);
}

static void read_machine(void)
{
	struct remote_mounts mounts = {};
	char boot_id[BOOT_ID_SIZE];
	struct build_id id;

	mmap3_sys_boot_id(boot_id);
	mmap3_sys_kernel_build_id(&id);
	mmap3_sys_module_build_id("m", &id);
	mmap3_sys_for_each_module(check_module, NULL);
	sink = mmap3_sys_nr_possible_cpus() + mmap3_sys_memory_available();
	sink = mmap3_sys_pmu_covers("p", 1) + strlen(mmap3_remote_mount_of(&mounts, "/a/b") ?: "");
	mmap3_remote_mounts_release(&mounts);
}

static void read_pmu(const char *event)
{
	struct mmap3_session session = {};

	mmap3_parse_events(&session, event);
	free(session.events[0].name);
	free(session.events);
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	if (content < 0)
		make_machine();
	if (ftruncate(content, size) || pwrite(content, data, size, 0) != (ssize_t)size)
		abort();
	read_process();
	read_machine();
	read_pmu("p/term=5/");
	read_pmu("p/name/");
	return 0;
}
