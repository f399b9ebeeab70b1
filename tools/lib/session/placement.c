// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdio.h>

#include "placement.h"

/* The kernel's own limit */
#define MAX_LINKS	40

int mmap3_follow_links(const char *path, char target[PATH_MAX])
{
	int err = mmap3_format_path(target, "%s", path);

	for (int i = 0; !err && i <= MAX_LINKS; i++) {
		char text[PATH_MAX] = "", link[PATH_MAX];
		int folder_len;

		if (readlink(target, text, sizeof(text) - 1) < 0)
			return 0;
		strcpy(link, target);
		folder_len = *text == '/' ? 0 : basename(link) - link;
		err = mmap3_format_path(target, "%.*s%s", folder_len, link, text);
	}
	return err ? err : -ELOOP;
}

/* NFS has no RENAME_NOREPLACE. */
int mmap3_rename_unless_taken(const char *from, const char *to)
{
	struct stat st;

	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return 0;
	if (errno != EINVAL)
		return -errno;
	if (!lstat(to, &st))
		return -EEXIST;
	return rename(from, to) ? -errno : 0;
}

bool mmap3_file_is_at(int fd, const char *path)
{
	struct stat ours, there;

	return !fstat(fd, &ours) && !lstat(path, &there) && ours.st_dev == there.st_dev && ours.st_ino == there.st_ino;
}

/* A file server may no longer know a deleted file at all. */
bool mmap3_file_is_deleted(int fd)
{
	struct stat st;

	return fstat(fd, &st) ? errno == ENOENT || errno == ESTALE : !st.st_nlink;
}

/* The lock covers one byte that no file has, since SMB would keep readers out of a locked range. */
static struct flock claim_of(short type)
{
	return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = INT64_MAX - 1, .l_len = 1 };
}

/* A shared lock needs no permission to write. */
void mmap3_file_claim(int fd)
{
	struct flock lock = claim_of(F_RDLCK);

	fcntl(fd, F_OFD_SETLK, &lock);
}

bool mmap3_file_is_claimed(int fd)
{
	struct flock lock = claim_of(F_WRLCK);

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}
