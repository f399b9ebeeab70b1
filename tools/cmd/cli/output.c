// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* A file that a command writes. It takes the place of an earlier one only when it is whole. */
#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "cli.h"

static bool is_open_as(int fd, const struct stat *st)
{
	struct stat open;

	return !fstat(fd, &open) && open.st_dev == st->st_dev && open.st_ino == st->st_ino;
}

/* A link is followed, so that the file behind it is replaced. /dev/stdout is written in place. */
static bool find_target(struct output *out, struct stat *st)
{
	if (lstat(out->path, st)) {
		mode_t mask = umask(0);

		umask(mask);
		st->st_mode = 0666 & ~mask;
		return snprintf(out->target, sizeof(out->target), "%s", out->path) < PATH_MAX;
	}
	if (starts_with(out->path, "/dev/fd/") || stat(out->path, st) || !S_ISREG(st->st_mode) ||
	    is_open_as(STDOUT_FILENO, st) || is_open_as(STDERR_FILENO, st) ||
	    (!out->is_recording && access(out->path, W_OK)))
		return false;
	out->keeps_inode = !out->is_recording && (st->st_nlink > 1 || st->st_uid != geteuid());
	return realpath(out->path, out->target);
}

int output_open(struct output *out)
{
	struct stat st;

	may_wait_for_file(out->path);
	out->fd = -1;
	if (find_target(out, &st)) {
		snprintf(out->temp, sizeof(out->temp), "%s.XXXXXX", out->target);
		out->fd = mkostemp(out->temp, O_CLOEXEC);
		if (out->fd >= 0 && !out->is_recording)
			fchmod(out->fd, st.st_mode & 0777);
		/* The user may have a right to the file alone, and none to its directory. */
		if (out->fd >= 0 || errno != EACCES || out->is_recording)
			return out->fd < 0 ? cmd_error("cannot write %s: %m", out->path) : 0;
	}
	out->temp[0] = '\0';
	out->fd = open(out->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, out->is_recording ? 0600 : 0666);
	return out->fd < 0 ? cmd_error("cannot write %s: %m", out->path) : 0;
}

/* Returns -1 and sets errno on failure. */
static int overwrite(const struct output *out)
{
	int from = open(out->temp, O_RDONLY | O_CLOEXEC);
	int to = from < 0 ? -1 : open(out->target, O_WRONLY | O_TRUNC | O_CLOEXEC);
	ssize_t sent = to;

	while (to >= 0 && (sent = sendfile(to, from, NULL, INT_MAX)) > 0)
		;
	if (from >= 0)
		close(from);
	return (to >= 0 && close(to)) || sent ? -1 : unlink(out->temp);
}

/* A file that is mounted by itself, as into a container, cannot be replaced. */
static int put_in_place(const struct output *out)
{
	if (!out->keeps_inode && !rename(out->temp, out->target))
		return 0;
	return out->keeps_inode || errno == EBUSY ? overwrite(out) : -1;
}

int output_commit(struct output *out, int status)
{
	char old[PATH_MAX + 4];

	if (!out->temp[0])
		return status;
	snprintf(old, sizeof(old), "%s.old", out->target);
	if (status != EXIT_FAILURE && out->is_recording && rename(out->target, old) && errno != ENOENT)
		status = cmd_error("cannot keep %s as %s: %m", out->path, old);
	if (status != EXIT_FAILURE && put_in_place(out))
		status = cmd_error("cannot write %s: %m", out->path);
	if (status == EXIT_FAILURE)
		unlink(out->temp);
	return status;
}

int output_close(struct output *out, int status)
{
	if (out->fd != STDOUT_FILENO && close(out->fd) && status != EXIT_FAILURE)
		status = cmd_error("cannot write %s: %m", out->path);
	return output_commit(out, status);
}
