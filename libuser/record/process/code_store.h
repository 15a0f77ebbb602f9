/* SPDX-License-Identifier: MIT */
/* Adds code objects to a growing capture, and stores equal ones only once. */
#ifndef RECORD_PROCESS_CODE_STORE_H
#define RECORD_PROCESS_CODE_STORE_H

#include "base/map.h"
#include "capture/capture.h"

#define CODE_OBJECT_MAX_SIZE GIB(1)

/* Set @capture and @keep, and zero the rest. */
struct code_store {
	struct capture *capture;
	bool keep; /* the bytes last as long as the capture */
	struct map by_content;
	struct pool undelivered;
	u64 bytes_read; /* by code_store_fetch(), kept or not */
};

/*
 * Takes over @bytes, which come from malloc(). @number labels the object; with 0, it is labelled by
 * its position in the capture. -ENOEXEC if it is no AMDGPU code object.
 */
int code_store_add(struct code_store *store, const char *name, u64 number, void *bytes, size_t size,
		   u32 *object, struct diag *diag);

/* Fetches what one of ROCm's URIs names: file://PATH or memory://PID, then #offset=N&size=N. */
struct remote;
int code_store_fetch(struct code_store *store, const struct remote *remote, const char *uri,
		     u32 *object, struct diag *diag);

/* Adds a load or unload. @load.base is the GPU address less the ELF address, in all 64 bits. */
int code_store_note_load(struct code_store *store, struct code_load load, struct diag *diag);

/* Frees the bytes that were added, once they have been saved elsewhere. */
void code_store_delivered(struct code_store *store);
void code_store_free(struct code_store *store);

#endif
