/* SPDX-License-Identifier: MIT */
/* The groups of columns that several views have, and the values that they share. */
#ifndef VIEW_COLUMNS_H
#define VIEW_COLUMNS_H

#include "analyze/occupancy.h"
#include "view/define.h"
#include "view/rank.h"

/* How much of a cost people are shown. */
enum cost_detail {
	COST_NO_SAMPLES,
	COST_BRIEF,
	COST_DETAILED,
};

void cost_columns(struct view *view, const struct cost *cost, enum cost_detail detail);
void share_columns(struct view *view, struct share share);
void blamed_columns(struct view *view, struct share blamed);
void main_reason_column(struct view *view, enum reason reason);
void wave_columns(struct view *view, const struct wave_sums *waves);
void address_columns(struct view *view, struct code_address address);
void code_columns(struct view *view, const struct analysis *analysis, struct code_address address);
void source_line_columns(struct view *view, const struct analysis *analysis,
			 struct code_address address);
void call_site_columns(struct view *view, const struct analysis *analysis,
		       struct code_address address);
void input_columns(struct view *view, struct provenance from);
void resource_columns(struct view *view, const struct profile_kernel *kernel);

/* Each takes an index in the profile or capture. All but a kernel's may be NO_INDEX. */
void kernel_column(struct view *view, u32 kernel, bool shown);
void process_columns(struct view *view, u32 process);
struct cell pid_cell(const struct view *view, u32 process);
const struct profile_site *view_site(const struct view *view, u32 site); /* else one of all zeros */

void kernel_name_columns(struct view *view, const struct profile_kernel *kernel);
void kernel_input_columns(struct view *view, const struct profile_kernel *kernel);
struct cell object_cell(const struct view *view, struct code_address address);
struct cell vaddr_cell(struct code_address address);
struct cell file_cell(struct source_frame source);
struct cell line_cell(struct source_frame source);
struct cell call_line_cell(struct source_frame source);
struct occupancy occupancy_of(const struct view *view, const struct profile_kernel *kernel);

/* For views that have a column of when something began. */
void note_own_starts(struct view *view);

/* Each adds to the cell's text, as view_printf() does. */
const char *instruction_text(struct view *view, const struct analysis *analysis,
			     struct code_address address);
const char *source_text(struct view *view,
			struct source_frame source); /* "dot.h:7 from gemm.hip:41" */
/* @bars from 0 to @top, each the mean of an equal share of @values; a space for NAN. */
const char *plot_text(struct view *view, const double *values, u32 count, u32 bars, double top);
const char *shape_text(struct view *view, const struct profile_kernel *kernel, u32 bars);

#define SHAPE_BARS 16

#endif
