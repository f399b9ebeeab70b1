/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* write() without its short counts. */
#ifndef MMAP3_BASE_WRITE_ALL_H
#define MMAP3_BASE_WRITE_ALL_H

#include <poll.h>
#include <unistd.h>

#include "util.h"

static inline int write_all(int fd, const char *bytes, size_t size)
{
	while (size) {
		ssize_t n = write(fd, bytes, size);

		if (n < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (n < 0 && errno != EINTR)
			return -errno;
		bytes += max(n, 0);
		size -= max(n, 0);
	}
	return 0;
}

#endif /* MMAP3_BASE_WRITE_ALL_H */
