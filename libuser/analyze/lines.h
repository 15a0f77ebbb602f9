/* SPDX-License-Identifier: MIT */
/* A profile summed by source line. Inlined code counts for its own line, apart for each call. */
#ifndef ANALYZE_LINES_H
#define ANALYZE_LINES_H

#include "analyze/profile.h"
#include "code/symbolize/inspect.h"

/* A kernel's instructions that have no line share one, whose file is empty. */
struct profile_line {
	u32 kernel;
	u32 main_site;		    /* its costliest */
	struct source_frame source; /* its strings are the inspector's */
	struct cost cost;
	enum reason main_reason; /* PROFILE_REASONS; or REASON_COUNT */
	struct share blamed;
};

struct profile_lines {
	VEC(struct profile_line) lines; /* by kernel, then by their first instruction */
	u32 *line_of_site;
	struct cost placed; /* of the instructions that have a line */
};

/* Leaves @lines fit to free. */
int profile_lines_build(struct profile_lines *lines, const struct profile *profile,
			struct inspector *inspector, struct diag *diag);
void profile_lines_free(struct profile_lines *lines);

static inline bool has_lines(const struct profile_lines *lines)
{
	return lines->placed.hits || lines->placed.samples;
}

/*
 * As inspect_frames(). Compilers often give no line to the waits that they insert, which are just
 * what costs most, so such code takes the line of the code before it.
 */
u32 source_frames(struct inspector *inspector, struct code_address address,
		  struct source_frame frames[SOURCE_FRAMES_MAX]);

/* The innermost of those, with its call site; its file is empty if there is none. */
struct source_frame source_of(struct inspector *inspector, struct code_address address);

#endif
