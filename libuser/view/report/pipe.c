// SPDX-License-Identifier: MIT
#include "view/by_kernel.h"
#include "view/views.h"

struct pipe_row {
	u32 kernel;
	enum unit unit;
	u64 cycles;
};

static int busiest_first(const void *first, const void *second)
{
	const struct pipe_row *a = first, *b = second;

	return cmp_int(b->cycles, a->cycles) ?: cmp_int(a->unit, b->unit);
}

static void add_kernel(struct view *view, u32 kernel)
{
	const struct topdown *topdown = &view_kernel(view, kernel)->topdown;
	struct pipe_row rows[PIPE_UNITS];

	for (enum unit unit = 0; unit < PIPE_UNITS; unit++)
		rows[unit] = (struct pipe_row){ kernel, unit, topdown->pipes[unit] };
	qsort(rows, PIPE_UNITS, sizeof(*rows), busiest_first);
	for (u32 i = 0; topdown->cycles && i < PIPE_UNITS; i++)
		view_copy_row(view, &rows[i]);
}

static int find_rows(struct view *view)
{
	return add_rows_by_kernel(view, add_kernel);
}

static void columns(struct view *view, const void *item)
{
	const struct pipe_row *row = item;

	DATA_ONLY(view, kernel_column(view, row->kernel, false));
	COLUMN(view, "unit", COLUMN_NAME, unit_name(row->unit), "matrix, valu, lds, vmem or scalar",
	       SHOWN("unit"));
	COLUMN(view, "percent", COLUMN_PERCENT,
	       percent_of(row->cycles, view_kernel(view, row->kernel)->topdown.cycles),
	       "The share of the kernel's time for which it was busy. For lds and vmem that is the "
	       "time of issuing, not of the memory behind them",
	       SHOWN("busy"));
	COLUMN(view, "cycles", COLUMN_COUNT, row->cycles,
	       "Those cycles, summed over the traced SIMDs", SHOWN("cycles"));
	last_kernel_column(view, row->kernel);
}

const struct view_spec pipe_view = {
	.name = "pipe",
	.help = "For each kernel, a row for each pipe of a SIMD, busiest first. Pipes work at the "
		"same time, so their shares can sum to more than 100%",
	.parts = PROFILE_WAVES,
	.item_size = sizeof(struct pipe_row),
	.find_rows = find_rows,
	.columns = columns,
};
