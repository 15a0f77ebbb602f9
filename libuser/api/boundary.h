/* SPDX-License-Identifier: MIT */
/* What every public function needs to pass between the public types and the library's own. */
#ifndef API_BOUNDARY_H
#define API_BOUNDARY_H

#include <sqtrace/base.h>
#include <stdatomic.h>

#include "base/diag.h"

struct api_listener {
	sqtrace_listener *function; /* or NULL */
	void *context;
	atomic_bool heard_damage;
};

/* A diag that forwards its messages to @listener, which must outlive it. */
struct diag api_diag(const struct api_listener *listener);

/* Copies a failure's reason to @error, if there is one, and passes @result on. */
int api_result(int result, const struct diag *diag, struct sqtrace_error *error);

/* Copies the caller's structure, which starts with its size, into ours. NULL gives all zeros. */
int api_copy_in(void *ours, size_t our_size, const void *theirs, struct diag *diag);

/* Copies ours into the caller's. Its size field stays, and fields that we lack become zero. */
int api_copy_out(void *theirs, const void *ours, size_t our_size, struct diag *diag);

#endif
