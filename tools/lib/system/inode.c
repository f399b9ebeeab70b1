// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "access.h"
#include "clock.h"
#include "inode.h"
#include "maps.h"

#ifndef AT_HANDLE_FID
#define AT_HANDLE_FID	0x200
#endif

/* The made-up value of a field, or @real if there is none */
static long long fake_field(__u64 ino, const char *field, long long real)
{
	long long value = real;

	mmap3_sys_read_number(mmap3_sys_open("/inodes/%llu/%s", ino, field), &value);
	return value;
}

static long long fake_field_of(int fd, const char *field, long long real)
{
	struct stat st;

	if (!mmap3_sys_fake_root() || fstat(fd, &st))
		return real;
	return fake_field(st.st_ino, field, real);
}

static void fake_status(struct inode_status *status)
{
	__u64 ino = status->ino;

	if (!mmap3_sys_fake_root())
		return;
	status->maj = fake_field(ino, "major", status->maj);
	status->min = fake_field(ino, "minor", status->min);
	status->ino = fake_field(ino, "ino", ino);
	status->size = fake_field(ino, "size", status->size);
	status->ctime.tv_sec = fake_field(ino, "ctime", status->ctime.tv_sec);
	status->mtime.tv_sec = fake_field(ino, "mtime", status->mtime.tv_sec);
}

static void status_from_stat(const struct stat *st, struct inode_status *status)
{
	*status = (struct inode_status){
		.maj = major(st->st_dev),
		.min = minor(st->st_dev),
		.ino = st->st_ino,
		.size = st->st_size,
		.ctime = st->st_ctim,
		.mtime = st->st_mtim,
		.regular = S_ISREG(st->st_mode),
	};
	fake_status(status);
}

int mmap3_inode_status(int fd, struct inode_status *status)
{
	struct stat st;

	if (fstat(fd, &st))
		return -errno;
	status_from_stat(&st, status);
	return 0;
}

int mmap3_inode_status_at(const char *path, struct inode_status *status)
{
	struct stat st;

	if (stat(path, &st))
		return -errno;
	status_from_stat(&st, status);
	return 0;
}

static struct timespec from_statx(struct statx_timestamp time)
{
	return (struct timespec){ .tv_sec = time.tv_sec, .tv_nsec = time.tv_nsec };
}

int mmap3_inode_status_synced(int fd, struct inode_status *status)
{
	struct statx st;

	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &st))
		return -errno;
	*status = (struct inode_status){
		.maj = st.stx_dev_major,
		.min = st.stx_dev_minor,
		.ino = st.stx_ino,
		.size = st.stx_size,
		.ctime = from_statx(st.stx_ctime),
		.mtime = from_statx(st.stx_mtime),
		.regular = S_ISREG(st.stx_mode),
	};
	fake_status(status);
	return 0;
}

int mmap3_inode_fs_type(int fd, __u64 *type)
{
	struct statfs fs;

	if (fstatfs(fd, &fs))
		return -errno;
	*type = fake_field_of(fd, "fs_type", (__u32)fs.f_type);
	return 0;
}

bool mmap3_inode_birth_time(int fd, __u64 *ns)
{
	struct statx st;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &st) || !(st.stx_mask & STATX_BTIME))
		return false;
	*ns = timespec_ns(from_statx(st.stx_btime));
	return true;
}

static bool read_handle(int fd, int flags, struct inode_handle *handle)
{
	union {
		struct file_handle head;
		char space[sizeof(struct file_handle) + MAX_HANDLE_BYTES];
	} buf = { .head.handle_bytes = MAX_HANDLE_BYTES };
	int mount;

	if (name_to_handle_at(fd, "", &buf.head, &mount, AT_EMPTY_PATH | flags))
		return false;
	handle->type = buf.head.handle_type;
	handle->size = buf.head.handle_bytes;
	memcpy(handle->bytes, buf.space + sizeof(buf.head), sizeof(handle->bytes));
	return true;
}

bool mmap3_inode_handle(int fd, struct inode_handle *handle)
{
	if (!read_handle(fd, AT_HANDLE_FID, handle))
		return false;
	handle->type = fake_field_of(fd, "handle_type", handle->type);
	return true;
}

/* Returns -1 if the file system does not tell. */
static long long read_generation(int fd, __u64 fs_type)
{
	/* The ioctl is declared with a long, but file systems store an int. */
	__u32 value[2] = {};
	struct inode_handle handle;

	if (fs_type != TMPFS_MAGIC)
		return ioctl(fd, FS_IOC_GETVERSION, value) ? -1LL : value[0];

	/* tmpfs lacks the ioctl, but its file handles begin with the generation. */
	if (!read_handle(fd, 0, &handle))
		return -1;
	memcpy(value, handle.bytes, sizeof(value[0]));
	return value[0];
}

bool mmap3_inode_generation(int fd, __u64 fs_type, __u32 *generation)
{
	long long value = fake_field_of(fd, "generation", read_generation(fd, fs_type));

	if (value < 0)
		return false;
	*generation = value;
	return true;
}

/* Only /proc/PID/maps shows these numbers, so the file is mapped for a moment. */
bool mmap3_inode_as_mapped(int fd, struct mmap3_file *file)
{
	void *addr = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	struct proc_mapping mapping;
	int err;

	if (addr == MAP_FAILED)
		return false;
	err = mmap3_proc_find_own_mapping((uintptr_t)addr, &mapping);
	munmap(addr, 1);
	if (err || mapping.start != (uintptr_t)addr)
		return false;
	file->maj = fake_field_of(fd, "mapped_major", mapping.maj);
	file->min = fake_field_of(fd, "mapped_minor", mapping.min);
	file->ino = fake_field_of(fd, "mapped_ino", mapping.ino);
	return true;
}
