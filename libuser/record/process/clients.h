/* SPDX-License-Identifier: MIT */
/* Which processes have a GPU open, and under which address space id (PASID). */
#ifndef RECORD_PROCESS_CLIENTS_H
#define RECORD_PROCESS_CLIENTS_H

#include "record/amdgpu/gpu.h"

/* Some processes and their descendants; with no roots, all. Never the caller itself. */
struct process_scope {
	const u32 *roots;
	u32 count;
};

struct gpu_client {
	u32 pid;
	u32 gpu; /* its position in the gpu_list */
	u32 pasid;
};

struct client_list {
	VEC(struct gpu_client) clients;
};

/* Replaces @list by searching /proc. A process's entries are together, in order of pid. */
int clients_find(struct client_list *list, const struct gpu_list *gpus,
		 const struct process_scope *scope, struct diag *diag);

/* Whether it has lost its memory. An exiting process stays a client until that has been freed. */
bool client_is_exiting(u32 pid);

/* A number that changes when a GPU is opened or closed, and is far cheaper than a search. */
u64 clients_fingerprint(const struct gpu_list *gpus);

#endif
