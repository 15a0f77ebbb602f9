/* SPDX-License-Identifier: MIT */
/*
 * Follows the code that one ROCm process loads and unloads, by polling the list that its runtime
 * keeps for debuggers. Nothing is put into the process, and it is never stopped.
 */
#ifndef RECORD_PROCESS_LOADER_H
#define RECORD_PROCESS_LOADER_H

#include "record/process/code_store.h"
#include "record/process/remote.h"

#define LOADER_MAX_OBJECTS 65536
#define LOADER_MAX_WARNINGS 20

struct listed_code {
	u64 base;
	u64 identity; /* a hash of its URI */
	u32 object;   /* or NO_INDEX, if it could not be fetched */
	char *uri;    /* only until it is fetched */
};

struct code_list {
	VEC(struct listed_code) entries;
	struct map by_place;
};

struct loader {
	struct remote remote;
	u32 process;
	u64 anchor; /* where its struct r_debug is, or 0 */
	u64 next_search, search_interval;
	u64 polled;    /* when @loaded was last known to be true */
	u64 max_bytes; /* of code: both to keep in all, and to read in one poll */
	u64 kept_bytes, read_before_poll;
	u64 warnings; /* objects left out */
	u32 faults;   /* consecutive walks of the list that failed */
	bool complained;
	struct code_list loaded;
};

/* The process loaded no code before the time @since. Call loader_close() even if this fails. */
int loader_open(struct loader *loader, u32 pid, u32 process, u64 since, struct diag *diag);
void loader_close(struct loader *loader);

/* Adds new loads and unloads to the store's capture. A corrupt list gives only a warning. */
int loader_poll(struct loader *loader, struct code_store *store, struct diag *diag);

/* Records the unloading of all its code, for a process that has ended. */
int loader_unload_all(struct loader *loader, struct code_store *store, struct diag *diag);

#endif
