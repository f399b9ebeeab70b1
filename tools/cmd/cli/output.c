// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* A file that a command writes. It takes the place of an earlier one only when it is whole. */
#include <fcntl.h>
#include <unistd.h>

#include "cli.h"

/* A link is followed, so that the file behind it is replaced. /dev/stdout is written in place. */
static bool find_target(struct output *out, struct stat *st)
{
	if (lstat(out->path, st)) {
		mode_t mask = umask(0);

		umask(mask);
		st->st_mode = 0666 & ~mask;
		return snprintf(out->target, sizeof(out->target), "%s", out->path) < PATH_MAX;
	}
	return !starts_with(out->path, "/dev/fd/") && !starts_with(out->path, "/dev/std") &&
	       !stat(out->path, st) && S_ISREG(st->st_mode) && realpath(out->path, out->target);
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

int output_commit(struct output *out, int status)
{
	char old[PATH_MAX + 4];

	if (!out->temp[0])
		return status;
	snprintf(old, sizeof(old), "%s.old", out->target);
	if (status != EXIT_FAILURE && out->is_recording && rename(out->target, old) && errno != ENOENT)
		status = cmd_error("cannot keep %s as %s: %m", out->path, old);
	if (status != EXIT_FAILURE && rename(out->temp, out->target))
		status = cmd_error("cannot write %s: %m", out->path);
	if (status == EXIT_FAILURE)
		unlink(out->temp);
	return status;
}
