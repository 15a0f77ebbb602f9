/* SPDX-License-Identifier: MIT */
/* What is behind the public handle of a capture. */
#ifndef API_HANDLE_H
#define API_HANDLE_H

#include <sqtrace/capture.h>

#include "api/boundary.h"
#include "code/cache.h"

struct sqtrace_capture {
	struct capture index;
	struct code_cache *code;
	struct api_listener listener;
};

int api_check_stream(const struct sqtrace_capture *capture, size_t stream, struct diag *diag);

#endif
