// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <elfutils/libdwelf.h>

#include "base/files.h"
#include "find/verify.h"
#include "proc-identity.h"
#include "system/inode.h"

static bool is_inode(const struct inode_status *status, const struct mmap3_file *file,
		     bool check_device)
{
	return status->regular && status->ino == file->ino &&
	       (!check_device || (status->maj == file->maj && status->min == file->min));
}

/* Check before opening, because the path may be a device or a FIFO by now. Returns -1 or an fd. */
static int open_inode(const char *path, const struct mmap3_file *file, bool check_device)
{
	struct inode_status status;
	int fd;

	if (mmap3_inode_status_at(path, &status) || !is_inode(&status, file, check_device))
		return -1;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0 && (mmap3_inode_status(fd, &status) || !is_inode(&status, file, check_device)))
		close_fd(&fd);
	return fd;
}

/*
 * On Btrfs and overlayfs, stat() reports another device than /proc does. The device need
 * not be compared for map_files, which is the mapped file for certain, but needs privilege.
 */
static int open_mapped(pid_t tid, const struct proc_mapping *mapping, const struct mmap3_file *file)
{
	char path[PATH_MAX];
	int fd;

	fd = open_inode(mmap3_proc_map_file_path(path, tid, mapping), file, false);
	if (fd >= 0)
		return fd;
	fd = open_inode(mmap3_proc_root_path(path, tid, file->path), file, false);
	if (fd >= 0 && is_recorded_inode(fd, file))
		return fd;
	close_fd(&fd);
	fd = open_inode(file->path, file, true);
	if (fd >= 0)
		return fd;
	return open_inode(mmap3_proc_exe_path(path, tid), file, true);
}

static void read_identity(int fd, struct known_inode *inode)
{
	const void *bytes;
	ssize_t size;
	Elf *elf;

	mmap3_inode_generation(fd, 0, &inode->generation);

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	if (size > 0 && size <= (ssize_t)sizeof(inode->build_id)) {
		inode->build_id_size = size;
		memcpy(inode->build_id, bytes, size);
	}
	elf_end(elf);
}

static bool same_numbers(const struct known_inode *a, const struct known_inode *b)
{
	return a->maj == b->maj && a->min == b->min && a->ino == b->ino;
}

static __u64 hash_numbers(const struct known_inode *inode)
{
	return hash_add(hash_add(0, inode->ino), (__u64)inode->maj << 32 | inode->min);
}

/*
 * /proc gives one device to all subvolumes of a Btrfs and to all layers of an overlay, and
 * inode numbers repeat among those. So a file is remembered by the numbers of stat().
 */
static int learn(struct known_inodes *known, int fd, const struct known_inode **found)
{
	struct inode_status status;
	struct known_inode inode;

	if (mmap3_inode_status(fd, &status))
		return 0;
	inode = (struct known_inode){ .maj = status.maj, .min = status.min, .ino = status.ino };
	*found = table_find(&known->table, hash_numbers(&inode), same_numbers, &inode);
	if (*found)
		return 0;
	read_identity(fd, &inode);
	*found = table_add(&known->table, hash_numbers(&inode), &inode);
	return *found ? 0 : -ENOMEM;
}

int mmap3_identify_mapped(struct known_inodes *known, pid_t tid, const struct proc_mapping *mapping,
			  struct mmap3_file *file)
{
	const struct known_inode key = { .maj = file->maj, .min = file->min, .ino = file->ino };
	const struct known_inode *found;

	found = table_find(&known->table, hash_numbers(&key), same_numbers, &key);
	if (!found) {
		int fd = open_mapped(tid, mapping, file);
		int err = fd < 0 ? 0 : learn(known, fd, &found);

		close_fd(&fd);
		if (err || !found)
			return err;
	}
	file->ino_generation = found->generation;
	file->build_id_size = found->build_id_size;
	memcpy(file->build_id, found->build_id, sizeof(file->build_id));
	return 0;
}
