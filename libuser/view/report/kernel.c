// SPDX-License-Identifier: MIT
#include "view/by_kernel.h"
#include "view/views.h"

static bool any_uses_matrix_pipe(const struct profile *profile)
{
	return vec_find(kernel, &profile->kernels, kernel->matrix_cycles);
}

static bool any_function(const struct profile *profile)
{
	return vec_find(kernel, &profile->kernels, kernel->cost.hits && !kernel->dispatches);
}

static struct cell fill_cell(const struct profile_kernel *kernel, u64 cycles)
{
	return CELL_IF(kernel->fill.cycles,
		       percent_of(min(cycles, kernel->fill.cycles), kernel->fill.cycles));
}

static struct cell bound_cell(const struct profile_kernel *kernel)
{
	struct topdown_verdict verdict = topdown_verdict(&kernel->topdown);

	return CELL_IF(kernel->topdown.cycles,
		       verdict.count ? bound_name(verdict.bounds[0].bound) : "none");
}

static int find_rows(struct view *view)
{
	note_untypical_waves(view);
	return rank_all_kernels(view);
}

static void columns(struct view *view, const void *item)
{
	const struct profile_kernel *kernel = item;
	bool traced = view->profile->waves.seen, launched = view->profile->launches;

	DATA_ONLY(view, address_columns(view, kernel->entry));
	COLUMN(view, NULL, COLUMN_PERCENT, CELL_IF(kernel->launches, kernel->time_percent),
	       SEE("time_percent"), SHOWN_IF(traced || launched, "share"));
	COLUMN(view, NULL, COLUMN_DURATION, CELL_IF(kernel->launches, kernel->launch_ns),
	       SEE("total_ns"), SHOWN_IF(traced || launched, "time"));
	COLUMN(view, NULL, COLUMN_COUNT, kernel->launches, SEE("launches"),
	       SHOWN_IF(launched, "runs"));
	/* Functions and sampled kernels have no GPU time, so people need their cost. */
	/* This runs for every cell, so the kernels are searched only while columns are listed. */
	view->data_only = view->wanted == NO_INDEX && !view->profile->total.samples &&
			  !any_function(view->profile);
	cost_columns(view, &kernel->cost, COST_BRIEF);
	view->data_only = false;
	COLUMN(view, "dispatches", COLUMN_COUNT, kernel->dispatches, "Its traced launches",
	       SHOWN_IF(traced, launched ? "traced" : "runs"));
	COLUMN(view, "duration_ns", COLUMN_DURATION,
	       CELL_IF(kernel->dispatches, kernel->dispatch_ns),
	       "Its GPU time: the time of those launches, summed");
	COLUMN(view, "dispatch_cycles", COLUMN_COUNT,
	       CELL_IF(kernel->dispatches, kernel->dispatch_cycles), "The same in shader cycles");
	wave_columns(view, &kernel->waves);
	COLUMN(view, "matrix_cycles", COLUMN_COUNT, kernel->matrix_cycles,
	       "Cycles for which its traced instructions kept matrix pipes busy, by a model");
	COLUMN(view, "matrix_percent", COLUMN_PERCENT,
	       CELL_IF(kernel->traced_simd_cycles, kernel_matrix_percent(kernel)),
	       "Their share of the time in which traced SIMDs held its waves. Near 100%, only less "
	       "matrix work helps",
	       SHOWN_IF(any_uses_matrix_pipe(view->profile), "matrix"));
	COLUMN(view, NULL, COLUMN_COUNT, CELL_IF(kernel->dispatches, kernel->simds), SEE("simds"),
	       SHOWN_IF(traced, "SIMDs"));
	COLUMN(view, NULL, COLUMN_PERCENT, fill_cell(kernel, kernel->fill.tail_cycles),
	       SEE("tail_percent"), SHOWN_IF(traced, "tail"));
	COLUMN(view, NULL, COLUMN_NAME, bound_cell(kernel), SEE("bound"),
	       SHOWN_UNLESS_EMPTY("bound"));
	view->data_only = view->profile->total.hits;
	main_reason_column(view, breakdown_main_reason(&kernel->reasons));
	view->data_only = false;
	DATA_ONLY(view, resource_columns(view, kernel));
	kernel_name_columns(view, kernel);
	kernel_input_columns(view, kernel);
	COLUMN(view, "time_percent", COLUMN_PERCENT,
	       CELL_IF(kernel->launches, kernel->time_percent),
	       "Its share of the GPU time of all kernels: of total_ns where launches were recorded; else of their cycles, or of their nanoseconds if their clocks differ by over 25%");
	COLUMN(view, "simds", COLUMN_COUNT, CELL_IF(kernel->dispatches, kernel->simds),
	       "The most SIMDs of the traced engines that one of its launches used");
	COLUMN(view, "occupied_percent", COLUMN_PERCENT,
	       fill_cell(kernel, kernel->fill.occupied_cycles),
	       "The share of its time for which those SIMDs held a wave of it");
	COLUMN(view, "tail_percent", COLUMN_PERCENT, fill_cell(kernel, kernel->fill.tail_cycles),
	       "The share after their last wave had ended. Perfect balance wins back about this much");
	COLUMN(view, "bound", COLUMN_NAME, bound_cell(kernel),
	       "What limits it: the matrix or valu pipe if that is at least 70% busy; else the largest group of 'report --by topdown' besides matrix, if that is at least 25%; else none");
	COLUMN(view, "typical", COLUMN_NUMBER, waves_typical(&kernel->waves),
	       "The mean life of its traced waves over that of all. Outside 0.8 to 1.25, figures from instructions may not hold for the others");
	COLUMN(view, "launches", COLUMN_COUNT, CELL_IF(kernel->launches, kernel->launches),
	       "Its launches, traced or not. Untraced ones are known where the runtime recorded them, as with rocprofv3 --kernel-trace");
	COLUMN(view, "total_ns", COLUMN_DURATION, CELL_IF(kernel->launches, kernel->launch_ns),
	       "Their time, summed: the runtime's figure where there is one");
}

const struct view_spec kernel_view = {
	.name = "kernel",
	.help = "A row for each kernel, in order of GPU time, or of samples without a trace. A function that was called and not "
		"inlined has its own. Inputs that ran the same code share a row",
	.parts = PROFILE_REASONS | PROFILE_WAVES | PROFILE_LAUNCHED,
	.item_size = sizeof(struct profile_kernel),
	.find_rows = find_rows,
	.columns = columns,
};
