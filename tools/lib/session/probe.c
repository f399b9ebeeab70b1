// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* mmap3_probe(): trying one feature, and saying why it does not work. */
#include <liburing.h>
#include <sched.h>
#include <stdio.h>

#include <mmap3/symbols.h>

#include "internal.h"
#include "names/kallsyms.h"
#include "system/cgroup.h"
#include "system/process.h"

#define NOT_PATCHED	"the kernel lacks this part of the MMAP3 series; boot one with it applied"

static int require(bool offered, const char *otherwise, char *why)
{
	if (offered)
		return 0;
	snprintf(why, REASON_SIZE, "%s", otherwise);
	return -EOPNOTSUPP;
}

static int probe_open(const struct perf_event_attr *attr, pid_t pid, char *why)
{
	int err = mmap3_perf_try_on(attr, pid, pid ? sched_getcpu() : -1, 0);

	if (err)
		mmap3_explain_open(err, attr, pid, why);
	return err;
}

static int probe_cgroup(const struct perf_event_attr *attr, char *why)
{
	int fd, err = probe_open(attr, -1, why);
	char *path;

	if (err)
		return err;
	err = mmap3_cgroup_find("", &path);
	if (err)
		return require(false, "no cgroup file system is mounted; mount cgroup2", why);
	fd = mmap3_cgroup_open(path);
	free(path);
	err = mmap3_perf_try_on(attr, fd, sched_getcpu(), PERF_FLAG_PID_CGROUP);
	close_fd(&fd);
	return require(!err, "the kernel needs CONFIG_CGROUP_PERF", why);
}

/* Rings of the default size, on all CPUs at once. */
static int probe_rings(char *why)
{
	struct mmap3_session s = { .tracker = mmap3_dummy_attr() };
	int err = mmap3_cpus_find(&s);

	s.opts.ring_pages = max(DEFAULT_RING_BYTES / getpagesize(), 1);
	if (!err)
		err = mmap3_rings_open(&s);
	mmap3_rings_close(&s);
	if (err)
		mmap3_explain_ring(err, why);
	return err;
}

static int probe_io_uring(char *why)
{
	struct io_uring uring;
	int err = io_uring_queue_init(1, &uring, 0);
	bool recent;

	if (err) {
		snprintf(why, REASON_SIZE, "%s (%s); plain writes are used", strerror(-err),
			 "see CONFIG_IO_URING, kernel.io_uring_disabled and seccomp");
		return err;
	}
	recent = uring.features & IORING_FEAT_EXT_ARG;
	io_uring_queue_exit(&uring);
	return require(recent, "needs Linux 5.11; plain writes are used", why);
}

static bool kernel_addresses_visible(void)
{
	__u64 text;

	mmap3_kallsyms_text(&text);
	return text;
}

static int probe_events(enum mmap3_feature feature, char *why)
{
	struct perf_event_attr attr = mmap3_dummy_attr();
	struct abilities can;
	int err = mmap3_find_abilities(&can, 0);

	if (err) {
		mmap3_explain_open(err, &attr, 0, why);
		return err;
	}

	switch (feature) {
	case MMAP3_FEATURE_EVENTS:
		return 0;
	case MMAP3_FEATURE_MMAP3:
		return require(can.mmap3, NOT_PATCHED, why);
	case MMAP3_FEATURE_MUNMAP:
		return require(can.munmap, NOT_PATCHED, why);
	case MMAP3_FEATURE_MMAP_ON_FORK:
		return require(can.mmap_on_fork, NOT_PATCHED, why);
	case MMAP3_FEATURE_FILE_ID:
		return require(can.file_id, NOT_PATCHED, why);
	case MMAP3_FEATURE_EXACT_FORK:
		return require(can.exact_fork, NOT_PATCHED, why);
	case MMAP3_FEATURE_PERCPU_OUTPUT:
		return require(can.percpu_output, NOT_PATCHED, why);
	case MMAP3_FEATURE_ATTACH_PROCESS:
		return require(can.attach, NOT_PATCHED, why);
	case MMAP3_FEATURE_SNAPSHOT:
		return require(can.snapshot, NOT_PATCHED, why);
	case MMAP3_FEATURE_MMAP2_BUILD_ID:
		return require(can.build_id, "needs Linux 5.12", why);
	case MMAP3_FEATURE_LOST_COUNT:
		return require(can.lost_count, "needs Linux 6.0", why);
	case MMAP3_FEATURE_CYCLES:
		attr = mmap3_cycles_attr();
		return mmap3_perf_try_sampling(&attr) ? probe_open(&attr, 0, why) : 0;
	case MMAP3_FEATURE_KERNEL_SAMPLES:
		attr.exclude_kernel = 0;
		return probe_open(&attr, 0, why);
	case MMAP3_FEATURE_SYSTEM_WIDE:
		return probe_open(&attr, -1, why);
	case MMAP3_FEATURE_CGROUP:
		return probe_cgroup(&attr, why);
	case MMAP3_FEATURE_RINGS:
		return probe_rings(why);
	default:
		snprintf(why, REASON_SIZE, "this library knows no such feature");
		return -EINVAL;
	}
}

static int probe(enum mmap3_feature feature, char *why)
{
	switch (feature) {
	case MMAP3_FEATURE_KERNEL_ADDRESSES:
		return require(kernel_addresses_visible(),
			       "/proc/kallsyms hides them; run as root, with kernel.kptr_restrict<2",
			       why);
	case MMAP3_FEATURE_IO_URING:
		return probe_io_uring(why);
	case MMAP3_FEATURE_PROC:
		return require(mmap3_proc_usable(), "mount this pid namespace's /proc", why);
	default:
		return probe_events(feature, why);
	}
}

int mmap3_probe(enum mmap3_feature feature, char *why, size_t size)
{
	char reason[REASON_SIZE] = "";
	int err = probe(feature, reason);

	snprintf(why, size, "%s", reason);
	return err;
}
