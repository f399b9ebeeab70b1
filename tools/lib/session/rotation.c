// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Naming the finished files, and deleting the oldest. No other file is ever replaced or deleted. */
#include <stdio.h>

#include "flight.h"
#include "placement.h"

#define NSEC_PER_STAMP	(NSEC_PER_SEC / 100)

static bool is_at(const char *path, const struct stat *known)
{
	struct stat st;

	return !lstat(path, &st) && st.st_dev == known->st_dev && st.st_ino == known->st_ino &&
	       st.st_size == known->st_size && timespec_ns(st.st_mtim) == timespec_ns(known->st_mtim);
}

/* As in perf: the local time, down to hundredths of a second */
static int format_name(char name[PATH_MAX], const char *path, __u64 stamp)
{
	time_t seconds = stamp / 100;
	char date[32];
	struct tm tm;

	if (!localtime_r(&seconds, &tm))
		return -errno;
	strftime(date, sizeof(date), "%Y%m%d%H%M%S", &tm);
	return mmap3_format_path(name, "%s.%s%02llu", path, date, stamp % 100);
}

/* If a name is taken, the next hundredth serves. So the names keep the order of the files. */
static int give_name(struct rotation *rotation, const struct output_file *file, char name[PATH_MAX])
{
	int err;

	do {
		rotation->stamp = max(rotation->stamp + 1, clock_ns(CLOCK_REALTIME) / NSEC_PER_STAMP);
		err = format_name(name, file->path, rotation->stamp);
		if (!err)
			err = mmap3_rename_unless_taken(file->name, name);
	} while (err == -EEXIST);
	return err;
}

static void forget_oldest(struct rotation *rotation)
{
	struct rotated_file *oldest = TAILQ_FIRST(&rotation->files);

	TAILQ_REMOVE(&rotation->files, oldest, link);
	rotation->nr--;
	free(oldest);
}

/* A file that has been replaced or changed is somebody else's by now. */
static void delete_oldest(struct mmap3_session *s, struct rotation *rotation)
{
	const struct rotated_file *oldest = TAILQ_FIRST(&rotation->files);

	if (is_at(oldest->path, &oldest->st) && unlink(oldest->path))
		session_warn(s, "cannot delete %s: %m", oldest->path);
	forget_oldest(rotation);
}

static int remember(struct rotation *rotation, const char *name, const struct stat *st)
{
	struct rotated_file *file = malloc(sizeof(*file) + strlen(name) + 1);

	if (!file)
		return -ENOMEM;
	file->st = *st;
	strcpy(file->path, name);
	TAILQ_INSERT_TAIL(&rotation->files, file, link);
	rotation->nr++;
	return 0;
}

int mmap3_rotation_add(struct mmap3_session *s, const struct stat *st, char name[PATH_MAX])
{
	struct rotation *rotation = &s->flight->rotation;
	const struct output_file file = mmap3_output_file(s);
	int err = give_name(rotation, &file, name);

	if (err)
		return session_fail(s, err, "cannot rename %s, which is complete: %s", file.name, strerror(-err));
	if (!s->opts.max_files)
		return 0;
	if (remember(rotation, name, st))
		return session_no_memory(s);
	if (rotation->nr > s->opts.max_files)
		delete_oldest(s, rotation);
	return 0;
}

void mmap3_rotation_free(struct rotation *rotation)
{
	while (rotation->nr)
		forget_oldest(rotation);
}
