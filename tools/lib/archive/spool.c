// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>

#include "base/own-folder.h"
#include "spool.h"

/* A member that shares its file is copied when it is opened, so such files are kept small. */
#define MAX_SHARED_FILE	(64ULL << 20)
#define MAX_IN_MEMORY	(256ULL << 20)

static int open_in_memory(void)
{
	int fd = memfd_create("mmap3", MFD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static int open_and_unlink(const char *folder)
{
	char path[PATH_MAX];
	int fd;

	mmap3_format_path(path, "%s/unpacking-XXXXXX", folder);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return -errno;
	unlink(path);
	return fd;
}

/* NFS and older overlayfs have no O_TMPFILE. */
static int open_nameless(const char *folder)
{
	int fd = open(folder, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0)
		return fd;
	return errno == EOPNOTSUPP ? open_and_unlink(folder) : -errno;
}

static int open_on_disk(__u64 size)
{
	char folder[PATH_MAX];
	struct statvfs fs;
	int err;

	err = mmap3_own_folder(folder);
	if (!err)
		err = mmap3_make_directories(folder);
	if (err)
		return err;
	if (!statvfs(folder, &fs) && fs.f_blocks && size > (__u64)fs.f_bavail * fs.f_frsize)
		return -ENOSPC;
	return open_nameless(folder);
}

static int add_file(struct spool *spool, __u64 size)
{
	int fd;

	if (mmap3_grow(&spool->files, &spool->capacity, spool->nr_files + 1, sizeof(*spool->files)))
		return -ENOMEM;
	fd = spool->total + max(size, MAX_SHARED_FILE) <= MAX_IN_MEMORY ? open_in_memory() : open_on_disk(size);
	if (fd < 0)
		return fd;
	spool->files[spool->nr_files++] = fd;
	spool->used = 0;
	return 0;
}

int mmap3_spool_reserve(struct spool *spool, __u64 size, struct extent *extent)
{
	if (!spool->nr_files || spool->used + size > MAX_SHARED_FILE) {
		int err = add_file(spool, size);

		if (err)
			return err;
	}
	*extent = (struct extent){ spool->files[spool->nr_files - 1], spool->used, size };
	spool->used += size;
	spool->total += size;
	return 0;
}

void mmap3_spool_release(struct spool *spool)
{
	while (spool->nr_files)
		close(spool->files[--spool->nr_files]);
	free(spool->files);
}

static int open_copy(const struct extent *extent)
{
	__u64 end = extent->offset + extent->size;
	off_t at = extent->offset;
	int fd = open_in_memory();

	while (fd >= 0 && (__u64)at < end) {
		if (TEMP_FAILURE_RETRY(sendfile(fd, extent->fd, &at, end - at)) <= 0) {
			close(fd);
			return -ENOMEM;
		}
	}
	return fd;
}

static int open_whole(const struct extent *extent)
{
	int fd = fcntl(extent->fd, F_DUPFD_CLOEXEC, 0);

	return fd < 0 ? -errno : fd;
}

int mmap3_extent_open(const struct extent *extent)
{
	int fd = extent->size > MAX_SHARED_FILE ? open_whole(extent) : open_copy(extent);

	if (fd >= 0)
		lseek(fd, 0, SEEK_SET);
	return fd;
}
