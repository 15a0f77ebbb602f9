/* SPDX-License-Identifier: MIT */
/* What every public function needs to pass between the public types and the library's own. */
#ifndef API_BOUNDARY_H
#define API_BOUNDARY_H

#include <sqtrace/base.h>

#include "base/diag.h"

struct api_listener {
	sqtrace_listener *function; /* or NULL */
	void *context;
};

/* @listener must outlive it. */
struct diag api_diag(const struct api_listener *listener);

/* Copies a failure's reason to @error, if there is one, and passes @result on. */
int api_result(int result, const struct diag *diag, struct sqtrace_error *error);

/* The caller's size-prefixed structure into ours, whatever their versions. NULL is all zeros. */
int api_copy_in(void *ours, size_t our_size, const void *theirs, struct diag *diag);

/* The other way. Fields that we do not know become zero, and the caller's size stays. */
int api_copy_out(void *theirs, const void *ours, size_t our_size, struct diag *diag);

#endif
