/* SPDX-License-Identifier: MIT */
/* Reading another process, from any namespace. Nothing in it is trusted. */
#ifndef RECORD_PROCESS_REMOTE_H
#define RECORD_PROCESS_REMOTE_H

#include "base/diag.h"

/*
 * Refers to one process and program: never to a later one with its pid, nor to one that it execs.
 */
struct remote {
	u32 pid;
	int folder; /* its /proc entry */
	int memory;
};

/* Call remote_close() even if this fails. */
int remote_open(struct remote *remote, u32 pid, struct diag *diag);
void remote_close(struct remote *remote);

/* Whether its memory has gone. Another process that shares it keeps it, even past an exec. */
bool remote_has_ended(const struct remote *remote);

/* Whether it has not exec'd since remote_open(). Always false for one that is not 64-bit. */
bool remote_runs_same_program(const struct remote *remote);

/* False unless all of it could be read. */
bool remote_read(const struct remote *remote, u64 address, void *to, size_t size);
bool remote_read_string(const struct remote *remote, u64 address, char *to, size_t size);

/* The address of a symbol that a mapped 64-bit ELF file exports, or 0. It gives up past some 5,000 files. */
u64 remote_find_symbol(const struct remote *remote, const char *name);

/*
 * Opens a regular file for reading as the process would: under its root folder, and with no more
 * right than it has. Gives the descriptor. -ESRCH once it runs another program.
 */
int remote_open_file(const struct remote *remote, const char *path, struct diag *diag);

#endif
