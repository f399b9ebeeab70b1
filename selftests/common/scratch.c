// SPDX-License-Identifier: GPL-2.0
/* Temporary directories on a chosen filesystem, and control of its cache. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/btrfs.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "scratch.h"
#include "util.h"

#define EVICT_TRIES	1000

static const char *ext4_directory(void)
{
	const char *dir = getenv("SCRATCH");
	struct statfs st;

	return dir && !statfs(dir, &st) && st.f_type == EXT4_SUPER_MAGIC ? dir : NULL;
}

static bool private_mounts(struct scratch *s)
{
	if (!s->own_namespace && !unshare(CLONE_NEWNS))
		s->own_namespace = !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL);
	return s->own_namespace;
}

int scratch_mount_point(struct scratch *s, const char *dir)
{
	if (s->nr_mounts == sizeof(s->mounts) / sizeof(*s->mounts))
		return -ENOSPC;
	if (!private_mounts(s) || mkdir(dir, 0755) || !realpath(dir, s->mounts[s->nr_mounts]))
		return -errno;
	s->nr_mounts++;
	return 0;
}

int scratch_mount(struct scratch *s, const char *type, const char *dir, const char *options)
{
	int err = scratch_mount_point(s, dir);

	if (err)
		return err;
	return mount("none", dir, type, 0, options) ? -errno : 0;
}

/* The image is sparse. XFS refuses one of less than 300 MiB. */
static bool enter_loop(struct scratch *s, const char *type, const char *mkfs_options)
{
	char command[256];

	snprintf(command, sizeof(command),
		 "truncate -s 320M img && PATH=$PATH:/sbin:/usr/sbin mkfs.%s -q %s img >/dev/null",
		 type, mkfs_options);
	if (scratch_mount_point(s, "loop") || system(command))
		return false;
	snprintf(command, sizeof(command), "mount -t %s -o loop img loop", type);
	return !system(command) && !chdir("loop");
}

/* @no_kernel is the reason to give if the kernel lacks @type. */
static const char *enter_optional(struct scratch *s, const char *type, const char *no_kernel)
{
	char command[64];

	snprintf(command, sizeof(command), "grep -qw %s /proc/filesystems", type);
	if (!may_disturb() && system(command))
		return "would load a module, and MMAP3_DISTURB is not 1";

	/* This fails for want of a device, but only after it has loaded the module. */
	if (mount("", ".", type, 0, NULL) && errno == ENODEV)
		return no_kernel;
	return enter_loop(s, type, "") ? NULL : "mkfs or a loop mount failed";
}

static bool enter_new(struct scratch *s, const char *type, const char *options)
{
	return !scratch_mount(s, type, type, options) && !chdir(type);
}

static const char *enter_fs(struct scratch *s, enum scratch_fs fs)
{
	struct statvfs st;

	if (fs == FS_ANY)
		return !statvfs(".", &st) && !(st.f_flag & ST_NOEXEC) ? NULL :
		       "the temporary directory is noexec, set TMPDIR";
	if (fs == FS_EXT4 && ext4_directory())
		return NULL;
	if (!private_mounts(s))
		return "mounting needs root";
	if (fs == FS_TMPFS)
		return enter_new(s, "tmpfs", NULL) ? NULL : "cannot mount tmpfs";
	if (fs == FS_XFS)
		return enter_optional(s, "xfs", "the kernel has no CONFIG_XFS_FS");
	if (fs == FS_BTRFS)
		return enter_optional(s, "btrfs", "the kernel has no CONFIG_BTRFS_FS");
	if (fs == FS_EXT4_COARSE)
		return enter_loop(s, "ext4", "-b 4096 -I 128 -O ^has_journal") ? NULL :
		       "mkfs.ext4 or a loop mount failed";
	if (!ext4_directory() && !enter_loop(s, "ext4", "-b 4096"))
		return "SCRATCH is not on ext4, and a loop mount failed";
	if (fs == FS_OVERLAY &&
	    (mkdir("lower", 0755) || mkdir("upper", 0755) || mkdir("work", 0755) ||
	     !enter_new(s, "overlay", "lowerdir=lower,upperdir=upper,workdir=work")))
		return "cannot mount overlayfs";
	return NULL;
}

const char *scratch_enter(struct scratch *s, enum scratch_fs fs)
{
	const char *parent = fs == FS_EXT4 || fs == FS_OVERLAY ? ext4_directory() : NULL;
	const char *why;

	memset(s, 0, sizeof(*s));
	snprintf(s->dir, sizeof(s->dir), "%s/perf_mmap3.XXXXXX",
		 parent ?: getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(s->dir) || !realpath(s->dir, s->top) || chmod(s->top, 0755) || chdir(s->top))
		why = "cannot make a temporary directory";
	else
		why = enter_fs(s, fs);

	if (!why && !getcwd(s->dir, sizeof(s->dir)))
		why = "the temporary directory has no name";
	if (why)
		scratch_leave(s);
	return why;
}

static bool is_mount_point(int parent, const char *name)
{
	struct statx st;

	return statx(parent, name, AT_SYMLINK_NOFOLLOW, 0, &st) ||
	       (st.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

/* Unlike nftw(), this copes with paths longer than PATH_MAX. */
static void remove_tree(int parent, const char *name)
{
	struct dirent *entry;
	DIR *dir;

	if (!unlinkat(parent, name, 0))
		return;
	dir = fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
	if (!dir)
		return;

	/* cppcheck-suppress readdirCalled */
	while ((entry = readdir(dir)))
		if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..") &&
		    !is_mount_point(dirfd(dir), entry->d_name))
			remove_tree(dirfd(dir), entry->d_name);
	closedir(dir);
	unlinkat(parent, name, AT_REMOVEDIR);
}

void scratch_leave(struct scratch *s)
{
	if (!s->top[0] || chdir("/"))
		return;

	while (s->nr_mounts)
		umount2(s->mounts[--s->nr_mounts], MNT_DETACH);
	remove_tree(AT_FDCWD, s->top);
	s->top[0] = '\0';
}

int scratch_descend(struct scratch *s, size_t len)
{
	char name[200] = {};

	memset(name, 'd', sizeof(name) - 1);
	for (size_t now = strlen(s->dir); now < len; now += sizeof(name))
		if (mkdir(name, 0755) || chdir(name))
			return -errno;
	return 0;
}

int make_subvolume(const char *name, const char *source)
{
	struct btrfs_ioctl_vol_args args = { .fd = open(source ?: ".", O_RDONLY) };
	int dir = open(".", O_RDONLY);
	int err = 0;

	snprintf(args.name, sizeof(args.name), "%s", name);
	if (ioctl(dir, source ? BTRFS_IOC_SNAP_CREATE : BTRFS_IOC_SUBVOL_CREATE, &args))
		err = -errno;
	close(args.fd);
	close(dir);
	return err;
}

long file_cached_pages(int fd)
{
	unsigned char vec[1024];
	size_t step = pages(sizeof(vec));
	struct stat st;
	long count = 0;

	if (fstat(fd, &st))
		return -errno;

	for (off_t pos = 0; pos < st.st_size; pos += step) {
		size_t len = MIN(st.st_size - pos, step);
		void *addr = mmap(NULL, len, PROT_NONE, MAP_PRIVATE, fd, pos);
		int err;

		if (addr == MAP_FAILED)
			return -errno;
		err = mincore(addr, len, vec) ? -errno : 0;
		munmap(addr, len);
		if (err)
			return err;

		for (size_t i = 0; pages(i) < len; i++)
			count += vec[i] & 1;
	}
	return count;
}

/* Pages that are still being read ahead survive the advice, hence the loop. */
int file_evict(int fd)
{
	if (fdatasync(fd))
		return -errno;

	for (int i = 0; i < EVICT_TRIES; i++) {
		long cached = -posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) ?:
			      file_cached_pages(fd);

		if (cached <= 0)
			return cached;
		usleep(10000);
	}
	return -EBUSY;
}
