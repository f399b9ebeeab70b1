// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "find/verify.h"
#include "names/image.h"
#include "proc-identity.h"
#include "system/inode.h"

/* Returns an error unless the file at @path is the recorded inode. */
static int open_inode(struct reach *reach, const char *path, const struct mmap3_file *file)
{
	int fd = reach_open(reach, path);

	if (fd >= 0 && !is_recorded_inode(fd, file))
		close_fd(&fd);
	return fd;
}

/* map_files has the mapped file for certain, but needs privilege. A disk needs no scout. */
static int open_map_file(struct reach *reach, const char *path, const struct mmap3_file *file)
{
	int fd = file->maj ? open_regular(path) : reach_open(reach, path);
	struct inode_status status;

	if (fd >= 0 && (mmap3_inode_status(fd, &status) || status.ino != file->ino))
		close_fd(&fd);
	return fd;
}

static int open_mapped(struct reach *reach, pid_t tid, const struct proc_mapping *mapping,
		       const struct mmap3_file *file)
{
	char path[PATH_MAX];
	int fd;

	reach_begin(reach, file);
	fd = open_map_file(reach, mmap3_proc_map_file_path(path, tid, mapping), file);
	if (fd < 0)
		fd = open_inode(reach, mmap3_proc_root_path(path, tid, file->path), file);
	/* The same numbers at our own path may be another subvolume's, unless the device is a disk. */
	if (fd < 0 && file->maj)
		fd = open_inode(reach, file->path, file);
	if (fd < 0)
		fd = open_inode(reach, mmap3_proc_exe_path(path, tid), file);
	return fd;
}

static void read_identity(int fd, struct known_inode *inode)
{
	struct image image;

	mmap3_inode_generation(fd, 0, &inode->generation);
	if (mmap3_image_open(&image, fcntl(fd, F_DUPFD_CLOEXEC, 0)))
		return;
	if (image.id.size <= sizeof(inode->build_id)) {
		inode->build_id_size = image.id.size;
		memcpy(inode->build_id, image.id.bytes, image.id.size);
	}
	mmap3_image_close(&image);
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
		int fd = open_mapped(known->reach, tid, mapping, file);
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
