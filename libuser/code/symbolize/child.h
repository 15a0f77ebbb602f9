/* SPDX-License-Identifier: MIT */
/* A child process, for library calls that may crash, print, exit or never return. */
#ifndef CODE_SYMBOLIZE_CHILD_H
#define CODE_SYMBOLIZE_CHILD_H

#include <sys/types.h>

#include "base/util.h"

/* All zeros is one that is not running. */
struct child {
	pid_t pid;
	int socket;
};

/* Runs in a copy of the calling thread, with no descriptor but its end of the socket. */
typedef void child_main(int socket, void *context);

/* Gives 0 or a negative errno. */
__must_check int child_start(struct child *child, child_main *run, void *context);

/* Hangs up, and waits for it to end. */
void child_stop(struct child *child);

/* One whole message, from either end. False once the other has gone. */
bool child_send(int socket, const void *message, size_t size);
bool child_receive(int socket, void *message, size_t size);

#endif
