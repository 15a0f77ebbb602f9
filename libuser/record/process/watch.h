/* SPDX-License-Identifier: MIT */
/* Keeps a capture's processes, their PASIDs and their code up to date while it is recorded. */
#ifndef RECORD_PROCESS_WATCH_H
#define RECORD_PROCESS_WATCH_H

#include "record/process/clients.h"
#include "record/process/loader.h"

/* One PASID of one GPU. */
struct address_space {
	u32 gpu, pasid;
	u32 pid;	  /* the owner's, or 0 while it has none in scope */
	u32 process;	  /* its latest owner in the capture, or NO_INDEX */
	u64 owned_from;	  /* when @process became its owner */
	u64 since, until; /* when it has been in scope; both 0 if never */
	bool held;	  /* the search under way has found its owner */
	bool searched_for;
};

/* Set @gpus, @first_device, @scope and @code, and zero the rest. */
struct watch {
	const struct gpu_list *gpus;
	u32 first_device; /* the capture's index of the first of @gpus */
	struct process_scope scope;
	struct code_store code;

	VEC(struct loader) loaders;
	VEC(struct address_space) spaces;
	struct map space_index;
	struct client_list clients;
	u64 clients_time; /* when @clients was listed */
	u32 stranger;	  /* 1 + the index of the process that stands for unknown ones; or 0 */
	u64 fingerprint;
	u64 searched, next_search, next_poll, last_poll_cost;
	bool wanted; /* a sample has asked for a search */
};

/* Call for each sample before watch_refresh(), so that a new process is looked for at once. */
int watch_notice(struct watch *watch, u32 gpu, u32 pasid, struct diag *diag);

/* Looks for new processes and code, if that is due. Samples from before @since are done with. */
int watch_refresh(struct watch *watch, u64 since, struct diag *diag);

/* 1 if a sample is of a process in scope, 0 if it is not, or a negative errno. */
int watch_admit(struct watch *watch, u32 gpu, u32 pasid, u64 time, struct diag *diag);

void watch_free(struct watch *watch);

#endif
