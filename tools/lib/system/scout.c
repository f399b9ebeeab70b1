// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/files.h"
#include "scout.h"

/* How long to wait for a killed scout before leaving it behind */
#define REAP_MS		100

/* Ask what a reader of ELF files asks. Their headers are at the start and at the end. */
static void touch(const char *path)
{
	struct statfs fs;
	struct statx st;
	char byte;
	int fd;

	if (statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &st) || !S_ISREG(st.stx_mode))
		return;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return;
	if (pread(fd, &byte, 1, 0) == 1 && pread(fd, &byte, 1, st.stx_size - 1) == 1)
		fstatfs(fd, &fs);
	close(fd);
}

/* The parent may have threads, so only system calls are made here. */
static _Noreturn void serve(int socket)
{
	char path[PATH_MAX + 1];
	ssize_t len;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "mmap3-scout");
	/* A pipe that we held open would keep its reader waiting. */
	dup2(socket, 0);
	syscall(SYS_close_range, 1, ~0U, 0);

	while ((len = recv(0, path, PATH_MAX, 0)) > 0) {
		path[len] = '\0';
		touch(path);
		send(0, "", 1, MSG_NOSIGNAL);
	}
	_exit(0);
}

/* Unlike fork(), this runs no handlers, sends no SIGCHLD, and hides the child from wait(). */
static int start(struct scout *scout)
{
	sigset_t all, old;
	int sockets[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return -errno;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	pid = syscall(SYS_clone, 0, 0, 0, 0, 0);
	if (!pid)
		serve(sockets[1]);
	pthread_sigmask(SIG_SETMASK, &old, NULL);

	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
		return -EAGAIN;
	}
	*scout = (struct scout){ pid, sockets[0] };
	return 0;
}

int mmap3_scout_send(struct scout *scout, const char *path)
{
	int err;

	if (scout->pid && send(scout->socket, path, strlen(path), MSG_NOSIGNAL) > 0)
		return 0;
	/* It dies with the thread that started it. */
	mmap3_scout_dismiss(scout);
	err = start(scout);
	if (err)
		return err;
	return send(scout->socket, path, strlen(path), MSG_NOSIGNAL) > 0 ? 0 : -errno;
}

int mmap3_scout_wait(struct scout *scout, int ms)
{
	struct pollfd back = { .fd = scout->socket, .events = POLLIN };
	char byte;

	if (poll(&back, 1, ms) <= 0)
		return -ETIMEDOUT;
	return recv(scout->socket, &byte, 1, MSG_DONTWAIT) > 0 ? 0 : -ESRCH;
}

/* The socket hangs up when the scout exits. One that cannot be killed is not waited for. */
void mmap3_scout_dismiss(struct scout *scout)
{
	struct pollfd gone = { .fd = scout->socket };

	if (!scout->pid)
		return;
	kill(scout->pid, SIGKILL);
	if (poll(&gone, 1, REAP_MS) > 0)
		TEMP_FAILURE_RETRY(waitpid(scout->pid, NULL, __WCLONE));
	close(scout->socket);
	scout->pid = 0;
}
