/* SPDX-License-Identifier: MIT */
/* The views of "sqtrace report", and the parts of them that annotate and diff use too. */
#ifndef TOOLS_CMD_REPORT_REPORT_H
#define TOOLS_CMD_REPORT_REPORT_H

#include "analyze/occupancy.h"
#include "cli/analysis.h"

struct report {
	struct analysis analysis;
	u32 limit;	      /* of a table's rows */
	u64 rows;	      /* that the table would have without it */
	const char *empty;    /* why there may be none, if not for lack of cost */
	size_t shared_folder; /* the length of what all the inputs' paths start with */
};

struct report_view {
	u32 parts;	 /* enum profile_part */
	bool lists_code; /* so that its text has less room for kernel names */
	int (*write)(struct report *report);
};

extern const struct report_view summary_view;
extern const struct report_view kernel_view, occupancy_view, instruction_view, line_view;
extern const struct report_view reason_view, blame_view;
extern const struct report_view dispatch_view, process_view, marker_view, queue_view;

/* The one view that needs no profile. */
int write_counters(struct report *report);

/* Adds the cells of item @index. */
typedef void row_writer(struct report *report, struct table *table, const void *context, u32 index);

/*
 * Writes a table of @count items, up to the limit. It takes over @order, from malloc(), and fails
 * for lack of memory if that is NULL.
 */
int write_rows(struct report *report, const struct layout *layout, u32 *order, u32 count,
	       row_writer *write, const void *context);

/* Indices in the order of @compare, which gets two pointers to them and @context. For free(). */
u32 *sort_indices(u32 count, int (*compare)(const void *, const void *, void *),
		  const void *context);

/*
 * Costliest first; those that have no cost, by time. For free(). *@count leaves out the last ones,
 * of which a filter let only the functions that they called through.
 */
u32 *rank_kernels(const struct profile *profile, u32 *count);

/* Costliest first, leaving out those that are only blamed. For free(). */
u32 *rank_sites(const struct profile *profile, u32 *count);

/* By the waves' time, leaving out those that have none. Gives their number. */
u32 rank_reasons(const struct breakdown *breakdown, enum reason order[REASON_COUNT]);

/* NULL if there is none, or causes were not asked for. */
const char *main_reason_name(const struct breakdown *breakdown);

/* An instruction's text and source line, where shows_code(). */
void layout_code(struct layout *layout, bool shows_lines);
void code_cells(struct table *table, struct analysis *analysis, struct code_address address);

void layout_blamed(struct layout *layout);
void blamed_cells(struct table *table, const struct profile *profile, struct share blamed);

void layout_process(struct layout *layout);
void process_cells(struct table *table, const struct capture *capture, u32 index);

/* The waves on a SIMD through a dispatch, in @bars, a power of two. */
const char *shape_text(struct analysis *analysis, const struct profile_kernel *kernel,
		       const struct occupancy *occupancy, u32 bars);

/* The lines that open the summary: device, contents and health. */
int write_overview(struct analysis *analysis);

/* Says if a device was simulated or its clocks forced, for output that has no overview. */
void note_conditions(const struct analysis *analyses, u32 count);

/* A kernel's dispatches, occupancy, resources and matrix pipe, as fields. */
void write_kernel_facts(struct analysis *analysis, u32 index);

#endif
