// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "code/symbolize/child.h"

#define CHILD_SOCKET (STDERR_FILENO + 1)

static void exit_at_once(void)
{
	_exit(EXIT_FAILURE);
}

/* It must not hold the parent's pipes open, run its handlers, print, or leave a core file. */
static bool detach(int socket)
{
	sigset_t none;
	int null;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_DUMPABLE, 0);
	if (atexit(exit_at_once) || dup2(socket, CHILD_SOCKET) < 0)
		return false;
	closefrom(CHILD_SOCKET + 1);
	null = open("/dev/null", O_RDWR);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (dup2(null, fd) < 0)
			close(fd);
	}
	return true;
}

int child_start(struct child *child, child_main *run, void *context)
{
	int sockets[2], error;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return -errno;
	pid = fork();
	if (!pid) {
		if (detach(sockets[1]))
			run(CHILD_SOCKET, context);
		_exit(EXIT_SUCCESS);
	}
	error = errno;
	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
		return -error;
	}
	*child = (struct child){ pid, sockets[0] };
	return 0;
}

void child_stop(struct child *child)
{
	if (!child->pid)
		return;
	shutdown(child->socket, SHUT_RDWR);
	close(child->socket);
	TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
	child->pid = 0;
}

bool child_send(int socket, const void *message, size_t size)
{
	return TEMP_FAILURE_RETRY(send(socket, message, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

bool child_receive(int socket, void *message, size_t size)
{
	return TEMP_FAILURE_RETRY(recv(socket, message, size, 0)) == (ssize_t)size;
}
