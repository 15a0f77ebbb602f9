// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/vec.h"
#include "code/llvm.h"
#include "code/llvm_child.h"

#define CHILD_SOCKET (STDERR_FILENO + 1)

struct dialect {
	const struct target *target;
	bool wave64;
	void *context;
};

struct server {
	struct llvm llvm;
	VEC(struct dialect) dialects;
	struct diag diag;
};

static void *context_for(struct server *server, const struct llvm_request *request)
{
	struct dialect added = { request->target, request->wave64, NULL };

	vec_for_each(dialect, &server->dialects) {
		if (dialect->target == added.target && dialect->wave64 == added.wave64)
			return dialect->context;
	}
	if (!llvm_context(&server->llvm, added.target, added.wave64, &added.context,
			  &server->diag) &&
	    vec_push(&server->dialects))
		*vec_last(&server->dialects) = added;
	return added.context;
}

static enum llvm_status answer(struct server *server, const struct llvm_request *request,
			       char *text)
{
	void *context = context_for(server, request);

	if (!context)
		return LLVM_UNSUPPORTED;
	if (request->size && server->llvm.disassemble(context, request->bytes, request->size, 0,
						      text, DIAG_TEXT_MAX) != request->size)
		return LLVM_REJECTED;
	return LLVM_DONE;
}

static void serve(void)
{
	struct server server = { 0 };
	bool missing = llvm_load(&server.llvm, &server.diag);
	struct llvm_request request;

	while (TEMP_FAILURE_RETRY(recv(CHILD_SOCKET, &request, sizeof(request), 0)) ==
	       sizeof(request)) {
		struct llvm_reply reply = { 0 };

		reply.status = missing ? LLVM_MISSING : answer(&server, &request, reply.text);
		if (reply.status >= LLVM_UNSUPPORTED)
			memcpy(reply.text, server.diag.error, sizeof(reply.text));
		if (TEMP_FAILURE_RETRY(send(CHILD_SOCKET, &reply, sizeof(reply), MSG_NOSIGNAL)) < 0)
			break;
	}
}

static void exit_at_once(void)
{
	_exit(EXIT_FAILURE);
}

/* It must not hold the parent's pipes open, run its handlers, print, or leave a core file. */
static bool detach(int socket)
{
	int null;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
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

static int start(struct llvm_child *child)
{
	int sockets[2], error;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return errno;
	pid = fork();
	if (!pid) {
		if (detach(sockets[1]))
			serve();
		_exit(EXIT_SUCCESS);
	}
	error = errno;
	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
		return error;
	}
	*child = (struct llvm_child){ pid, sockets[0] };
	return 0;
}

void llvm_child_stop(struct llvm_child *child)
{
	if (!child->pid)
		return;
	shutdown(child->socket, SHUT_RDWR);
	close(child->socket);
	TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
	child->pid = 0;
}

void llvm_child_ask(struct llvm_child *child, const struct llvm_request *request,
		    struct llvm_reply *reply)
{
	int error = child->pid ? 0 : start(child);

	if (error) {
		reply->status = LLVM_MISSING;
		snprintf(reply->text, sizeof(reply->text), "cannot start a process for LLVM: %s",
			 strerror(error));
		return;
	}
	if (TEMP_FAILURE_RETRY(send(child->socket, request, sizeof(*request), MSG_NOSIGNAL)) < 0 ||
	    TEMP_FAILURE_RETRY(recv(child->socket, reply, sizeof(*reply), 0)) != sizeof(*reply)) {
		llvm_child_stop(child);
		reply->status = LLVM_CRASHED;
	}
	reply->text[sizeof(reply->text) - 1] = 0;
}
