/* SPDX-License-Identifier: MIT */
/* What is behind the public handles. */
#ifndef API_HANDLE_H
#define API_HANDLE_H

#include <sqtrace/view.h>

#include "api/boundary.h"
#include "view/view.h"

/* The command makes its own, around inputs that it has opened. */
struct sqtrace_capture {
	struct capture *index;
	struct code_cache *code;
	struct api_listener listener;
};

struct sqtrace_analysis {
	const struct sqtrace_capture *capture;
	struct analysis analysis;
	struct diag diag;
	/* For the filter. */
	struct pool pool;
	regex_t pattern;
};

struct sqtrace_view {
	struct view view;
};

/* Lets a view that has no public name be read like one that has. */
static inline struct sqtrace_view *api_view(struct view *view)
{
	return container_of(view, struct sqtrace_view, view);
}

int api_check_stream(const struct sqtrace_capture *capture, size_t stream, struct diag *diag);

/* Adds to *@parts what the view called @name needs, or what all need if @name is NULL. */
int api_add_parts(const char *name, u32 *parts, struct diag *diag);

struct sqtrace_event api_instruction_event(const struct sqtrace_capture *capture,
					   const struct trace_wave *wave,
					   const struct trace_insn *insn,
					   struct code_address address);

#endif
