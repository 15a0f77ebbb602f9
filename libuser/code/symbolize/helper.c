// SPDX-License-Identifier: MIT
/*
 * The helper is a program of its own, since a mere fork of a threaded process inherits locks that
 * nobody will release. It is run from a copy inside the library, so it cannot be missing or of
 * another version, wherever the library is installed or linked.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "code/symbolize/helper.h"

#define HELPER_NAME "sqtrace-helper"
/* Restarts take time, so a service ends after so many crashes. A runaway counts as several. */
#define CRASHES_MAX 64
#define CRASHES_PER_RUNAWAY 8

extern const u8 helper_program[], helper_program_end[];
__asm__(".pushsection .rodata\n.hidden helper_program, helper_program_end\nhelper_program:\n"
	".incbin \"" HELPER_PATH "\"\nhelper_program_end:\n.popsection");

struct helper {
	pthread_mutex_t lock;
	pid_t pid; /* 0 if none is running */
	pid_t parent;
	int socket;
	bool owes_reply; /* to helper_tell() */
	u32 crashes[SERVICE_COUNT];
};

/* Gives its wait status, or 0 if the caller's own code has reaped it. */
static int stop(struct helper *helper)
{
	int status = 0;

	if (!helper->pid)
		return 0;
	/* After the caller has forked, the process is still its parent's to use and to end. */
	if (helper->parent == getpid()) {
		shutdown(helper->socket, SHUT_RDWR);
		TEMP_FAILURE_RETRY(waitpid(helper->pid, &status, 0));
	}
	close(helper->socket);
	helper->pid = 0;
	helper->owes_reply = false;
	return status;
}

/* Gives 0 or an errno. In a group of its own, it outlives a Ctrl-C that the caller catches. */
static int spawn(pid_t *pid, int program, int socket)
{
	/* Only where LLVM is. What the caller has preloaded, such as a profiler, stays out. */
	static const char *const passed[] = { "SQTRACE_LLVM=", "ROCM_PATH=", "LD_LIBRARY_PATH=" };
	char *environment[ARRAY_SIZE(passed) + 1] = { 0 }, path[sizeof("/proc/self/fd/2147483647")];
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	size_t count = 0;
	sigset_t signals;
	int error;

	for (size_t i = 0; i < ARRAY_SIZE(passed); i++) {
		char **entry = environ;

		while (entry && *entry && !starts_with(*entry, passed[i]))
			entry++;
		if (entry && *entry)
			environment[count++] = *entry;
	}
	snprintf(path, sizeof(path), "/proc/self/fd/%d", program);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSIGMASK);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigaddset(&signals, SIGPROF);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawn_file_actions_init(&actions);
	error = posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO)
			?: posix_spawn(pid, path, &actions, &attributes,
				       (char *[]){ HELPER_NAME, NULL }, environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

/* Gives 0 or an errno. */
static int start(struct helper *helper)
{
	size_t size = (uintptr_t)helper_program_end - (uintptr_t)helper_program;
	struct buffer greeting = { 0 };
	int sockets[2], program, error;
	struct rlimit limit;

	/* A file in memory counts too, and passing the limit would kill the caller. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < size)
		return EFBIG;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return errno;
	program = memfd_create(HELPER_NAME, MFD_CLOEXEC);
	if (program < 0 || write(program, helper_program, size) != (ssize_t)size)
		error = errno ?: ENOSPC;
	else
		error = spawn(&helper->pid, program, sockets[1]);
	close(program);
	close(sockets[1]);
	if (error) {
		close(sockets[0]);
		return error;
	}
	helper->parent = getpid();
	helper->socket = sockets[0];
	if (!message_receive(helper->socket, &(struct message_header){ 0 }, &greeting)) {
		stop(helper);
		error = ELIBACC;
	}
	buffer_free(&greeting);
	return error;
}

/* Leaves it running and idle. Gives 0 or an errno. */
static int make_ready(struct helper *helper)
{
	struct buffer unwanted = { 0 };

	if (helper->parent != getpid() ||
	    (helper->owes_reply &&
	     !message_receive(helper->socket, &(struct message_header){ 0 }, &unwanted)))
		stop(helper);
	helper->owes_reply = false;
	buffer_free(&unwanted);
	return helper->pid ? 0 : start(helper);
}

static int exchange(struct helper *helper, struct message_header header, struct buffer *message,
		    struct diag *diag)
{
	u32 *crashes = &helper->crashes[header.service];
	int error, status;

	if (*crashes >= CRASHES_MAX)
		return diag_fail(diag, ESRCH,
				 "too much of the code has crashed the helper process");
	error = make_ready(helper);
	if (error)
		return diag_fail(diag, ESRCH, "cannot start the helper process: %s",
				 strerror(error));
	if (message_send(helper->socket, header, message) &&
	    message_receive(helper->socket, &header, message))
		return header.error < 0 ? diag_fail(diag, -header.error, "%s", message->bytes) : 0;

	status = stop(helper);
	*crashes += WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF ? CRASHES_PER_RUNAWAY : 1;
	return diag_fail(diag, ECHILD, "it takes more time or memory than is allowed, or crashes");
}

int helper_ask(struct helper *helper, enum service service, u64 input_size, struct buffer *message,
	       struct diag *diag)
{
	struct message_header header = { .service = service, .input_size = input_size };
	int err;

	if (message->failed)
		return diag_no_memory(diag);
	pthread_mutex_lock(&helper->lock);
	err = exchange(helper, header, message, diag);
	pthread_mutex_unlock(&helper->lock);
	return err;
}

void helper_tell(struct helper *helper, enum service service, const struct buffer *message)
{
	pthread_mutex_lock(&helper->lock);
	if (!message->failed && !make_ready(helper)) {
		message_send(helper->socket, (struct message_header){ .service = service },
			     message);
		helper->owes_reply = true;
	}
	pthread_mutex_unlock(&helper->lock);
}

struct helper *helper_new(void)
{
	struct helper *helper = calloc(1, sizeof(*helper));

	if (helper)
		pthread_mutex_init(&helper->lock, NULL);
	return helper;
}

void helper_free(struct helper *helper)
{
	if (!helper)
		return;
	stop(helper);
	pthread_mutex_destroy(&helper->lock);
	free(helper);
}
