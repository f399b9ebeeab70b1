/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A file's identity, as the kernel reports it to user space. It is compared with
 * the identity in a record to decide whether the file is the one that was mapped.
 *
 * On a made-up machine, the number in /inodes/INO/FIELD replaces that field of the
 * file whose real inode number is INO. docs/testing.md lists the fields.
 */
#ifndef MMAP3_SYSTEM_INODE_H
#define MMAP3_SYSTEM_INODE_H

#include <sys/types.h>
#include <time.h>

#include "format/file-id.h"

struct inode_status {
	__u32 maj, min;
	__u64 ino, size;
	struct timespec ctime, mtime;
	bool regular;
};

/* These return 0 or a negative errno. */
int mmap3_inode_status(int fd, struct inode_status *status);
int mmap3_inode_status_at(const char *path, struct inode_status *status);
/* A network file system is made to ask its server, since cached attributes can be stale. */
int mmap3_inode_status_synced(int fd, struct inode_status *status);
/* The *_SUPER_MAGIC of the file system */
int mmap3_inode_fs_type(int fd, __u64 *type);

/* The rest return false if the file system or the kernel does not tell. */

bool mmap3_inode_birth_time(int fd, __u64 *ns);

/* tmpfs reports its generations only if @fs_type says that the file is on it. */
bool mmap3_inode_generation(int fd, __u64 fs_type, __u32 *generation);

/* The handle that a file block would hold. It needs Linux 6.5, and seccomp may deny it. */
struct inode_handle {
	__s32 type;
	__u32 size;
	__u8 bytes[MAX_HANDLE_BYTES];
};

bool mmap3_inode_handle(int fd, struct inode_handle *handle);

/*
 * Set the device and inode number of @file to those that a mapping of @fd has.
 * On Btrfs and overlayfs they differ from what stat() reports.
 */
bool mmap3_inode_as_mapped(int fd, struct mmap3_file *file);

#endif /* MMAP3_SYSTEM_INODE_H */
