/* SPDX-License-Identifier: MIT */
/* Every view. */
#ifndef VIEW_VIEWS_H
#define VIEW_VIEWS_H

#include "view/view.h"

/*
 * Each is NAME_view, in report/NAME.c. A line here puts a view in "report --by" with its CSV and
 * JSON, in the manual page and the completions, and on the HTML page.
 */
/* clang-format off */
#define REPORT_VIEWS(VIEW)	\
	VIEW(kernel)		\
	VIEW(dispatch)		\
	VIEW(caller)		\
	VIEW(range)		\
	VIEW(marker)		\
	VIEW(queue)		\
	VIEW(process)		\
	VIEW(advice)		\
	VIEW(topdown)		\
	VIEW(pipe)		\
	VIEW(loop)		\
	VIEW(barrier)		\
	VIEW(wait)		\
	VIEW(line)		\
	VIEW(instruction)	\
	VIEW(reason)		\
	VIEW(blame)		\
	VIEW(occupancy)		\
	VIEW(counter)
/* clang-format on */

#define VIEW_DECLARATION(name) extern const struct view_spec name##_view;
#define VIEW_ADDRESS(name) &name##_view,
#define VIEW_NAME(name) #name,
REPORT_VIEWS(VIEW_DECLARATION)

/* The parts of the summary. Those of facts have one row, with a sentence in each cell. */
#define SUMMARY_PARTS                                                                             \
	(PROFILE_REASONS | PROFILE_OCCUPANCY | PROFILE_LOOPS | PROFILE_BARRIERS | PROFILE_WAITS | \
	 PROFILE_CALLS)
extern const struct view_spec capture_facts_view, kernel_facts_view, findings_view;
extern const struct view_spec top_processes_view, top_kernels_view, top_causes_view,
	top_instructions_view;

/* A kernel's code, as an array of struct flow_step. If it is over the limit, its costliest. */
extern const struct view_spec listing_view;

extern const struct view_spec diff_kernel_view, diff_line_view, diff_instruction_view;
extern const struct view_spec diff_topdown_view, diff_facts_view;

#endif
