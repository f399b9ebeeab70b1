// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The command: forked early so that events can be opened on it, and held until they are. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "internal.h"

/* Ctrl-C reaches the command too, which may need a moment to act on it. */
#define GRACE		(500 * NSEC_PER_MSEC)
#define WAIT_MS		100

int mmap3_pidfd_open(pid_t pid)
{
	return syscall(SYS_pidfd_open, pid, 0);
}

static _Noreturn void run_child(const struct mmap3_session *s, int parent)
{
	char go;
	int err;

	if (TEMP_FAILURE_RETRY(read(parent, &go, 1)) != 1)
		_exit(EXIT_FAILURE);
	if (!strcmp(s->opts.output, "-"))
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(s->opts.command[0], s->opts.command);
	err = errno;
	send(parent, &err, sizeof(err), MSG_NOSIGNAL);
	_exit(EXIT_FAILURE);
}

int mmap3_workload_fork(struct mmap3_session *s)
{
	struct workload *w = &s->workload;
	int sockets[2], err = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return session_fail(s, -errno, "cannot prepare the command: %m");
	w->socket = sockets[0];
	w->pid = fork();
	if (!w->pid) {
		close(sockets[0]);
		run_child(s, sockets[1]);
	}
	if (w->pid < 0)
		err = session_fail(s, -errno, "cannot fork: %m");
	else
		w->pidfd = mmap3_pidfd_open(w->pid);
	close(sockets[1]);
	return err;
}

/* The command's file may be on a stalled mount. Returns false if the user has given up. */
static bool wait_for_exec(struct mmap3_session *s)
{
	struct pollfd done = { .fd = s->workload.socket, .events = POLLIN };

	for (int waited = WAIT_MS; poll(&done, 1, WAIT_MS) <= 0; waited += WAIT_MS) {
		if (session_interrupted(s) && waited >= 3 * WAIT_MS)
			return false;
		if (waited == ANNOUNCE_AFTER_MS)
			session_warn(s, "waiting for the file system of %s", s->opts.command[0]);
	}
	return true;
}

int mmap3_workload_exec(struct mmap3_session *s)
{
	struct workload *w = &s->workload;
	int failure = 0;

	/* A successful exec closes the child's end, so that the read returns nothing. */
	if (send(w->socket, "", 1, MSG_NOSIGNAL) < 0)
		failure = errno;
	else if (!wait_for_exec(s))
		return session_gave_up(s);
	else if (read(w->socket, &failure, sizeof(failure)) < 0)
		failure = errno;
	if (failure)
		return session_fail(s, -failure, "cannot run %s: %s", s->opts.command[0],
				    strerror(failure));
	close_fd(&w->socket);
	return 0;
}

bool mmap3_workload_exited(struct mmap3_session *s)
{
	struct workload *w = &s->workload;

	if (w->pid > 0 && waitpid(w->pid, &s->stats.command_status, WNOHANG)) {
		w->pid = 0;
		close_fd(&w->pidfd);
	}
	return w->pid <= 0;
}

/* Wait until @deadline, or until there is a further request to stop. */
static bool wait_for_exit(struct mmap3_session *s, __u64 deadline)
{
	struct pollfd exit = { .fd = s->workload.pidfd, .events = POLLIN };
	int stops = max(session_stops(s), 1);

	while (!mmap3_workload_exited(s)) {
		if (session_now() >= deadline || session_stops(s) > stops)
			return false;
		poll(&exit, 1, WAIT_MS);
	}
	return true;
}

void mmap3_workload_end(struct mmap3_session *s)
{
	struct workload *w = &s->workload;
	bool interrupted = session_stops(s) && s->target == TARGET_COMMAND;
	bool started = w->socket < 0;

	close_fd(&w->socket);
	if (s->workload.ended)
		return;
	s->workload.ended = true;
	if (wait_for_exit(s, started && interrupted ? session_now() + GRACE : 0))
		return;
	kill(w->pid, started ? SIGTERM : SIGKILL);
	if (wait_for_exit(s, session_now() + (started ? 2 * GRACE : GRACE)) || !started)
		return;
	session_warn(s, "waiting for %s to exit; interrupt again to kill it", s->opts.command[0]);
	if (wait_for_exit(s, ~0ULL))
		return;
	kill(w->pid, SIGKILL);
	/* Even that does not end a task that waits for some file servers. It is left behind. */
	if (!wait_for_exit(s, session_now() + GRACE))
		s->stats.command_status = SIGKILL;
}
