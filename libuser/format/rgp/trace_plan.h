/* SPDX-License-Identifier: MIT */
/* The thread traces of one RGP file: whether they are copied or edited, and their chunks. */
#ifndef FORMAT_RGP_TRACE_PLAN_H
#define FORMAT_RGP_TRACE_PLAN_H

#include "format/rgp/import.h"
#include "format/rgp/plan.h"

struct planned_trace {
	const struct stream *stream;
	const struct engine_survey *survey; /* NULL unless its tokens have been followed */
	u64 size;
};

struct trace_plan {
	/* Set by the caller, who frees the survey. Of that it sets only the parts and the code. */
	struct window_survey survey;
	const struct code_plan *code;
	struct diag *diag;

	enum rgp_treatment treatment;
	bool has_events; /* of their own */
	struct planned_trace items[RGP_STREAMS_MAX];
	u32 count;
};

/* The three steps, in order. The code is planned between the last two. */
void trace_plan_list(struct trace_plan *plan);
int trace_plan_survey(struct trace_plan *plan, const struct prescan *prescan);
int trace_plan_measure(struct trace_plan *plan);

/* Of all their chunks. */
u64 trace_plan_size(const struct trace_plan *plan);

/* A bit for each. */
u32 trace_plan_engines(const struct trace_plan *plan, bool only_with_instructions);

/* The one rate by which RGP turns cycles into time, or 0 if none is known. */
u64 trace_plan_shader_hz(const struct trace_plan *plan);

/* Writes one trace's description and data. */
int trace_plan_write(struct trace_plan *plan, u32 index, struct output *output);
void trace_plan_drop(struct trace_plan *plan, u32 index);

void trace_plan_add_caveats(const struct trace_plan *plan, struct rgp_conversion *conversion);

#endif
