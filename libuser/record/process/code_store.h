/* SPDX-License-Identifier: MIT */
/* The code objects of a growing capture, each content once. */
#ifndef RECORD_PROCESS_CODE_STORE_H
#define RECORD_PROCESS_CODE_STORE_H

#include "base/map.h"
#include "capture/capture.h"

#define CODE_OBJECT_MAX_SIZE GIB(1)

/* Start with only the first two set. */
struct code_store {
	struct capture *capture;
	bool keep; /* the bytes last as long as the capture */
	struct map by_content;
	struct pool undelivered;
	u64 bytes_read; /* by code_store_fetch(), kept or not */
};

/*
 * Takes over @bytes, which come from malloc(). @number labels the object; 0 counts it instead.
 * -ENOEXEC if it is no AMDGPU code object.
 */
int code_store_add(struct code_store *store, const char *name, u64 number, void *bytes, size_t size,
		   u32 *object, struct diag *diag);

/* Fetches what one of ROCm's URIs names: file://PATH or memory://PID, then #offset=N&size=N. */
struct remote;
int code_store_fetch(struct code_store *store, const struct remote *remote, const char *uri,
		     u32 *object, struct diag *diag);

/* @base is the GPU address less the ELF address. */
int code_store_note_load(struct code_store *store, struct code_load load, struct diag *diag);

/* Frees the bytes that were added, once they have been saved elsewhere. */
void code_store_delivered(struct code_store *store);
void code_store_free(struct code_store *store);

#endif
