// SPDX-License-Identifier: MIT
#include "view/columns.h"
#include "view/views.h"

static bool any_uses_matrix_pipe(const struct profile *profile)
{
	vec_for_each(kernel, &profile->kernels) {
		if (kernel->matrix_cycles)
			return true;
	}
	return false;
}

static void columns(struct view *view, const void *item)
{
	const struct profile_kernel *kernel = item;
	bool traced = view->profile->waves.seen;

	DATA_ONLY(view, address_columns(view, kernel->entry));
	cost_columns(view, &kernel->cost, COST_BRIEF);
	COLUMN(view, "dispatches", COLUMN_COUNT, kernel->dispatches, "Its traced launches",
	       SHOWN_IF(traced, "runs"));
	COLUMN(view, "duration_ns", COLUMN_DURATION,
	       CELL_IF(kernel->dispatches, kernel->dispatch_ns),
	       "The time of those launches, summed", SHOWN_IF(traced, "time"));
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
	main_reason_column(view, &kernel->reasons);
	DATA_ONLY(view, resource_columns(view, kernel));
	kernel_name_columns(view, kernel);
	kernel_input_columns(view, kernel);
}

const struct view_spec kernel_view = {
	.name = "kernel",
	.help = "A row for each kernel, costliest first. A function that was called and not "
		"inlined has its own. Inputs that ran the same code share a row",
	.parts = PROFILE_REASONS | PROFILE_WAVES,
	.item_size = sizeof(struct profile_kernel),
	.find_rows = rank_kernels,
	.columns = columns,
};
